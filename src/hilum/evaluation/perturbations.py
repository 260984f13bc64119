"""The X-ray paper's robustness tests: each changes every indication in one way, and the model is scored again."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random

from msgspec import structs

from hilum.evaluation.results import Result, evaluate
from hilum.evaluation.synonyms import Term, Terms, umls_terms, vocabulary_terms
from hilum.io.gold_sources import as_report
from hilum.pipeline import Pipeline
from hilum.records import Analysis
from hilum.tasks.xray.score import judges
from hilum.tasks.xray.study import indication_of, truth
from hilum.text.document import Document

_ROWS = ("1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, column + row / 3) for row, keys in enumerate(_ROWS) for column, key in enumerate(keys)}
_NEIGHBOURS = {
    key: [other for other, (y, x) in _KEYS.items() if other != key and abs(y - row) <= 1 and abs(x - column) < 1.1]
    for key, (row, column) in _KEYS.items()
}
_STOP_WORDS = "a an and are as at be but by for from in is it of on or so that the this to was were with".split()  # noqa: SIM905
_WORD = re.compile(r"[A-Za-z]{2,}")
_DRAWS = 100


def swap_characters(word: str, random: Random) -> str:
    """fever → fevre"""
    places = [at for at in range(len(word) - 1) if word[at] != word[at + 1]] or [0]
    at = random.choice(places)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def mistype(word: str, random: Random) -> str:
    """fever → f3ver"""
    at = random.randrange(len(word))
    return word[:at] + random.choice(_NEIGHBOURS[word[at].lower()]) + word[at + 1 :]


def altered_indications(
    gold: Sequence[Analysis], indications: Sequence[str], terms: Terms, seed: int
) -> dict[str, list[str]]:
    """Each test's indications. Typos and synonyms touch only biomedical terms, and every word of those."""
    random = Random(seed)

    def rewritten(change: Callable[[str, Term], str]) -> list[str]:
        texts = []
        for text in indications:
            for term in reversed(terms(text)):
                text = text[: term.start] + change(text[term.start : term.end], term) + text[term.end :]
            texts.append(text)
        return texts

    return {
        "character swap": rewritten(lambda words, _: _WORD.sub(lambda m: swap_characters(m[0], random), words)),
        "keyboard typo": rewritten(lambda words, _: _WORD.sub(lambda m: mistype(m[0], random), words)),
        "synonyms": rewritten(lambda words, term: random.choice(term.synonyms or [words])),
        "missing field": [""] * len(indications),
        "stop words": [" ".join(random.choices(_STOP_WORDS, k=max(len(text.split()), 3))) for text in indications],
        "indication swap": list(_others(gold, indications, random)),
    }


def _others(gold: Sequence[Analysis], indications: Sequence[str], random: Random) -> Iterator[str]:
    """For each study, the indication of another patient who has none of its classes, if there is one."""
    positives = [{name for name, is_there in truth(record).items() if is_there} for record in gold]
    patients = [record.patient_id or index for index, record in enumerate(gold)]
    for own, patient in enumerate(patients):

        def suits(other: int, own: int = own, patient: object = patient) -> bool:
            return (
                bool(indications[other]) and patients[other] != patient and positives[own].isdisjoint(positives[other])
            )

        drawn = (random.randrange(len(gold)) for _ in range(_DRAWS))
        other = next(filter(suits, drawn), None)
        if other is None:
            other = random.choice([*filter(suits, range(len(gold)))] or [own])
        yield indications[other]


def robustness(
    pipeline: Pipeline,
    gold: Sequence[Analysis],
    umls: Path | None = None,
    resamples: int = 1000,
    seed: int = 0,
    only: str | None = None,
) -> dict[str, Result]:
    """The results by test, with the unchanged indications first; or that of the test that `only` names."""
    _keep_features(pipeline)
    gold = [record for record in gold if judges(record)]
    reports = [as_report(record) for record in gold]
    indications = [indication_of(Document(report, pipeline.vocabulary)) for report in reports]
    terms = umls_terms(umls, indications) if umls else vocabulary_terms()
    tests = {"unchanged": indications} | altered_indications(gold, indications, terms, seed)
    results = {}
    for name, texts in ({only: tests[only]} if only else tests).items():
        altered = (
            structs.replace(report, text="", metadata=report.metadata | {"indication": text})
            for report, text in zip(reports, texts, strict=True)
        )
        changed = sum(map(str.__ne__, texts, indications))
        result = evaluate("xray", gold, list(pipeline.stream(altered)), None, resamples, seed)
        note = f"{changed} of {len(gold)} indications were changed."
        results[name] = structs.replace(result, scores=structs.replace(result.scores, notes=[note]))
    return results


def _keep_features(pipeline: Pipeline) -> None:
    """Have the pipeline's X-ray models encode each image once, however often they are asked."""
    annotator = pipeline.annotators["xray"]
    for model in getattr(annotator, "members", [annotator]):
        if hasattr(model, "keep_features"):
            model.keep_features()
