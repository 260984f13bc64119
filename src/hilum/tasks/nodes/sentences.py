"""The training sentences that come with Hilum: free-form ones, and any number from a seeded grammar.

All are model-written and model-labelled. The files in data/ explain their notation.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import cast

from hilum.records import Analysis, Assertion, Node
from hilum.terminology.files import load
from hilum.terminology.stations import group_of, lineage

GENERATED = "hilum-generated-"
"""How the id of each generated record begins."""

_DATA = Path(__file__).with_name("data")
_STATIONS_IN_SENTENCE = 6
_TYPO_RATE = 0.04
"""Of the names and places."""

_MARK = re.compile(r"\{([^{}|]+)\|([^{}|]+)(?:\|(\w+))?\}")
_ALTERNATIVES = re.compile(r"\n|(?<!;); ")
_WEIGHTED = re.compile(r"(?:(\d+)\* )?(.*)")
_CHOICE = re.compile(r"\[([^\[\]]*\|[^\[\]]*)\]")
_RULE = re.compile(r"<(\w+)(?::(\d))?>")
_TIDYING = (
    (r"(?<=\{) +| +(?=[ ,.;:)|])", ""),
    (r"\b([Aa])(?= \{?(?:[aeio]|un|up|8|1[18]\b))", r"\1n"),
    (r"(?:^|(?<=[.] ))\{?[a-z]", lambda match: match[0].upper()),
)

Rules = dict[str, list[str]]
"""Each rule's alternatives, repeated by their weights."""


def marked_record(name: str, marked: str) -> Analysis:
    """The gold record of a text such as "A {9 mm|Celiac} celiac node"."""
    nodes, removed = [], 0
    for match in _MARK.finditer(marked):
        words, station, assertion = match.groups("present")
        start = match.start() - removed
        nodes.append(Node(start, start + len(words), station, group_of(station), cast(Assertion, assertion)))
        removed += len(match[0]) - len(words)
    return Analysis(name, _MARK.sub(r"\1", marked), nodes=nodes)


def written_records() -> list[Analysis]:
    lines = (_DATA / "written.txt").read_text(encoding="utf-8").splitlines()
    return [marked_record(f"hilum-written-{n}", line) for n, line in enumerate(lines, 1) if not line.startswith("#")]


def generated_records(count: int, seed: int = 0) -> list[Analysis]:
    random = Random(seed)
    return [marked_record(f"{GENERATED}{number}", _grammar().sentence(random)) for number in range(count)]


class _Grammar:
    def __init__(self) -> None:
        general = _rules(load(_DATA / "grammar.toml", dict[str, str]))
        tables = load(_DATA / "places.toml", dict[str, dict[str, dict[str, str | float]]])["station"]
        self.weights = {station: float(table.pop("weight", 1)) for station, table in tables.items()}
        self.rules = {station: general | {"station": [station]} for station in tables}
        for station, rules in self.rules.items():
            for source in reversed(lineage(station)):
                rules.update(_rules({name: str(text) for name, text in tables[source].items()}))

    def sentence(self, random: Random) -> str:
        """One marked-up sentence, about different stations drawn by their weights."""
        stations: list[str] = []
        while len(stations) < _STATIONS_IN_SENTENCE:
            [station] = random.choices(list(self.weights), list(self.weights.values()))
            stations += [station] * (station not in stations)
        text = self._expand("report", stations[0], stations, random).replace(";;", ";").strip()
        for pattern, replacement in _TIDYING:
            text = re.sub(pattern, replacement, text)
        return text

    def _expand(self, rule: str, station: str, stations: Sequence[str], random: Random) -> str:
        text, choices = random.choice(self.rules[station][rule]), 1
        while choices:
            text, choices = _CHOICE.subn(lambda match: random.choice(match[1].split("|")), text)
        text = _RULE.sub(
            lambda match: self._expand(
                match[1], stations[int(match[2]) - 1] if match[2] else station, stations, random
            ),
            re.sub("~", lambda _: random.choice(("", "", "", "-", "-", " ")), text),
        )
        return _mistype(text, random) if rule in ("name", "place") and random.random() < _TYPO_RATE else text


def _rules(texts: dict[str, str]) -> Rules:
    return {
        name: [
            alternative
            for entry in _ALTERNATIVES.split(text.strip())
            for weight, alternative in _WEIGHTED.findall(entry)[:1]
            for _ in range(int(weight or 1))
        ]
        for name, text in texts.items()
    }


def _mistype(text: str, random: Random) -> str:
    """Drop, double, swap or change a letter of the longest word. Short words and prefixes would lose their sense."""
    word = max(text.split(), key=len)
    if len(word) < 8:
        return text
    at = random.randrange(3, len(word) - 1)
    one, other = word[at], word[at + 1]
    typed = random.choice((other, one + one + other, other + one, random.choice("aeio") + other))
    return text.replace(word, word[:at] + typed + word[at + 2 :], 1)


_grammar = cache(_Grammar)
