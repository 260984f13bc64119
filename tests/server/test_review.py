"""Reviews: what becomes gold, what they survive, the queues and the estimate."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from running import hilum, many_reports, write_lines
from serving import gold, keys, opened, review, search, serving
from tiny import finding_gold, make_checkpoint

from hilum.server.estimate import wilson

ROWS = [{"id": "a", "text": "No edema. A 12 mm hilar node."}, {"id": "b", "text": "A liver cyst."}]


@pytest.fixture
def start(tmp_path):
    return lambda rows, **settings: opened(tmp_path / "db", write_lines(tmp_path / "in.jsonl", rows), **settings)


def step(client, /, order="random", **more):
    return client.post("/v1/corpus/step", json={"order": order, **more}).json()["key"]


def measures(client):
    return {row["title"]: row for row in client.get("/v1/estimate").json()["measures"]}


def test_only_accepted_tasks_are_gold(start, tmp_path):
    with start([row | {"Edema": "1", "split": "test"} for row in ROWS]) as client:
        first, second = keys(client)
        assert gold(client) == []
        review(client, first, "nodes", labels={"Edema": "present"})
        review(client, second, findings=[])
        [record] = gold(client)
        assert client.get("/v1/corpus").json()["unaccepted"] == 2
    assert record.keys() == {"id", "text", "sections", "nodes", "metadata", "format_version"}
    result = hilum("evaluate", write_lines(tmp_path / "gold.jsonl", [record]), "--json", "--resamples", 0)
    assert {task: figures["headline"]["value"] for task, figures in json.loads(result.out).items()} == {"nodes": 1}


def test_a_node_gets_its_group_and_its_size(start):
    with start(ROWS) as client:
        node = {"start": 12, "end": 17, "station": "Celiac", "group": "Non-abdominal"}
        [saved] = review(client, keys(client)[0], "nodes", nodes=[node]).json()["record"]["nodes"]
    assert (saved["group"], saved["short_axis_mm"]) == ("Peritoneal", 12)


@pytest.mark.parametrize(
    "answers",
    [
        {"labels": {"Oedema": "present"}},
        {"labels": {"Edema": "yes"}},
        {"nodes": [{"start": 0, "end": 2, "station": "Elbow"}]},
        {"nodes": [{"start": 0, "end": 0, "station": "Celiac"}]},
        {"nodes": [{"start": 0, "end": 99, "station": "Celiac"}]},
        {"findings": [{"type": "Lesion", "assertion": "present", "trigger": {"start": 0, "end": 2, "text": "ed"}}]},
        {"xray": {}},
    ],
)
def test_what_would_not_be_valid_gold_is_refused(start, answers):
    with start(ROWS[:1]) as client:
        assert review(client, keys(client)[0], **answers).status_code == 422
        assert (
            client.put(f"/v1/reports/{keys(client)[0]}/review", json={"version": 0, "accepted": ["labels"]}).status_code
            == 422
        )


def test_of_two_reviewers_one_wins_and_the_other_is_shown_it(start):
    with start(ROWS) as client, ThreadPoolExecutor(8) as threads:
        path = f"/v1/reports/{keys(client)[0]}/review"
        bodies = [{"version": 0, "answers": {"impression": name}, "reviewer": name} for name in "abcdefgh"]
        answers = list(threads.map(lambda body: client.put(path, json=body), bodies))
    [winner] = [answer.json() for answer in answers if answer.status_code == 200]
    assert [answer.json()["current"] for answer in answers if answer.status_code == 409] == [winner] * 7


def test_an_acknowledged_correction_survives_kill_9(tmp_path):
    with serving(cwd=tmp_path) as service:
        key = service.post("/v1/reports", json={"text": "No edema."}).json()["key"]
        assert review(service, key, "labels", labels={"Edema": "possible"}).status_code == 200
        service.process.kill()
    with opened(tmp_path / "review.hilum.db") as client:
        assert [(record["id"], record["labels"]) for record in gold(client)] == [("pasted-1", {"Edema": "possible"})]


def test_reviews_and_pasted_reports_survive_a_new_analysis(start):
    with start(ROWS, tasks="labels") as client:
        review(client, keys(client)[0], "labels", labels={"Pneumonia": "present"})
        pasted = client.post("/v1/reports", json={"text": "A rib fracture."}).json()["key"]
        before = gold(client)
    with start([{"id": "new", "text": "Normal."}, *ROWS[::-1]]) as client:
        [after] = gold(client)
        assert (after["id"], after["labels"]) == (before[0]["id"], before[0]["labels"])
        assert [r["id"] for r in search(client, {"group": "label", "name": "Pneumonia"})["reports"]] == ["a"]
        assert client.get(f"/v1/reports/{pasted}").json()["record"]["findings"]
        assert [r["key"] for r in search(client, words="rib")["reports"]] == [pasted]


def test_a_changed_text_does_not_get_the_old_review(start):
    with start(ROWS) as client:
        old = keys(client)[0]
        review(client, old, "findings")
    with start([{"id": "a", "text": "Now: " + ROWS[0]["text"]}]) as client:
        view = client.get(f"/v1/reports/{keys(client)[0]}").json()
        assert (view["changed"], view["review"]["accepted"], gold(client)) == (True, [], [])
        assert client.put(f"/v1/reports/{old}/review", json={"version": 1}).status_code == 404
        assert [record["text"] for record in gold(client, detached=True)] == [ROWS[0]["text"]]
    with start(ROWS) as client:
        assert len(gold(client)) == 1


def test_the_earlier_text_of_a_held_out_report_is_not_for_training(start):
    for text in ("A liver cyst.", "A liver cyst. ADDENDUM: Discussed."):
        with start([{"id": "a", "text": text}]) as client:
            review(client, keys(client)[0], "findings")
            parts = [len(gold(client, part=part, detached=True)) for part in ("all", "sample", "rest")]
    assert parts == [2, 1, 0]


def test_a_review_follows_its_text_when_row_numbers_shift(start):
    with start([{"text": "No edema."}]) as client:
        review(client, keys(client)[0], "labels")
    with start([{"text": "A cyst."}, {"text": "No edema."}]) as client:
        assert [(record["id"], record["text"]) for record in gold(client)] == [("2", "No edema.")]


def test_repeated_ids_are_never_merged(start):
    rows = [ROWS[0], ROWS[0], ROWS[1] | {"id": "a"}]
    with start(rows) as client:
        assert len(set(keys(client))) == 3
        review(client, keys(client)[1], "labels")
    with start(rows, tasks="labels") as client:
        assert [report["accepted"] for report in search(client)["reports"]] == [[], ["labels"], []]


def test_the_estimate_uses_the_random_order_without_gaps(start):
    with start([*many_reports(12), {"id": "failed", "text": ""}]) as client:
        order = []
        while key := step(client, skipped=order):
            order.append(key)
        assert len(order) == 12
        assert order != keys(client)[:12]
        for key in order[4:8]:
            review(client, key, "labels", labels={})
        assert measures(client) == {}
        review(client, order[0], "labels", "findings")
        review(client, order[1], "labels", labels={"Lung Lesion": "present", "Edema": "present"})
        review(client, order[2], "labels", labels={})
        labels = measures(client)["All labels"]
        assert (labels["reports"], measures(client)["Findings"]["reports"]) == (3, 1)
        assert [(labels[name]["right"], labels[name]["of"]) for name in ("precision", "recall")] == [(2, 3), (2, 3)]
        low, high = measures(client)["Findings"]["precision"]["interval"]
        assert low < 0.5 < high == 1
        assert [len(gold(client, part=part)) for part in ("all", "sample", "rest")] == [7, 3, 4]
        rest, tested = (gold(client, part=part, held_out=1) for part in ("rest", "sample"))
        assert (len(rest), ["findings" in record for record in tested]) == (6, [True])
        assert (step(client, tasks=["labels"]), step(client)) == (order[3], order[0])
        review(client, order[3], "labels")
        assert measures(client)["All labels"]["reports"] == 8


def test_wilsons_interval():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_two_reviewers_get_different_reports(start):
    with start(ROWS) as client:
        assert {step(client, client="one"), step(client, client="two")} == set(keys(client))


def test_from_corrections_to_a_model_that_has_learned_them(start, tmp_path):
    pytest.importorskip("transformers")
    records = finding_gold()
    rows = [{"id": record.id, "text": record.text} for record in records]
    with start(rows) as client:
        assert "blob" not in json.dumps(client.get(f"/v1/reports/{keys(client)[1]}").json()["record"]["findings"])
        for key, record in zip(keys(client), records, strict=True):
            review(client, key, "findings", findings=record.to_dict()["findings"]).raise_for_status()
        (path := tmp_path / "gold.jsonl").write_bytes(client.get("/v1/gold").content)
    settings = ["epochs=120", "check_every=60", "learning_rate=3e-3", "head_learning_rate=1e-2", "precision=fp32"]
    overrides = [f"--set={text}" for text in ("fast=false", "model.width=32", *(f"training.{s}" for s in settings))]
    checkpoint, model = make_checkpoint(tmp_path / "checkpoint"), tmp_path / "model"
    data = "--train", path, "--dev", path, "--checkpoint", checkpoint, "--threads", 1
    trained = hilum("train", "findings", *data, *overrides, "-o", model)
    assert trained.status == 0, trained.err
    scores = [hilum("evaluate", path, "--json", "--resamples", 0, *more).out for more in ([], ["--model", model])]
    by_rules, by_model = (json.loads(score)["findings"]["headline"]["value"] for score in scores)
    assert by_rules < by_model == 1

    with start([*rows, {"id": "new", "text": "There is a blob in the liver."}], models=model) as client:
        [record] = client.post("/v1/analyze", json={"reports": [{"text": rows[1]["text"]}]}).json()["results"]
        assert [finding["trigger"]["text"] for finding in record["findings"]] == ["blob"]
        assert len(gold(client)) == len(rows)
        view = client.get(f"/v1/reports/{step(client, 'disagreement', tasks=['findings'])}").json()
    assert view["record"]["id"] == "new"
    assert [(each["words"], each["rules"], each["model"]) for each in view["disagreements"]] == [
        ("blob", None, "Lesion")
    ]


def test_the_part_to_train_on_has_no_patient_of_the_sample(tmp_path):
    rows = [row | {"patient_id": f"p{number % 3}"} for number, row in enumerate(many_reports(9))]
    with opened(tmp_path / "review.db", write_lines(tmp_path / "reports.jsonl", rows)) as client:
        order = []
        while key := step(client, skipped=order):
            order.append(key)
        for key in [order[0], *order[2:]]:
            review(client, key, "labels")
        everything, [sampled], rest = (gold(client, part=part) for part in ("all", "sample", "rest"))
        assert len(everything) == 8
        assert rest == [record for record in everything if record["patient_id"] != sampled["patient_id"]]
