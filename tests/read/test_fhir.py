import base64
import json

import pytest
from carriers import diagnostic_report

from hilum.io.read import read


def form(text, media_type="text/plain", encoding="utf-8"):
    return {"contentType": media_type, "data": base64.b64encode(text.encode(encoding)).decode()}


def resource(**elements):
    return {"resourceType": "DiagnosticReport", "id": "r1", "status": "final", **elements}


def bundle(*resources):
    return {"entry": [{"resource": resource} for resource in resources], "resourceType": "Bundle"}


PDF = form("%PDF-1.4", "application/pdf")
HTML = form("<h1>FINDINGS</h1><p>Nodule &lt;5 mm.<br>No\n  edema.</p><style>p {}</style>", "text/html")
OBSERVATION = {"resourceType": "Observation", "id": "o1", "code": {"text": "Findings"}, "valueString": "Clear."}


@pytest.mark.parametrize(
    "elements, text",
    [
        ({"presentedForm": [PDF, HTML, form("Clear.")], "conclusion": "Normal."}, "Clear."),
        ({"presentedForm": [PDF, HTML]}, "FINDINGS\nNodule <5 mm.\nNo edema."),
        ({"presentedForm": [form("1½ cm", "text/plain; charset=ISO-8859-1", "latin-1")]}, "1½ cm"),
        ({"presentedForm": [{"contentType": "text/plain", "data": "Lungs are clear"}]}, "Lungs are clear"),
        ({"presentedForm": [{"contentType": "text/plain", "data": "Cardiomegaly"}]}, "Cardiomegaly"),
        ({"presentedForm": [{"contentType": "text/plain", "data": "Q2xl*YXIu"}]}, "<malformed>"),
        ({"presentedForm": [{"contentType": "text/plain", "url": "Binary/elsewhere"}]}, "<no_text>"),
        ({"presentedForm": [PDF]}, "<no_text>"),
        ({"presentedForm": "Clear."}, "<malformed>"),
        ({"conclusion": "Normal."}, "Normal."),
        ({"conclusion": "Normal.", "text": {"div": "<div><p>Clear.</p><p>Normal.</p></div>"}}, "Clear.\nNormal."),
        ({"text": {"status": "generated", "div": "<div>Chest film, final</div>"}}, "<no_text>"),
        ({"contained": [OBSERVATION], "result": [{"reference": "#o1"}]}, "Clear."),
        ({"conclusion": "Normal.", "status": "entered-in-error"}, "<withdrawn>"),
    ],
)
def test_the_text_of_a_resource(elements, text, outcomes):
    assert outcomes("a.json", json.dumps(resource(**elements), indent=1)) == [("r1", text)]


def test_fields(reports):
    (report,) = reports("a.json", json.dumps(diagnostic_report("r1", "Clear.")))
    assert (report.patient_id, report.date) == ("P1", "2024-01-31")
    assert report.metadata == {"status": "final", "exam": "XR chest"}


def test_a_conclusion_beside_an_unread_attachment_is_pointed_out(reports):
    (report,) = reports("a.json", json.dumps(resource(presentedForm=[PDF], conclusion="Normal.")))
    assert report.text == "Normal." and "not read" in report.warnings[0]


@pytest.mark.parametrize("name", ["a.json", "a.ndjson"])
def test_references_within_a_bundle_are_followed(name, outcomes):
    content = bundle(
        {"resourceType": "Patient", "id": "p1"},
        {"resourceType": "Binary", "id": "b1", **form("Edema.")},
        resource(result=[{"reference": "Observation/o1"}], conclusion="Normal."),
        resource(id="r2", presentedForm=[{"url": "Binary/b1"}]),
        OBSERVATION,
    )
    assert outcomes(name, json.dumps(content)) == [("r1", "FINDINGS: Clear.\nIMPRESSION: Normal."), ("r2", "Edema.")]


def lines(*resources):
    return "".join(json.dumps(resource) + "\n" for resource in resources)


def test_references_are_followed_across_the_files_of_a_bulk_export(saved, caplog):
    linked = resource(id="r2", presentedForm=[{"url": "https://server/Binary/b1/_history/2"}])
    saved("export/Binary.ndjson", lines({"resourceType": "Binary", "id": "b1", **form("Edema.")}))
    saved("export/DiagnosticReport.ndjson", lines(resource(result=[{"reference": "Observation/o1"}]), linked))
    saved("export/Observation.ndjson", lines(*({**OBSERVATION, "id": f"x{n}"} for n in range(3000)), OBSERVATION))
    folder = saved("export/Patient.ndjson", lines({"resourceType": "Patient", "id": "p1"})).parent
    assert [(report.id, report.text) for report in read(folder)] == [("r1", "Clear."), ("r2", "Edema.")]
    assert "3 FHIR file(s) hold no DiagnosticReport" in caplog.text


def test_bundles_that_use_the_same_ids_keep_their_own_text(outcomes):
    report = resource(result=[{"reference": "Observation/o1"}])
    content = lines(bundle(report, OBSERVATION), bundle(report, OBSERVATION | {"valueString": "Edema."}))
    assert outcomes("a.ndjson", content) == [("r1", "Clear."), ("r1", "Edema.")]


@pytest.mark.parametrize(
    "elsewhere",
    [
        [bundle(OBSERVATION)],
        [OBSERVATION | {"subject": {"reference": "Patient/p2"}}],
        [OBSERVATION, OBSERVATION | {"valueString": "Edema."}],
    ],
)
def test_an_observation_that_may_be_of_another_report_is_not_used(elsewhere, saved):
    report = resource(result=[{"reference": "Observation/o1"}], subject={"reference": "Patient/p1"})
    (found,) = read(saved("a.ndjson", lines(report)), saved("b.ndjson", lines(*elsewhere)))
    assert (found.id, found.error.code) == ("r1", "no_text")


@pytest.mark.parametrize("other, outcome", [("Patient/p2", "<no_text>"), ("urn:uuid:5c2f", "Clear.")])
def test_another_patients_observation_in_the_same_file_is_not_used(other, outcome, outcomes):
    report = resource(result=[{"reference": "Observation/o1"}], subject={"reference": "Patient/p1"})
    content = lines(bundle(report), bundle(OBSERVATION | {"subject": {"reference": other}}))
    assert outcomes("a.ndjson", content) == [("r1", outcome)]


def test_full_urls_tell_apart_two_servers_that_use_one_id(outcomes):
    texts = {"https://a/Observation/o1": "Clear.", "https://b/Observation/o1": "Edema."}
    content = bundle(*(resource(result=[{"reference": url}]) for url in texts))
    content["entry"] += [{"fullUrl": url, "resource": OBSERVATION | {"valueString": texts[url]}} for url in texts]
    assert outcomes("a.json", json.dumps(content)) == [("r1", "Clear."), ("r1", "Edema.")]


@pytest.mark.parametrize("content", [bundle(OBSERVATION), bundle(), {"resourceType": "Bundle", "total": 0}])
def test_a_file_without_reports_says_so(content, reports):
    (report,) = reports("a.json", json.dumps(content))
    assert report.error.code in ("no_text", "empty")


def test_a_broken_line_fails_alone(outcomes):
    lines = '{"resourceType": "Diag\n' + json.dumps(resource(conclusion="Normal."))
    assert outcomes("a.ndjson", lines) == [("a:1", "<malformed>"), ("r1", "Normal.")]


@pytest.mark.parametrize(
    "second, text",
    [
        (form("Pneumothorax.") | {"title": "Addendum"}, "Lungs clear.\nADDENDUM: Pneumothorax."),
        (form("Lungs\r\nclear."), "Lungs clear."),
        (form("Poumons clairs.") | {"language": "fr"}, "Lungs clear."),
    ],
)
def test_forms_of_one_type_are_parts_unless_they_say_the_same(second, text, outcomes):
    assert outcomes("a.json", json.dumps(resource(presentedForm=[form("Lungs clear."), second]))) == [("r1", text)]
