"""Records to files. The output's extension picks the format."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from itertools import islice
from os import PathLike
from pathlib import Path

from hilum.errors import HilumError, require
from hilum.io.write.base import Format, Layout, layout_of, well_formed
from hilum.records import Analysis

__all__ = ["FORMATS", "Format", "Layout", "encode", "format_name", "load_format", "spool_records", "write"]

FORMATS = {
    "fhir.ndjson": "fhir:FhirLines",
    "fhir.json": "fhir:FhirBundle",
    "jsonl": "jsonl:JsonLines",
    "ndjson": "jsonl:JsonLines",
    "jsonl.gz": "jsonl:GzippedJsonLines",
    "csv": "delimited:Csv",
    "tsv": "delimited:Tsv",
    "parquet": "parquet:Parquet",
    "xlsx": "excel:Excel",
    "html": "html:Html",
}
"""As "module:class", by extension. The first that matches wins."""

_BATCH = 256


def write(
    records: Iterable[Analysis],
    path: str | PathLike[str],
    *,
    format: str | None = None,
    text: bool = True,
    overwrite: bool = False,
) -> list[Path]:
    """Write `records` as `hilum analyze -o path` does, and give the files written. `text=False` is `--no-text`."""
    from hilum.io.write.jsonl import JsonLines, load_records
    from hilum.io.write.staging import Staging

    target = Path(path)
    name = format_name(target, format)
    staging = Staging(target, load_format(name, Layout((), text=text)))
    if not overwrite and (taken := staging.existing() or list(filter(Path.exists, [staging.spool]))):
        raise HilumError(f"{taken[0]} exists. Pass overwrite=True to replace it.")
    with staging.claimed():
        try:
            spool_records(records, staging.form if staging.form.streams else JsonLines(Layout(())), staging.spool)
            if not staging.form.streams:
                # The tables' columns depend on every record, so the records are kept on disk and read twice.
                kept = staging.spool.replace(staging.folder / ".records")
                staging.form = load_format(name, layout_of(load_records(kept), text))
                spool_records(load_records(kept), staging.form, staging.spool)
            staging.build()
            written = [staging.path.with_name(file.name) for file in reversed(staging.files())]
            staging.clear_the_way()
            staging.publish()
            return written
        finally:
            (staging.folder / ".records").unlink(missing_ok=True)
            staging.remove()


def format_name(path: Path | None, asked: str | None = None) -> str:
    """The key of `FORMATS` that is `asked` for, or else that `path` ends with."""
    if asked is not None:
        name = {"fhir": "fhir.ndjson", "excel": "xlsx"}.get(asked.lower(), asked.lower())
        if name not in FORMATS:
            raise HilumError(f"Unknown format {asked!r}. Choose from {', '.join(FORMATS)}.")
        return name
    for name in FORMATS:
        if path is not None and path.name.lower().endswith(f".{name}"):
            return name
    raise HilumError(f"Cannot tell the format of {path} from its name. End it with one of .{', .'.join(FORMATS)}.")


def load_format(name: str, layout: Layout) -> Format:
    if name == "parquet":
        require("pyarrow", "tables")
    module, _, attribute = FORMATS[name].partition(":")
    form: Format = getattr(import_module(f"{__name__}.{module}"), attribute)(layout)
    return form


def encode(form: Format, records: Sequence[Analysis], first_row: int) -> bytes:
    """`records` as bytes of `form`'s spool, without report text if its layout says so."""
    if not form.layout.text:
        from hilum.io.write.redact import without_text

        records = [without_text(record) for record in records]
    try:
        return form.encode(records, first_row)
    except UnicodeEncodeError:
        return form.encode(well_formed(records), first_row)


def spool_records(records: Iterable[Analysis], form: Format, spool: Path) -> None:
    remaining, row = iter(records), 1
    with spool.open("wb") as file:
        while batch := list(islice(remaining, _BATCH)):
            file.write(encode(form, batch, row))
            row += len(batch)
