"""Simple filters as SQL. What the user typed is only ever a parameter, or a name that was found in a list."""

import difflib
import re
from collections.abc import Iterable, Sequence
from typing import get_args

from msgspec import Struct

from hilum.errors import HilumError
from hilum.io.read.limits import SET_ASIDE
from hilum.io.read.values import squeeze_name
from hilum.io.write.tables import REPORT_COLUMNS
from hilum.query.comparisons import Comparison, check_readable, compare
from hilum.query.results import Database, Sql, columns_of, quoted
from hilum.records import Assertion, FindingType, Side, Trend
from hilum.terminology.anatomy import CATEGORIES, UNDETERMINED
from hilum.terminology.stations import NOT_A_NODE, lineage, station_names

ANY = "any"
ANALYSED = "(error IS NULL OR (models IS NOT NULL AND error != 'nothing_to_judge'))"
"""A report whose image alone failed has the results of its text."""

_TRENDS = {"growing": "increasing", "shrinking": "decreasing", "stable": "no-change", "resolved": "disappear"}
_COMPARISON = re.compile(r"(.+?)\s*(<=|>=|!=|==?|<|>)\s*(.*)", re.DOTALL)
_SIZES = {"findings": "size_mm", "nodes": "coalesce(short_axis_mm, long_axis_mm)"}
_NAMES = {"findings": "coalesce(text, type), child", "nodes": "station"}


class Filters(Struct, frozen=True):
    """A report must pass them all, and one finding or node must have all that is asked of it."""

    labels: Sequence[str] = ()
    where: Sequence[str] = ()
    type: str | None = None
    finding: str | None = None
    anatomy: str | None = None
    station: str | None = None
    assertion: str | None = None
    larger_than: float | None = None
    smaller_than: float | None = None
    trend: str | None = None
    side: str | None = None

    @property
    def table(self) -> str | None:
        """The table that is searched besides the reports."""
        of_finding = (self.type, self.finding, self.anatomy) != (None,) * 3
        if self.station is not None:
            if of_finding:
                raise HilumError("Filter by --station or by --type, --finding and --anatomy. For both, use --sql.")
            return "nodes"
        shared = (self.assertion, self.larger_than, self.smaller_than, self.trend, self.side)
        return "findings" if of_finding or shared != (None,) * 5 else None


def cohort(database: Database, filters: Filters, matches: bool = False) -> Sql:
    """A row for each report that passes, in order. With `matches`, a row for each finding or node that does."""
    columns = columns_of(database, "reports")
    compared = [_where(database, asked, columns) for asked in filters.where]
    labelled = [Sql(ANALYSED), *(_label(label, columns) for label in filters.labels)]
    for comparison in compared:
        if comparison.unread:
            check_readable(database, comparison, _all([*labelled, *(c.condition for c in compared if not c.unread)]))
    passed = _all([*labelled, *(comparison.condition for comparison in compared)])
    table = filters.table
    if table is None:
        if matches:
            raise HilumError("--matches lists findings or nodes, so it needs a filter on them, such as --anatomy.")
        return Sql(f'SELECT {_shown(columns, [])} FROM reports WHERE {passed.text} ORDER BY "row"', passed.parameters)
    _need(database, table)
    if filters.finding is not None and database.execute("FROM findings WHERE text IS NULL LIMIT 1").fetchall():
        raise HilumError("--finding searches text, and these results were written without it. Try --type.")
    found = _all(_conditions(filters, table))
    parameters = [*found.parameters, *passed.parameters]
    if matches:
        reports = f'SELECT "row" FROM reports WHERE {passed.text}'
        rows = f'SELECT * FROM {table} WHERE {found.text} AND "row" IN ({reports})'
        return Sql(f'{rows} ORDER BY "row", span_start, span_end', parameters)
    words = f"concat_ws(', ', {_NAMES[table]}, side, printf('%g mm', {_SIZES[table]}), trend)"
    summary = f"""SELECT "row", string_agg({words}, '; ' ORDER BY span_start) AS matches"""
    return Sql(
        f'SELECT {_shown(columns, ["matches"])} FROM ({summary} FROM {table} WHERE {found.text} GROUP BY "row") '
        f'JOIN reports USING ("row") WHERE {passed.text} ORDER BY "row"',
        parameters,
    )


def count_failed(database: Database, images_too: bool) -> int:
    """The reports that no filter finds, less those that were superseded or withdrawn."""
    lost = "error IS NOT NULL" if images_too else f"NOT {ANALYSED}"
    query = f"SELECT count(*) FROM reports WHERE {lost} AND NOT list_contains(?, error)"
    [(count,)] = database.execute(query, [list(SET_ASIDE)]).fetchall()
    return int(count)


def _shown(columns: list[str], added: list[str]) -> str:
    """Who and when, what matched, the user's metadata, and the text."""
    metadata = columns[columns.index("models") + 1 :]
    return ", ".join(map(quoted, ["row", "id", *added, "patient_id", "date", "modality", "image", *metadata, "text"]))


def _conditions(filters: Filters, table: str) -> Iterable[Sql]:
    trend = filters.trend and _TRENDS.get(filters.trend.lower(), filters.trend)
    trend = None if trend is None else _choose("trend", trend, get_args(Trend))
    # What has disappeared is absent, so asking for it must not also ask for what is present.
    yield _asserted(filters.assertion or (ANY if trend == "disappear" else "present"))
    if trend:
        yield Sql("trend = ?", [trend])
    if filters.side is not None:
        yield Sql("side IN (?, 'bilateral')", [_choose("side", filters.side, get_args(Side))])
    if filters.larger_than is not None:
        yield Sql(f"{_SIZES[table]} > ?", [filters.larger_than])
    if filters.smaller_than is not None:
        yield Sql(f"{_SIZES[table]} < ?", [filters.smaller_than])
    if filters.type is not None:
        yield Sql("type = ?", [_choose("type", filters.type, get_args(FindingType))])
    elif table == "findings":
        yield Sql("type != 'Indication'")
    if filters.finding is not None:
        yield Sql("contains(lower(text), lower(?))", [filters.finding])
    if filters.anatomy is not None:
        names = dict.fromkeys(part for pair in CATEGORIES for part in pair.split("/") if part != UNDETERMINED)
        name = _choose("anatomy", filters.anatomy, list(names))
        yield Sql("list_has_any(str_split(places, '; '), ?)", [[p for p in CATEGORIES if name in p.split("/")]])
    if filters.station is not None:
        name = _choose("station", filters.station, [ANY, *station_names()])
        within = [s for s in station_names() if name in lineage(s) or (name == ANY and s != NOT_A_NODE)]
        yield Sql("list_contains(?, station)", [within])


def _label(asked: str, columns: list[str]) -> Sql:
    name, _, assertion = asked.partition("=")
    classes = [column for column in columns[: columns.index("models")] if column not in REPORT_COLUMNS]
    if not classes:
        raise HilumError("These results have no labels. Analyse the reports with that task.")
    return _asserted(assertion or "present", quoted(_choose("label", name, classes)))


def _asserted(asked: str, column: str = "assertion") -> Sql:
    chosen = [_choose("assertion", part, [*get_args(Assertion), ANY]) for part in asked.split(",")]
    return Sql(f"list_contains(?, {column})", [list(get_args(Assertion)) if ANY in chosen else chosen])


def _where(database: Database, asked: str, columns: list[str]) -> Comparison:
    if not (parts := _COMPARISON.fullmatch(asked)):
        raise HilumError("--where takes a column, a comparison and a value, as in modality=CT or 'age>=65'.")
    name, operator, value = parts.groups()
    return compare(database, _choose("column", name, columns), operator, value)


def _all(conditions: Iterable[Sql]) -> Sql:
    listed = list(conditions)
    return Sql(" AND ".join(sql.text for sql in listed), [value for sql in listed for value in sql.parameters])


def _need(database: Database, table: str) -> None:
    if not columns_of(database, table):
        raise HilumError(f"These results have no {table} table. Analyse the reports with that task, and keep its file.")


def _choose(kind: str, asked: str, names: Sequence[str]) -> str:
    """The name that was meant. A misspelt one is refused, as it would give an empty cohort."""
    by_key = {squeeze_name(name): name for name in names}
    if asked in names:
        return asked
    if squeeze_name(asked) in by_key:
        return by_key[squeeze_name(asked)]
    near = [name for key, name in by_key.items() if squeeze_name(asked) in key]
    near = near or [by_key[key] for key in difflib.get_close_matches(squeeze_name(asked), by_key, cutoff=0.75)]
    raise HilumError(
        f"Unknown {kind} {asked!r}. Choose from {'these near ones: ' * bool(near)}{', '.join(near or names)}."
    )
