import pytest

from hilum.evaluation import evaluate, scorer
from hilum.records import Analysis, Anatomy, Failure, Finding, Impression, Node, Size, Span


def figures(task, gold, predicted):
    return scorer(task).score(gold, predicted).figures()


def labelled(**labels):
    return Analysis("r", "text", labels={name.replace("_", " "): value for name, value in labels.items()})


def test_denials_and_no_finding_are_not_false_alarms_if_the_gold_never_marks_them():
    gold = [labelled(Edema="present"), labelled()]
    predicted = [labelled(Edema="present", Fracture="absent"), labelled(No_Finding="present")]
    scores = scorer("labels").score(gold, predicted)
    assert (scores.headline_figure(), scores.mistakes, len(scores.notes)) == (1, [], 2)


def test_denials_are_judged_once_the_gold_marks_one():
    found = figures("labels", [labelled(Edema="absent")], [labelled(Edema="absent", Fracture="absent")])
    assert found["absent", "micro", "precision"] == 0.5


def test_a_wrong_hedge_is_an_error_but_still_flags_the_class():
    found = figures("labels", [labelled(Edema="possible")], [labelled(Edema="present")])
    assert (found["label", "Edema", "f1"], found["present or possible", "Edema", "f1"]) == (0, 1)


def test_a_record_can_name_the_classes_that_it_judges():
    gold = Analysis("r", "text", labels={"Edema": "present"}, metadata={"judged_classes": ["Edema", "Pneumonia"]})
    predicted = labelled(Edema="present", Fracture="present", Pneumonia="present")
    assert figures("labels", [gold], [predicted])["label", "micro", "precision"] == 0.5


def events(*findings):
    return [Analysis("r", "A 4 mm nodule in the left lung.", findings=findings)]


def nodule(kind="Lesion", child="Lung", place=(21, 30), **more):
    return Finding(kind, "present", Span(7, 13), [Anatomy(*place, "Respiratory", child)], **more)


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        (nodule(), (1, 1, 1, 1)),
        (nodule(place=(26, 30)), (1, 1, 1, 1)),
        (nodule(place=(0, 1)), (1, 0, 1, 1)),
        (nodule(child="Pleural Membrane"), (1, 1, 1, 0)),
        (nodule(kind="Medical_Problem"), (0, 0, 0, 0)),
    ],
)
def test_anatomy_counts_only_under_a_trigger_of_the_right_type(predicted, expected):
    found = figures("findings", events(nodule()), events(predicted))
    tables = ("trigger", "anatomy span", "anatomy parent", "anatomy child")
    assert tuple(found[table, "micro", "f1"] for table in tables) == expected


def test_size_and_trend_are_judged_only_if_the_gold_marks_them():
    sized = nodule(size=Size(2, 6), trend="new")
    assert not scorer("findings").score(events(nodule()), events(sized)).mistakes
    found = figures("findings", events(sized), events(nodule(size=Size(2, 6), trend="increasing")))
    assert (found["size", "micro", "f1"], found["trend", "micro", "f1"]) == (1, 0)


def test_a_repeated_trigger_matches_once():
    assert figures("findings", events(nodule()), events(nodule(), nodule()))["trigger", "micro", "precision"] == 0.5


def nodes(*found):
    return [Analysis("r", "Celiac node 12 mm, inguinal 9 mm, no pelvic nodes.", nodes=found)]


CELIAC, INGUINAL, DENIED = Node(12, 17, "Celiac"), Node(28, 32, "Inguinal"), Node(37, 43, "Pelvic", assertion="absent")


def test_an_unpredicted_measurement_is_a_miss_and_an_unjudged_mention_no_false_alarm():
    found = figures("nodes", nodes(CELIAC, INGUINAL), nodes(CELIAC, DENIED))
    assert (found["fine", "micro", "precision"], found["fine", "micro", "recall"]) == (1, 0.5)


def test_a_measurement_that_the_gold_lacks_is_a_false_alarm():
    assert figures("nodes", nodes(CELIAC), nodes(CELIAC, INGUINAL))["fine", "micro", "precision"] == 0.5


def test_a_neighbouring_station_is_right_at_the_coarse_level():
    found = figures("nodes", nodes(CELIAC), nodes(Node(12, 17, "Periportal")))
    assert (found["fine", "weighted", "f1"], found["coarse", "Peritoneal", "f1"]) == (0, 1)


def test_stations_without_offsets_are_sets_with_their_stance():
    gold = nodes(Node(0, 0, "Celiac"), Node(0, 0, "Pelvic"))
    found = figures("nodes", gold, nodes(CELIAC, CELIAC, DENIED, Node(28, 32, "Not a lymph node")))
    assert (found["fine", "Celiac", "f1"], found["fine", "Pelvic", "f1"], found["fine", "micro", "f1"]) == (1, 0, 0.5)


REPORT = "FINDINGS: The heart is enlarged.\nIMPRESSION: Mild cardiomegaly."


def drafted(text):
    return Analysis("r", REPORT, impression=Impression(text))


def test_the_reference_is_the_field_or_else_the_reports_own_impression():

    def headline(gold, predicted):
        return scorer("impression").score(gold, predicted).headline_figure()

    assert headline([Analysis("r", REPORT)], [drafted("Mild cardiomegaly.")]) == 100
    assert headline([drafted("Large heart.")], [drafted("Mild cardiomegaly.")]) == 0
    assert not scorer("impression").judges(Analysis("r", "IMPRESSION: Mild cardiomegaly."))


def test_label_agreement_sees_through_wording_and_overlap_does_not():
    same, denied = (
        figures("impression", [Analysis("r", REPORT)], [drafted(text)])
        for text in ("The heart is enlarged.", "No mild cardiomegaly.")
    )
    assert (same["label agreement", "micro", "f1"], denied["label agreement", "micro", "f1"]) == (1, 0)
    assert same["overlap", "ROUGE-2", "score"] < denied["overlap", "ROUGE-2", "score"]


def test_a_failed_report_counts_against_the_system():
    gold = [labelled(Edema="present")] * 2
    result = evaluate("labels", gold, [gold[0], Analysis("r", "text", error=Failure("internal", ""))], resamples=0)
    assert (len(result.failed), result.figures["label", "micro", "recall"]) == (1, 0.5)
