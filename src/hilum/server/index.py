"""The corpus's facts in memory, where a filter and all the counts of its cohort take milliseconds.

A cohort is a mask with a cell for each report number. Pasted reports have negative numbers, and so lie at its end.
"""

import struct
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from hilum.io.page.facts import Fact, Group
from hilum.records import Assertion, FindingType, Side, Trend
from hilum.server.database import Database

Mask = NDArray[np.bool_]
Term = tuple[Group, tuple[str, ...], Assertion]
Assertions = Annotated[tuple[Assertion, ...], Meta(min_length=1, max_length=3)]

_ROW = np.dtype([("report", "<i4"), ("term", "<u4"), ("mm", "<f4"), ("type", "u1"), ("side", "u1"), ("trend", "u1")])
_pack = struct.Struct("<iIfBBB").pack
_CODES = {value: code for kind in (FindingType, Side, Trend) for code, value in enumerate((None, *get_args(kind)))}
_LARGEST_MM = 1e9


class Criterion(Struct, frozen=True, forbid_unknown_fields=True):
    """A report passes if one of its facts has all that is asked. Left and right include bilateral."""

    group: Group
    name: str = ""
    assertions: Assertions = ("present",)
    type: Literal["Lesion", "Medical_Problem"] | None = None
    side: Side | None = None
    trend: Trend | None = None
    larger_than: Annotated[float, Meta(ge=0, le=_LARGEST_MM)] | None = None


class Index:
    """The rows of each term, a term being a fact without its details. Callers hold the database's lock."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.reload()

    def reload(self) -> None:
        stored = self._database.rows("SELECT number, term FROM terms")
        self._terms: dict[Term, int] = {msgspec.json.decode(term, type=Term): number for number, term in stored}
        self._rows: dict[int, bytearray] = {}
        self.first = self.last = 0
        self.add([facts for (facts,) in self._database.rows("SELECT facts FROM reports")])

    def pack(self, number: int, facts: Iterable[Fact]) -> bytes:
        """A report's facts as they are stored."""
        return b"".join(
            _pack(number, self._number(fact[:3]), min(fact.mm, _LARGEST_MM), *map(_CODES.__getitem__, fact[3:6]))
            for fact in facts
        )

    def add(self, packed: Sequence[bytes]) -> None:
        rows = np.frombuffer(b"".join(packed), _ROW)
        self.first, self.last = int(rows["report"].min(initial=self.first)), int(rows["report"].max(initial=self.last))
        rows = rows[np.argsort(rows["term"])]
        terms, starts = np.unique(rows["term"], return_index=True)
        for term, part in zip(terms.tolist(), np.split(rows, starts)[1:], strict=True):
            self._rows.setdefault(term, bytearray()).extend(part.tobytes())

    def remove(self, packed: bytes) -> None:
        """Take out one report's facts."""
        for report, term in set(np.frombuffer(packed, _ROW)[["report", "term"]].tolist()):
            rows = self._of(term)
            self._rows[term] = bytearray(rows[rows["report"] != report].tobytes())

    def mask(self, numbers: Sequence[int] | NDArray[np.int64] = ()) -> Mask:
        mask = np.zeros(self.last - self.first + 1, bool)
        mask[np.asarray(numbers, int)] = True
        return mask

    def numbers(self, mask: Mask) -> NDArray[np.int64]:
        """A cohort's reports, in order."""
        return np.flatnonzero(np.roll(mask, -self.first)) + self.first

    def passing(self, criteria: Iterable[Criterion]) -> Mask:
        cohort = ~self.mask([0])
        for criterion in criteria:
            cohort &= self._passing(criterion)
        return cohort

    def having(self, status: str) -> Mask:
        return self._passing(Criterion("status", status))

    def counts(self, cohort: Mask, assertions: Assertions) -> dict[str, dict[str, int]]:
        """By group and name, how many of the cohort's reports have such a fact with one of these assertions."""
        named: dict[tuple[str, str], list[NDArray[np.intp]]] = {}
        for (group, names, assertion), term in self._terms.items():
            if assertion in assertions or group == "status":
                reports = self._of(term)["report"].astype(np.intp)
                for name in names:
                    named.setdefault((group, name), []).append(reports)
        counts: dict[str, dict[str, int]] = {group: {} for group in get_args(Group)}
        for (kind, name), parts in named.items():
            if count := int(np.count_nonzero(self.mask(np.concatenate(parts)) & cohort)):
                counts[kind][name] = count
        return counts

    def _passing(self, asked: Criterion) -> Mask:
        mask = self.mask()
        for (group, names, assertion), term in self._terms.items():
            if group == asked.group and asked.name in names and assertion in asked.assertions:
                rows = self._of(term)
                kept = np.ones(len(rows), bool)
                if asked.type:
                    kept &= rows["type"] == _CODES[asked.type]
                if asked.side:
                    kept &= np.isin(rows["side"], [_CODES[asked.side], _CODES["bilateral"]])
                if asked.trend:
                    kept &= rows["trend"] == _CODES[asked.trend]
                if asked.larger_than is not None:
                    kept &= rows["mm"] > np.float32(asked.larger_than)
                mask[rows["report"][kept]] = True
        return mask

    def _of(self, term: int) -> NDArray[np.void]:
        return np.frombuffer(self._rows.get(term, b""), _ROW)

    def _number(self, term: Term) -> int:
        if term not in self._terms:
            self._database.rows("INSERT INTO terms VALUES (?, ?)", len(self._terms), msgspec.json.encode(term))
            self._terms[term] = len(self._terms)
        return self._terms[term]
