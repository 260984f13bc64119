import itertools
import random
from collections import Counter

import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from sklearn.metrics import precision_recall_fscore_support

from hilum.metrics.classification import AVERAGES, count, count_bags, precision_recall_f1
from hilum.metrics.overlap import meteor, overlap_figures, tally_overlap
from hilum.metrics.scores import Scores, total
from hilum.metrics.significance import bootstrap, randomization_test
from hilum.metrics.spans import align
from hilum.records import Span

COLUMNS = ("precision", "recall", "f1")
MICRO_F1 = ("t", "micro", "f1")


def scores(pairs):
    tallies = [Counter() for _ in pairs]
    for tally, (gold, predicted) in zip(tallies, pairs, strict=True):
        count(tally, "t", gold, predicted)
    return Scores(tallies, precision_recall_f1, MICRO_F1)


def right_and_wrong(outcomes):
    return scores([("a", "a" if right else "b") for right in outcomes])


@pytest.mark.parametrize("seed", range(10))
def test_figures_equal_scikit_learns(seed):
    rng = random.Random(seed)
    gold, predicted = rng.choices("abcd-", k=30), rng.choices("bcde-", k=30)
    figures = scores(
        [(g.strip("-") or None, p.strip("-") or None) for g, p in zip(gold, predicted, strict=True)]
    ).figures()
    classes = sorted({*gold, *predicted} - {"-"})
    for row, labels, average in [(a, classes, a) for a in AVERAGES] + [(c, [c], "macro") for c in classes]:
        expected = precision_recall_fscore_support(gold, predicted, labels=labels, average=average, zero_division=0)
        assert [figures["t", row, column] for column in COLUMNS] == pytest.approx(expected[:3])


def test_bags_match_each_item_once():
    tally = Counter()
    assert not count_bags(tally, "t", "aab", "abb")
    assert tally == {("t", "a", "tp"): 1, ("t", "a", "fn"): 1, ("t", "b", "tp"): 1, ("t", "b", "fp"): 1}


def test_the_closest_span_wins_and_touching_is_not_overlap():
    gold, predicted = [Span(0, 10), Span(20, 25)], [Span(8, 12), Span(1, 10), Span(25, 30)]
    assert align(gold, predicted, lambda span: span) == [
        (gold[0], predicted[1]),
        (gold[1], None),
        (None, predicted[0]),
        (None, predicted[2]),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_alignment_uses_each_span_once_and_leaves_no_overlap_unpaired(seed):
    rng = random.Random(seed)
    gold, predicted = ([Span(s, s + rng.randint(1, 8)) for s in rng.sample(range(40), 7)] for _ in range(2))
    pairs = align(gold, predicted, lambda span: span)
    assert Counter(g for g, _ in pairs if g) == Counter(gold)
    assert Counter(p for _, p in pairs if p) == Counter(predicted)
    assert all(g.start < p.end and p.start < g.end for g, p in pairs if g and p)
    alone = itertools.product([g for g, p in pairs if not p], [p for g, p in pairs if not g])
    assert not any(g.start < p.end and p.start < g.end for g, p in alone)


def test_the_interval_of_a_proportion_is_the_textbook_one():
    low, high = bootstrap(right_and_wrong([True] * 320 + [False] * 80))[MICRO_F1]
    assert (low, high) == pytest.approx((0.8 - 0.039, 0.8 + 0.039), abs=0.006)


def test_randomisation_gives_the_sign_tests_p_value():
    first, second = right_and_wrong([1] * 8 + [0] * 2 + [1] * 5), right_and_wrong([0] * 8 + [1] * 2 + [1] * 5)
    assert randomization_test(first, second, 3000)[MICRO_F1] == pytest.approx(112 / 1024, abs=0.02)
    assert randomization_test(first, first, 50)[MICRO_F1] == 1


def test_overlap_equals_the_reference_libraries():
    references = ["1. Small left effusions. 2. No pneumothorax.", "Healing rib fractures on the right.", "Normal."]
    drafts = ["Small left pleural effusion. No pneumothorax.", "Healed rib fracture on the right.", ""]
    figures = overlap_figures(total(map(tally_overlap, references, drafts)))
    for kind in "12L":
        scorer = RougeScorer([f"rouge{kind}"], use_stemmer=True)
        expected = sum(scorer.score(r, d)[f"rouge{kind}"].fmeasure for r, d in zip(references, drafts, strict=True))
        assert figures["overlap", f"ROUGE-{kind}", "score"] == pytest.approx(100 * expected / 3)
    bleu = sacrebleu.corpus_bleu(drafts, [references], lowercase=True).score
    assert figures["overlap", "BLEU", "score"] == pytest.approx(bleu)


def test_meteor_matches_stems():
    assert meteor("Small left effusions.", "small left effusion") == pytest.approx(100 * (1 - 0.5 / 27))
