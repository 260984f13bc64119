"""`--where`: comparing a column with a number, a date or text, however an export spells its ages and dates."""

import re
from typing import NamedTuple

from hilum.errors import HilumError
from hilum.query.results import Database, Sql, quoted

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_ISO_MONTH = re.compile(r"[0-9]{4}-[0-9]{2}")
_ISO_TIME = re.compile(rf"{_ISO_DAY.pattern}[ T][0-9]{{2}}:.*")

_YEARS = r"\s*(y|yo|yrs?|years?)$"
_OPEN_ENDED = r"^>=?\s*|\s*\+$"
_DAY = r"^(\d{8}|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.][0-9a-z]{1,3}[-/.]\d{4})"
_PLAIN_FORMS = ["%Y%m%d", "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d-%b-%Y"]
_DAY_FIRST, _MONTH_FIRST = ["%d/%m/%Y", "%d-%m-%Y"], ["%m/%d/%Y", "%m-%d-%Y"]


class Comparison(NamedTuple):
    """`unread` is SQL for the rows whose cell has a digit, and yet cannot be compared as a `kind`."""

    condition: Sql
    column: str = ""
    kind: str = ""
    unread: str | None = None


def compare(database: Database, column: str, operator: str, value: str) -> Comparison:
    cell = f"lower(coalesce(CAST({quoted(column)} AS VARCHAR), ''))"
    is_equality = operator in ("=", "==", "!=")
    parameter: str | float = value
    if _ISO_DAY.fullmatch(value) or (_ISO_MONTH.fullmatch(value) and not is_equality):
        kind, read = "date", f"left({_day(database, f'trim({cell})')}, {len(value)})"
    elif is_equality:
        # Equality is by spelling, so that id=12 is not 012. A column of floats spells 12 as 12.0.
        spellings = [value.lower(), f"{value}.0"] if _NUMBER.fullmatch(value) else [value.lower()]
        return Comparison(Sql(f"{'NOT ' * (operator == '!=')}list_contains(?, {cell})", [spellings]))
    elif _NUMBER.fullmatch(value):
        parameter = float(value)
        kind, read = "number", _number(f"trim({cell})", operator, parameter)
    elif _ISO_TIME.fullmatch(value):
        kind, read = "date and time", f"TRY_CAST(upper({cell}) AS TIMESTAMP)"
    elif re.match(r"\d\d?[-/.]\w{1,3}[-/.]\d|\d{4}[-/.]\d\d?[-/.]\d", value):
        raise HilumError("--where takes a date in the form 2024-06-30, however the column writes its dates.")
    else:
        return Comparison(Sql(f"nullif({cell}, '') {operator} lower(?)", [value]))
    condition = Sql(f"{read} {'IS DISTINCT FROM' if operator == '!=' else operator} ?", [parameter])
    return Comparison(condition, column, kind, f"{read} IS NULL AND regexp_matches({cell}, '[0-9]')")


def check_readable(database: Database, comparison: Comparison, among: Sql) -> None:
    """Refuse a comparison that would drop reports from a cohort only for how their cell is written."""
    query = f'SELECT count(*), min("row") FROM reports WHERE {among.text} AND {comparison.unread}'
    [(count, first)] = database.execute(query, among.parameters).fetchall()
    if count:
        doubt = ", or do not show whether the day or the month is first" * (comparison.kind == "date")
        raise HilumError(
            f"In {count:,} of the reports, first in row {first}, the cells of {comparison.column!r} cannot be compared "
            f"with this {comparison.kind}{doubt}. Leave those out with another --where and !=, or use --sql."
        )


def _number(cell: str, operator: str, limit: float) -> str:
    """The cell as a number: 67, 67,5, 067Y or 67 years. A capped age, 90+ or >89, only where the cap decides."""
    bare = rf"regexp_replace(regexp_replace({cell}, '{_YEARS}', ''), '^(-?\d+),(\d\d?)$', '\1.\2')"
    least = f"TRY_CAST(regexp_replace({bare}, '{_OPEN_ENDED}', '') AS DOUBLE)"
    decides = f"{least} {'>=' if operator in ('>=', '<') else '>'} {limit}"
    return f"nullif(CASE WHEN {decides} THEN {least} ELSE TRY_CAST({bare} AS DOUBLE) END, 'nan')"


def _day(database: Database, cell: str) -> str:
    """The cell's date in ISO form. 03/04/2024 is read as the column's other dates show, or not at all."""

    def parsed(forms: list[str]) -> str:
        return f"try_strptime(regexp_extract({cell}, '{_DAY}'), {forms})"

    day_first, month_first = parsed(_DAY_FIRST), parsed(_MONTH_FIRST)
    fits = f"SELECT count({day_first}), count({month_first}), count(coalesce({day_first}, {month_first})) FROM reports"
    [(by_day, by_month, by_either)] = database.execute(fits).fetchall()
    if by_day != by_month and by_either in (by_day, by_month):
        ordered = day_first if by_day > by_month else month_first
    else:
        ordered = f"CASE WHEN {day_first} = {month_first} THEN {day_first} END"
    return f"strftime(coalesce({parsed(_PLAIN_FORMS)}, {ordered}), '%Y-%m-%d')"
