"""Word overlap between a draft and its reference, from 0 to 100: ROUGE, BLEU and METEOR."""

from functools import cache, lru_cache
from typing import Any

from hilum.errors import require
from hilum.metrics.scores import Figures, Key, Tally

TABLE = "overlap"
_ROUGE = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
_ORDERS = range(4)


class _Words:
    """rouge-score's tokenizer and Porter's stemmer with a cache, and a WordNet that knows no synonyms."""

    def __init__(self) -> None:
        self.stem = lru_cache(maxsize=50_000)(require("nltk.stem.porter", "evaluate").PorterStemmer().stem)
        self.split = require("rouge_score.tokenize", "evaluate").tokenize

    def tokenize(self, text: str) -> Any:
        return self.split(text, self)

    def synsets(self, word: str) -> list[str]:
        return []


_words = cache(_Words)


@cache
def _rouge(kinds: tuple[str, ...]) -> Any:
    return require("rouge_score.rouge_scorer", "evaluate").RougeScorer(list(kinds), tokenizer=_words())


@cache
def _bleu() -> Any:
    return require("sacrebleu", "evaluate").BLEU(lowercase=True, effective_order=True)


def rouge(reference: str, draft: str, kind: str = "rouge2") -> float:
    """The F1 of one kind of ROUGE, by rouge-score with stemming."""
    return float(100 * _rouge((kind,)).score(reference, draft)[kind].fmeasure)


def rouge_words(text: str) -> list[str]:
    """The stems that ROUGE compares."""
    return list(_words().tokenize(text))


def meteor(reference: str, draft: str) -> float:
    """NLTK's METEOR with its exact and stem stages. The synonym stage is left out, as it needs a download."""
    words = _words()
    score = require("nltk.translate.meteor_score", "evaluate").single_meteor_score
    return float(100 * score(words.split(reference, None), words.split(draft, None), stemmer=words, wordnet=words))


def tally_overlap(reference: str, draft: str) -> dict[Key, float]:
    """One report's share of every overlap figure."""
    scores = _rouge(tuple(_ROUGE)).score(reference, draft)
    tally = {(TABLE, name, "sum"): 100 * scores[kind].fmeasure for kind, name in _ROUGE.items()}
    tally[TABLE, "METEOR", "sum"] = meteor(reference, draft)
    tally[TABLE, "reports", "count"] = 1
    ngrams = _bleu().sentence_score(draft, [reference])
    tally[TABLE, "length", "draft"], tally[TABLE, "length", "reference"] = ngrams.sys_len, ngrams.ref_len
    for order in _ORDERS:
        tally[TABLE, "matched", str(order)] = ngrams.counts[order]
        tally[TABLE, "drafted", str(order)] = ngrams.totals[order]
    return tally


def overlap_figures(summed: Tally) -> Figures:
    """The means of ROUGE and METEOR, and sacreBLEU's corpus BLEU-4 in lower case."""
    reports = summed.get((TABLE, "reports", "count"))
    if not reports:
        return {}
    figures = {(TABLE, name, "score"): summed[TABLE, name, "sum"] / reports for name in (*_ROUGE.values(), "METEOR")}
    matched, drafted = ([round(summed[TABLE, row, str(order)]) for order in _ORDERS] for row in ("matched", "drafted"))
    lengths = (round(summed[TABLE, "length", side]) for side in ("draft", "reference"))
    figures[TABLE, "BLEU", "score"] = _bleu().compute_bleu(matched, drafted, *lengths, smooth_method="exp").score
    return figures
