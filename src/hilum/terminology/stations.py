"""The 41 lymph-node stations of Peng et al. (2020) and their two extra labels: their tree, and how they lie."""

from functools import cache
from typing import Literal

from msgspec import Struct

from hilum.terminology.files import DATA, load

NOT_A_NODE = "Not a lymph node"

Direction = Literal["anterior", "posterior", "left", "right", "medial", "above", "below", "between", "beside", "level"]


class Station(Struct, forbid_unknown_fields=True):
    """See stations.toml for the fields."""

    parent: str | None = None
    covers: list[str] = []
    names: str = ""
    landmarks: str = ""
    vicinity: str = ""


class Sense(Struct, forbid_unknown_fields=True):
    """`phrases`, and all phrases of the stations that it `replaces`, mean `station` in some sentences."""

    station: str
    when: str
    unless: str = ""
    replaces: list[str] = []
    phrases: str = ""


class Ontology(Struct, forbid_unknown_fields=True):
    prefixes: str
    station: dict[str, Station]
    toward: dict[str, dict[Direction, str]]
    between: dict[str, list[tuple[str, str]]]
    sense: list[Sense]

    def __post_init__(self) -> None:
        used = {name for entry in self.station.values() for name in (entry.parent, *entry.covers) if name}
        used.update(name for start, ends in self.toward.items() for name in (start, *ends.values()))
        used.update(name for middle, pairs in self.between.items() for pair in pairs for name in (middle, *pair))
        used.update(name for sense in self.sense for name in (sense.station, *sense.replaces))
        if unknown := used.difference(self.station):
            raise ValueError(f"Unknown station {min(unknown)!r}")


@cache
def ontology() -> Ontology:
    return load(DATA / "stations.toml", Ontology)


def station_names() -> list[str]:
    """The 43 labels, each after its parent."""
    return list(ontology().station)


@cache
def lineage(station: str) -> tuple[str, ...]:
    """The station and its ancestors, the coarse group last."""
    parent = ontology().station[station].parent
    return (station, *lineage(parent)) if parent else (station,)


def group_of(station: str) -> str:
    """The station's coarse label, one of seven."""
    return lineage(station)[-1]


@cache
def covers(general: str, specific: str) -> bool:
    """Whether a node in `specific` may also be called by the name of `general`, another station."""
    return general in lineage(specific)[1:] or specific in ontology().station[general].covers


def toward(station: str, direction: str) -> str:
    """The station that lies in that direction from a landmark of `station`."""
    return next((end for way, end in ontology().toward.get(station, {}).items() if way == direction), station)


def between(one: str, other: str) -> str | None:
    """The station that lies between landmarks of these two, if there is one."""
    pairs = ontology().between.items()
    return next((middle for middle, ends in pairs if (one, other) in ends or (other, one) in ends), None)
