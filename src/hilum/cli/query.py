"""`hilum query`: a cohort from results."""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hilum.cli import print_bytes, say
from hilum.errors import HilumError, require
from hilum.io.write import format_name
from hilum.io.write.staging import through_link
from hilum.io.write.tables import TABLES, table_path

if TYPE_CHECKING:
    from hilum.query.export import Answer

BATCH_ROWS = 8192
SHOWN_ROWS = 50
SHOWN_CHARACTERS = 60
_DISAGREEMENTS = "SELECT * FROM xray WHERE disagreement IS NOT NULL ORDER BY abs(called - probability), row, label"
"""Those of which the image is surest come first."""
_BOOKKEEPING = ("span_start", "span_end", "station_group", "parent", "places", "details")
"""Columns of a match that would push its size and trend off a terminal."""


def query(
    results: Annotated[Path, Argument(help="An output of hilum analyze: JSON Lines, Parquet, CSV or Excel.")],
    label: Annotated[
        list[str] | None, Option(metavar="CLASS[=ASSERTION]", help="A label, present by default. May be repeated.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Also with != < <= > >=. May be repeated.")
    ] = None,
    kind: Annotated[str | None, Option("--type", help="A finding's type: lesion, medical-problem, indication.")] = None,
    finding: Annotated[str | None, Option(metavar="WORD", help="Part of a finding's own words, such as cyst.")] = None,
    anatomy: Annotated[str | None, Option(help="A finding's organ or system, such as liver.")] = None,
    station: Annotated[str | None, Option(help="A lymph-node station or group, or any.")] = None,
    assertion: Annotated[
        str | None, Option(help="Of the finding or node: present (the default), possible, absent, a list, or any.")
    ] = None,
    larger_than: Annotated[
        float | None, Option(metavar="MM", help="A finding's largest dimension, or a node's short axis.")
    ] = None,
    smaller_than: Annotated[float | None, Option(metavar="MM", help="The same size, from above.")] = None,
    trend: Annotated[str | None, Option(help="new, growing, shrinking, stable or resolved.")] = None,
    side: Annotated[str | None, Option(help="left, right or bilateral. Left and right include bilateral.")] = None,
    matches: Annotated[bool, Option("--matches", help="List the findings or nodes instead of their reports.")] = False,
    disagreements: Annotated[
        bool, Option("--disagreements", help="List the classes on which an X-ray and its report disagree.")
    ] = False,
    sql: Annotated[
        str | None, Option(help="A query on reports, labels, findings, nodes and xray, instead of filters.")
    ] = None,
    count: Annotated[bool, Option("--count", help="Print only the number of rows.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .csv, .tsv, .jsonl, .parquet or .xlsx file.")
    ] = None,
    form: Annotated[str | None, Option("--format", help="What a pipe gets: jsonl (the default), csv or tsv.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing output.")] = False,
) -> None:
    """Pick a cohort from results, by filters or by SQL.

    \b
      hilum query results.parquet --type lesion --anatomy liver --larger-than 10
      hilum query results.parquet --station para-aortic --trend growing
      hilum query results.parquet --sql "SELECT label, count(*) FROM labels GROUP BY label"
    """
    require("duckdb", "tables")
    require("pyarrow", "tables")
    from hilum.query.export import Answer
    from hilum.query.filters import Filters, cohort, count_failed
    from hilum.query.results import Sql, columns_of, opened

    filters = Filters(
        label or (), where or (), kind, finding, anatomy, station, assertion, larger_than, smaller_than, trend, side
    )
    if sql is not None and (matches or filters != Filters()):
        raise HilumError("Give either --sql or filters, not both.")
    if disagreements:
        if sql is not None or matches or filters != Filters():
            raise HilumError("--disagreements takes no filters. For a narrower list, query the table xray with --sql.")
        sql = _DISAGREEMENTS
    results = through_link(results)
    output = None if output == Path("-") else output
    if output and count:
        raise HilumError("--count prints a number and writes no file. Leave out one of --count and -o.")
    name = format_name(output, form or (None if output else "jsonl"))
    if output:
        _check_output(output, results, overwrite)
    wanted = [table for table in TABLES if table == filters.table or table in (sql or "").lower()]
    with opened(results, wanted) as database:
        if disagreements and not (columns_of(database, "xray") and columns_of(database, "labels")):
            raise HilumError(f"{results} needs both the tasks labels and xray. Analyse with an X-ray model.")
        failed = count_failed(database, images_too=disagreements) if disagreements or sql is None else 0
        asked = cohort(database, filters, matches) if sql is None else Sql(sql)
        statements = database.extract_statements(asked.text)
        if [statement.type.name for statement in statements] != ["SELECT"]:
            raise HilumError("--sql takes one SELECT query. To save its answer, use -o.")
        answer = Answer(database.sql(asked.text, params=asked.parameters).to_arrow_reader(BATCH_ROWS))
        if count:
            print_bytes(b"%d\n" % sum(batch.num_rows for batch in answer.batches()))
        elif output:
            answer.save(through_link(output), name)
        elif sys.stdout.isatty() and not form:
            _show(answer, _BOOKKEEPING if matches else ())
        else:
            for data in answer.encoded(name):
                print_bytes(data)
    if not count:
        say(f"{answer.count:,} row{'s' * (answer.count != 1)}.{f' Wrote {output}.' if output else ''}")
    if failed:
        say(f"{failed:,} of the reports failed analysis, and no filter finds those.")


def _check_output(output: Path, results: Path, overwrite: bool) -> None:
    if output.resolve() in [table_path(results, table).resolve() for table in TABLES]:
        raise HilumError(f"{output} would be both input and output. Write the cohort somewhere else.")
    if output.exists() and not (overwrite and output.is_file()):
        raise HilumError(f"{output} exists. Replace it with --overwrite, or choose another name.")


def _show(answer: "Answer", unshown: Collection[str]) -> None:
    """The first rows, without columns that are empty in all of them."""
    from rich.console import Console
    from rich.table import Table

    from hilum.cli.view import NARROW, plain

    rows: list[list[str]] = []
    for batch in answer.rows():
        rows += [[_short(cell) for cell in row] for row in batch[: SHOWN_ROWS - len(rows)]]
    console = Console()
    columns: list[int] = []
    width = 0
    for index, name in enumerate(answer.names):
        if name not in unshown and (widest := max((len(row[index]) for row in rows), default=0)):
            width += min(max(widest, len(name)), SHOWN_CHARACTERS // 2) + 2
            columns += [index] if width <= console.width or not columns else []
    table = Table(box=None, pad_edge=False)
    for index in columns:
        is_narrow = all(len(row[index]) <= NARROW for row in rows)
        table.add_column(plain(answer.names[index]), overflow="fold", no_wrap=is_narrow)
    for row in rows:
        table.add_row(*(plain(row[index]) for index in columns))
    console.print(table)
    if answer.count > len(rows) or width > console.width or unshown:
        say(f"This shows {len(rows)} rows and {len(columns)} columns. For all of them, use -o.")


def _short(cell: object) -> str:
    text = "" if cell is None else " ".join(str(cell).split())
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…"
