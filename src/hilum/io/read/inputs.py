"""What a user names as input: files, folders and standard input."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain, islice
from os import PathLike
from pathlib import Path

from msgspec import structs

from hilum.errors import HilumError
from hilum.io.read import mimic
from hilum.io.read.decode import CHUNK_BYTES
from hilum.io.read.fhir_links import with_links_followed
from hilum.io.read.folders import walk
from hilum.io.read.formats import read_file, read_member
from hilum.io.read.hl7_versions import with_later_changes
from hilum.io.read.images import IMAGE_SUFFIXES, PICTURE_SUFFIXES, is_image, with_images
from hilum.io.read.limits import Unreadable
from hilum.io.read.options import ReadOptions
from hilum.io.read.source import Source, printable, split_suffix
from hilum.io.read.streams import Stream, peekable
from hilum.records import Report

STANDARD_INPUT = "-"


def read_sources(sources: Iterable[str | PathLike[str]], options: ReadOptions) -> Iterator[Report]:
    """The reports of each source in turn. A missing file or an ambiguous table raises here, before any is given."""
    paths = [os.fspath(source) for source in sources]
    if not paths:
        raise HilumError("No input given. Name a file or a folder, or - for standard input.")
    for path in paths:
        _check(path)
    names = Counter(Path(path).name for path in paths)
    readers: list[Iterator[Report]] = []
    for path in paths:
        id = Path(path).as_posix() if names[Path(path).name] > 1 else Path(path).absolute().name
        start = partial(_read_path, path, printable(id), len(paths) == 1, options)
        reports = start()
        first = list(islice(reports, 1))
        # A later file is opened again in its turn, so that thousands can be named. A pipe can be read only once.
        readers.append(start() if readers and _can_reopen(path) else chain(first, reports))
    return with_images(_settled(chain.from_iterable(readers)), options)


def read_bytes(name: str, content: bytes, options: ReadOptions) -> Iterator[Report]:
    """The reports of a file that is held in memory, such as an upload."""
    id, suffix = split_suffix(name)
    return _settled(read_file(partial(peekable, BytesIO(content)), Source(name, id, options, suffix=suffix)))


def _settled(reports: Iterator[Report]) -> Iterator[Report]:
    """What one file says of a report in another is known only to the whole run."""
    return with_later_changes(with_links_followed(reports))


def _check(path: str) -> None:
    if path == STANDARD_INPUT:
        return
    try:
        os.stat(path)  # noqa: PTH116 - Path("") would be the current folder
    except (OSError, ValueError) as error:
        # The likeliest slip is to pass a report where its file's name belongs.
        if len(path) > 255 or "\n" in path or (path.endswith(".") and " " in path):
            raise HilumError("An input is not a file's name. To analyse text itself, pipe it in.") from None
        raise HilumError(f"Cannot read {printable(path)}: {getattr(error, 'strerror', 'not a path')}.") from None
    if not os.access(path, os.R_OK):
        raise HilumError(f"Cannot read {printable(path)}: Permission denied.")


def _can_reopen(path: str) -> bool:
    return path != STANDARD_INPUT and (Path(path).is_file() or Path(path).is_dir())


def _read_path(name: str, id: str, alone: bool, options: ReadOptions) -> Iterator[Report]:
    path = Path(name)
    if name == STANDARD_INPUT:
        yield from read_file(partial(peekable, sys.stdin.buffer), Source("Standard input", "stdin", options, alone))
    elif (path.is_dir() or path.name == mimic.REPORTS_ARCHIVE) and (root := mimic.find_root(path)):
        if path.is_dir():
            reports = _read_folder(path, f"{path.absolute().name}/", options, mimic.own_files(root))
        else:
            reports = _read_named_file(path, path.name, True, options)
        yield from mimic.with_tables(reports, root, options)
    elif path.is_dir():
        yield from _read_folder(path, "" if alone else f"{id}/", options, _among_images(options))
    else:
        yield from _read_named_file(path, id, alone, options)


def _read_named_file(path: Path, name: str, alone: bool, options: ReadOptions) -> Iterator[Report]:
    id, suffix = split_suffix(name)
    source = Source(printable(str(path)), id, options, alone, suffix, printable(str(path.parent)))
    if path.is_file():
        yield from _or_image(read_file(partial(_open, str(path)), source), str(path), source)
    else:
        with path.open("rb") as pipe:
            yield from read_file(partial(peekable, pipe), source)


def _read_folder(folder: Path, prefix: str, options: ReadOptions, skip: Callable[[str], bool]) -> Iterator[Report]:
    is_empty = True
    for path, within, picture in walk(folder, skip):
        is_empty = False
        id, suffix = split_suffix(printable(prefix + within))
        name = printable(path)
        source = Source(name, id, options, False, suffix, name.rpartition(os.sep)[0])
        for report in _or_image(read_member(partial(_open, path), source, None), path, source):
            if picture and not report.image and not options.images:
                report = structs.replace(report, image=source.image_path(printable(picture)))
            yield report
    if is_empty:
        raise HilumError(f"The folder {printable(str(folder))} holds no reports.")


def _or_image(reports: Iterator[Report], path: str, source: Source) -> Iterator[Report]:
    """A file's reports or, if it is an image, one study with no report. DICOM files often have no extension."""
    first = [] if source.suffix in PICTURE_SUFFIXES else list(islice(reports, 1))
    may_be_image = source.suffix in IMAGE_SUFFIXES or not source.suffix
    if may_be_image and all(report.error for report in first) and is_image(path):
        return iter([Report(source.id, "", printable(str(Path(path).absolute())))])
    return chain(first, reports)


def _among_images(options: ReadOptions) -> Callable[[str], bool]:
    """Tells the paths that `--images` accounts for, when the images lie among the reports or in a folder there."""
    if options.images is None:
        return lambda path: False
    images = os.path.realpath(options.images)
    return lambda path: split_suffix(path)[1] in IMAGE_SUFFIXES and Path(path).resolve().is_relative_to(images)


def _open(path: str) -> Stream:
    if not os.path.isfile(path) and os.path.exists(path):  # noqa: PTH110, PTH113 - a Path costs more than the read
        raise Unreadable("unreadable", "this is a folder that cannot be listed, a pipe or a device")
    return open(path, "rb", buffering=CHUNK_BYTES)  # type: ignore[return-value]  # noqa: PTH123
