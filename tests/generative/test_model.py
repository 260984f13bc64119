import msgspec
import pytest
from tiny import finding_gold, write_records

from hilum import HilumError, Pipeline
from hilum.catalog import load_model
from hilum.nn.seq2seq import Generation
from hilum.records import Report
from hilum.tasks.findings.generative.model import GenerativeFindings, Options, reconfigure
from hilum.tasks.findings.generative.retrieval import SentenceIndex
from hilum.text.document import Document
from hilum.training.recipes import load_recipe, packaged_recipes

PIPELINES = ["blocks", "one-step", "two-step", "three-step"]
POOL = [
    "Biapical pulmonary fibrosis is seen.",
    "Biapical fibrosis is here again.",
    "A cyst lies in the liver dome.",
    "There is a mass in the liver.",
]


def documents(*texts):
    return [Document(Report(str(number), text)) for number, text in enumerate(texts)]


def events(findings):
    return [(f.type, f.assertion, f.trigger, list(f.anatomy)) for f in findings]


def scripted(t5, answer, **options):
    """A model whose T5 gives `answer(prompt)`, and the list of the prompts that it was asked."""
    model, asked = GenerativeFindings(Options(t5, **options), {}), []

    def generate(prompts, limits):
        asked.extend(prompts)
        texts = map(answer, prompts)
        return [Generation(text.removesuffix("…"), not text.endswith("…"), 10, 1) for text in texts]

    model.t5.generate = generate
    return model, asked


@pytest.fixture
def pool(tmp_path):
    return write_records(tmp_path / "pool.jsonl", [Report(str(number), text) for number, text in enumerate(POOL)])


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_trained_model_finds_the_gold_by_every_pipeline(trained, pipeline, tmp_path):
    reconfigure(trained, tmp_path, pipeline=pipeline)
    gold = finding_gold()
    records = list(Pipeline("findings", [tmp_path]).stream(record.text for record in gold))
    assert [events(record.findings) for record in records] == [events(record.findings) for record in gold]
    assert not any(record.warnings for record in records)


@pytest.mark.parametrize("name", [name for name in packaged_recipes() if name.startswith("t5-")])
def test_each_of_the_papers_recipes_learns_and_reads_its_own_targets(t5, name):
    options = load_recipe(name).model
    assert "ClinicalT5" in options.pop("checkpoint")
    targets = {}
    model, asked = scripted(t5, lambda prompt: targets[tuple(model.t5.encode(prompt))], **options)
    gold = [record for record in finding_gold() if "blob" not in record.text]
    read = documents(*(record.text for record in gold))
    examples = [e for document, record in zip(read, gold, strict=True) for e in model.examples(document, record)]
    targets |= {tuple(pair.source): model.t5.tokenizer.decode(pair.target) for [pair] in examples}
    model(examples[:2]).backward()
    assert all(weight.grad is not None for weight in model.parameters())
    assert [events(fields["findings"]) for fields in model.annotate(read)] == [events(r.findings) for r in gold]
    assert all("structured knowledge:" in prompt for prompt in asked)


def test_the_rules_fill_the_record_and_no_measurement_passes_through_the_tokenizer(t5):
    model, _ = scripted(t5, lambda _: "Find nodule Type nodule = mass Site left lung Class left lung = lung")
    [fields] = model.annotate(documents("Possible new <5 mm nodule in the LEFT LUNG."))
    [finding] = fields["findings"]
    assert (finding.assertion, finding.trend, finding.side) == ("possible", "new", "left")
    assert (finding.size.text, list(finding.size.mm), finding.anatomy[0].text) == ("<5 mm", [5], "LEFT LUNG")


@pytest.mark.parametrize(
    ("answer", "warning", "triggers"),
    [
        ("gibberish", "could not be parsed: 1", 0),
        ("", "could not be parsed: 1", 0),
        ("Class liver = liver", "could not be parsed: 1", 0),
        ("Find fracture Type fracture = problem", "not in their sentence: 1", 0),
        ("Type mass = mass Class spleen = spleen Class skull = bone", "not in their sentence: 2", 1),
        ("Find mass Type mass = banana", "without a valid label: 1", 0),
        ("Type mass = mass Class liver = banana", "without a valid label: 1", 1),
        ("Find mass, liver Type mass = mass Site liver", "without a valid label: 2", 1),
        ("Type mass = mass Class liver = li…", "length limit: 1", 1),
    ],
)
def test_bad_output_is_counted_on_the_record(t5, answer, warning, triggers):
    model, _ = scripted(t5, lambda _: answer)
    [document] = documents("FINDINGS: A mass in the liver.")
    [fields] = model.annotate([document])
    [said] = document.warnings
    assert warning in said and said.endswith("character 10.") and "liver" not in said
    assert [list(finding.anatomy) for finding in fields["findings"]] == [[]] * triggers


def test_a_repeated_sentence_is_decoded_once_and_answered_everywhere(trained, monkeypatch):
    model, asked = load_model(str(trained)), []
    generate = model.t5.generate
    monkeypatch.setattr(
        model.t5, "generate", lambda prompts, limits: asked.extend(prompts) or generate(prompts, limits)
    )
    for _ in range(2):
        answers = model.annotate(documents("No pleural effusion. No pleural effusion.", "NO PLEURAL EFFUSION."))
        assert [[f.trigger.start for f in fields["findings"]] for fields in answers] == [[11, 32], [11]]
    assert len(asked) == 1


def test_a_very_long_sentence_is_read_in_windows_that_answer_once(t5):
    model, asked = scripted(t5, lambda prompt: "Type cyst = mass" if "cyst" in prompt else "Find none")
    text = "The " + "normal " * 70 + "cyst " + "normal " * 100
    [fields] = model.annotate(documents(text))
    assert sum("cyst" in prompt for prompt in asked) > 1
    assert [finding.trigger.start for finding in fields["findings"]] == [text.index("cyst")]


@pytest.mark.parametrize(("pipeline", "passes"), [("blocks", 1), ("one-step", 1), ("two-step", 2), ("three-step", 4)])
def test_passes_and_tokens_are_counted(t5, pipeline, passes):
    trigger, sites = "Type cyst = mass", "Class liver = liver, spleen = spleen"
    model, _ = scripted(
        t5,
        lambda p: trigger if p.endswith("List") else f"{trigger} {sites}" if "All" in p else sites,
        pipeline=pipeline,
    )
    [[(_, found)]] = model.extract(documents("A cyst of liver and spleen."))
    assert (found.passes, found.tokens) == (passes, 11 * passes)


@pytest.mark.parametrize(
    ("contexts", "before", "after"),
    [
        ((), "", ""),
        (("adjacent",), "lungs: clear. ", " the end."),
        (("header",), "ct chest lungs: ", ""),
        (("retrieval",), "", " biapical pulmonary fibrosis is seen."),
    ],
)
def test_the_second_pass_sees_context_and_changes_only_the_category(t5, pool, contexts, before, after):
    def answer(prompt):
        first = "Type fibrosis = problem Class biapical = bone" if "fibrosis" in prompt else "Find none"
        return first if prompt.endswith("All") else "Class clear = lung"

    source = str(pool) if "retrieval" in contexts else ""
    model, asked = scripted(t5, answer, second_pass=True, contexts=contexts, pool=source)
    [document] = documents("EXAM: CT chest\nFINDINGS:\nLungs: Clear. There is biapical fibrosis. The end.")
    [fields] = model.annotate([document])
    assert asked[-1] == f"{before}there is biapical fibrosis Class biapical{after}"
    assert [(place.text, place.child) for place in fields["findings"][0].anatomy] == [("biapical", "Lung")]


def test_training_never_sees_context(t5, pool):
    gold = finding_gold()[0]
    plain, other = (Options(t5), Options(t5, contexts=("header", "retrieval"), pool=str(pool)))
    seen = [list(GenerativeFindings(o, {}).examples(documents(gold.text)[0], gold)) for o in (plain, other)]
    assert seen[0] == seen[1]


def test_retrieval_filters_by_anatomy_and_never_gives_the_sentence_itself(pool):
    filtered, whole = SentenceIndex(str(pool), True), SentenceIndex(str(pool), False)
    assert whole.nearest("Biapical fibrosis again") == "Biapical fibrosis is here again."
    assert filtered.nearest("Biapical fibrosis again") == "Biapical pulmonary fibrosis is seen."
    assert filtered.nearest("there is a MASS in the liver!") == "A cyst lies in the liver dome."
    assert filtered.nearest("Unheard of") == filtered.nearest("?") == ""


def test_the_index_and_the_normaliser_are_saved_with_the_model(trained, pool, tmp_path):
    reconfigure(trained, tmp_path / "model", contexts=["retrieval"], pool=pool, normaliser=trained)
    pool.unlink()
    for fast in (True, False):
        model = load_model(str(tmp_path / "model"), fast)
        assert model.index.nearest("liver dome") == "A cyst lies in the liver dome."
        assert (model.normaliser.fast is not None) == fast
        [[(_, found)]] = model.extract(documents("There is a mass in the liver."))
        assert found.passes == 2 and len(found.events[0].sites) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"prompts": "paper"}, "cannot change 'prompts'"),
        ({"pipeline": "four-step"}, "has not learned"),
        ({"contexts": ["retrieval"]}, "go together"),
        ({"contexts": ["nearby"]}, "nearby"),
        ({"contexts": ["retrieval"], "pool": "no-such-pool.jsonl"}, "no-such-pool"),
    ],
)
def test_faulty_settings_are_named(trained, tmp_path, settings, cause):
    with pytest.raises(HilumError, match=cause):
        reconfigure(trained, tmp_path / "model", **settings)


def test_reconfiguring_replaces_nothing(trained):
    with pytest.raises(HilumError, match="new or empty"):
        reconfigure(trained, trained, second_pass=True)


def test_recipes_that_cannot_work_are_refused():
    with pytest.raises(HilumError, match="same words"):
        load_recipe("t5-blocks", ["model.also_learn=['one-step']"])
    with pytest.raises(HilumError, match="needs a normaliser"):
        load_recipe("t5-one-step", ["model.contexts=['header']"])


def test_gold_that_cannot_be_learned_is_warned_of(t5):
    gold = finding_gold()[0]
    [finding] = gold.findings
    wrong = msgspec.structs.replace(finding, anatomy=[msgspec.structs.replace(finding.anatomy[0], child="Lung")])
    [document] = documents(gold.text)
    assert list(GenerativeFindings(Options(t5), {}).examples(document, msgspec.structs.replace(gold, findings=[wrong])))
    assert "no valid category" in document.warnings[0]
