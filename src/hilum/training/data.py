"""Training data: gold, the rules' output on unlabelled reports, a split by patient, and checks for leaks."""

import random
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from hilum.errors import HilumError
from hilum.io.gold_sources import as_report, read_gold, split_of
from hilum.io.read import ReadOptions, read_sources
from hilum.pipeline import Pipeline
from hilum.records import CHEXPERT_CLASSES, Analysis, Report

Judges = Callable[[Analysis], bool]


class Data(Struct, frozen=True):
    """`ruled` was labelled by the rules, and is learned before `gold`. Without any gold, `dev` is the rules' too."""

    gold: list[Analysis]
    ruled: list[Analysis]
    dev: list[Analysis]
    dev_is_ruled: bool
    warnings: list[str]

    @property
    def taught(self) -> list[Analysis]:
        """What the last stage learns."""
        return self.gold or self.ruled


def read_records(
    paths: Sequence[Path], reading: ReadOptions | None = None, classes: Sequence[str] = CHEXPERT_CLASSES
) -> list[Analysis]:
    return [record for path in paths for record in read_gold(path, classes, reading, strict=False)]


def split_labelled(records: Sequence[Analysis], judges: Judges) -> tuple[list[Analysis], list[Report]]:
    """The records that have gold for the task, and the reports that have none."""
    judged = [(record, judges(record)) for record in records]
    return [record for record, is_gold in judged if is_gold], [as_report(r) for r, is_gold in judged if not is_gold]


def follow_split(
    train: list[Analysis], dev: list[Analysis], warn: Callable[[str], None]
) -> tuple[list[Analysis], list[Analysis]]:
    """If a column named split divides the training data, its test part is never learned, nor its dev part."""
    parts: dict[str | None, list[Analysis]] = {"dev": [], "test": []}
    rest: list[Analysis] = []
    for record in train:
        parts.get(split_of(record), rest).append(record)
    if not any(split_of(record) == "train" for record in rest):
        return train, dev
    if left_out := len(parts["test"]) + len(parts["dev"]) * bool(dev):
        warn(f"The column 'split' holds {left_out:,} of the training reports out, so they are not used.")
    return rest, dev or parts["dev"]


def read_unlabelled(paths: Sequence[Path], reading: ReadOptions | None = None) -> list[Report]:
    return list(read_sources(paths, reading or ReadOptions())) if paths else []


def assemble(
    gold: list[Analysis],
    unlabelled: Sequence[Report],
    supplied: list[Analysis],
    dev: list[Analysis],
    rules: Pipeline,
    dev_share: float,
    seed: int,
) -> Data:
    """Label by the rules, set dev data aside if there is none, and keep it out of what the rules teach."""
    warnings = []
    ruled = [record for record in rules.stream(unlabelled) if not record.error]
    if skipped := len(unlabelled) - len(ruled):
        warnings.append(f"{skipped} of {len(unlabelled)} unlabelled reports cannot be analysed, and are left out.")
    dev_is_ruled = not (dev or gold or supplied)
    if dev:
        warnings += leaks(gold + supplied, dev)
    elif gold:
        gold, dev = split_by_patient(gold, dev_share, seed)
    elif supplied:
        supplied, dev = split_by_patient(supplied, dev_share, seed)
    else:
        ruled, dev = split_by_patient(ruled, dev_share, seed)
    held_out = {key for record in dev for key in _identities(record)}
    apart = [record for record in ruled if held_out.isdisjoint(_identities(record))]
    if dropped := len(ruled) - len(apart):
        warnings.append(f"{dropped} unlabelled reports share a text or a patient with the dev data, and are left out.")
    return Data(gold + supplied, apart, dev, dev_is_ruled, warnings)


def split_by_patient(records: Sequence[Analysis], share: float, seed: int) -> tuple[list[Analysis], list[Analysis]]:
    """Training and dev records. Reports that share a patient or a text stay on one side."""
    leaders: dict[Hashable, Hashable] = {}

    def leader(key: Hashable) -> Hashable:
        while (above := leaders.setdefault(key, key)) != key:
            leaders[key] = key = leaders[above]
        return key

    for record in records:
        first, *others = _identities(record)
        for other in others:
            leaders[leader(other)] = leader(first)
    owners = [leader(_identities(record)[0]) for record in records]
    groups = list(dict.fromkeys(owners))
    if len(groups) < 2:
        raise HilumError("Setting dev data aside needs different reports of two patients or more. Add some, or --dev.")
    count = min(max(round(share * len(groups)), 1), len(groups) - 1)
    chosen = set(random.Random(seed).sample(groups, count))
    pairs = list(zip(records, owners, strict=True))
    return [r for r, owner in pairs if owner not in chosen], [r for r, owner in pairs if owner in chosen]


def leaks(train: Iterable[Analysis], dev: Sequence[Analysis]) -> list[str]:
    """Warnings of dev reports whose text or patient is also in training."""
    seen = {key for record in train for key in _identities(record)}
    warnings = []
    for kind in ("text", "patient"):
        ids = [r.id for r in dev if any(key[0] == kind and key in seen for key in _identities(r))]
        if ids:
            warnings.append(
                f"{len(ids)} of {len(dev)} dev reports, first {ids[0]!r}, have a {kind} that is also in the "
                "training data. The dev score will be too high."
            )
    return warnings


def _identities(record: Analysis) -> list[tuple[str, str]]:
    """What makes two records one case. The same words about another image are another case."""
    text = ("text", " ".join([*record.text.lower().split(), record.image or ""]))
    return [text, ("patient", record.patient_id)] if record.patient_id else [text]
