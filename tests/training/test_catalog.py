"""Choosing models: directories, hub names and ensembles."""

import json
import shutil
import subprocess
import sys

import pytest

from hilum import Finding, HilumError, Impression, Node, Pipeline, Report, Span
from hilum.records import Anatomy
from hilum.tasks.ensemble import Ensemble
from hilum.text.document import Document


@pytest.fixture
def copy(learned, tmp_path):
    return shutil.copytree(learned("findings"), tmp_path / "copy")


def test_the_rules_import_no_heavy_library():
    code = "import hilum, sys; hilum.analyze('A mass.'); print({'torch', 'numpy', 'transformers'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_model_for_a_task_that_was_not_asked_for_is_an_error(learned):
    for model in ("nodes-rules", learned("findings")):
        with pytest.raises(HilumError, match="not asked for"):
            Pipeline("labels", [model])


def test_what_is_no_model_is_named(tmp_path):
    for name, cause in [
        ("rulez", "Unknown model"),
        (tmp_path / "no", "no model directory"),
        (tmp_path, "not a finished"),
    ]:
        with pytest.raises(HilumError, match=cause):
            Pipeline(models=[name])


@pytest.mark.parametrize(
    "name", ["hilum-model.json", "heads.safetensors", "encoder/tokenizer.json", "fast/encoder/model.bin"]
)
def test_a_damaged_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    with pytest.raises(HilumError, match=f"damaged: {name}"):
        Pipeline(models=[copy])


def test_a_missing_file_is_named(copy):
    (copy / "encoder/config.json").unlink()
    with pytest.raises(HilumError, match=r"config\.json cannot be read"):
        Pipeline(models=[copy])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "format 2"),
        ({"architecture": "later"}, "does not have"),
        ({"options": {}}, "do not fit"),
    ],
)
def test_a_manifest_that_does_not_fit_is_named(copy, change, cause):
    manifest = copy / "hilum-model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(HilumError, match=cause):
        Pipeline(models=[copy])


def test_a_hub_name_is_fetched(copy, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda name, file: {"owner/model": copy}[name] / file)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name: str(copy))
    assert Pipeline("findings", ["owner/model"]).analyze("There is a blob in the spleen.").findings
    with pytest.raises(HilumError, match="Hugging Face"):
        Pipeline("findings", ["owner/other"])


def test_several_models_for_a_task_outvote_one(learned):
    pipeline = Pipeline("findings", ["findings-rules", learned("findings"), learned("mspert")])
    record = pipeline.analyze("There is a blob in the spleen.")
    assert [finding.trigger.text for finding in record.findings] == ["blob"]
    assert record.models["findings"].count(" + ") == 2


class Fixed:
    name = "fixed"

    def __init__(self, fields):
        self.fields = fields

    def annotate(self, documents):
        return [self.fields for _ in documents]


def vote(task, *answers):
    ensemble = Ensemble(task, [Fixed({task: answer}) for answer in answers])
    return ensemble.annotate([Document(Report("1", "Text."))])[0][task]


def test_findings_and_their_places_need_half_of_the_votes():
    liver, lung = Anatomy(9, 14, "Hepato-Biliary", "Liver"), Anatomy(20, 24, "Respiratory", "Lung")
    agreed = Finding("Lesion", "present", Span(0, 4), [liver])
    odd = [Finding("Indication", "absent", Span(0, 6), [liver, lung]), Finding("Lesion", "present", Span(30, 34))]
    assert vote("findings", odd, [agreed], [agreed]) == [agreed]


def test_the_commonest_station_wins_and_a_tie_goes_to_the_first():
    celiac, splenic = [Node(0, 4, "Celiac")], [Node(0, 4, "Splenic")]
    assert vote("nodes", celiac, splenic, splenic) == splenic
    assert vote("nodes", celiac, splenic) == celiac


def test_labels_and_drafts_go_by_agreement():
    assert vote("labels", {"Edema": "absent", "Fracture": "present"}, *[{"Edema": "present"}] * 2) == {
        "Edema": "present"
    }
    assert (
        vote("impression", *map(Impression, ["Normal.", "Small effusion.", "Small left effusion."])).text
        == "Small effusion."
    )
