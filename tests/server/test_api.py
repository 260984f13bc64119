"""The API and its guards, through a real server."""

import io
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from running import hilum, many_reports, wait_until, write_lines
from serving import opened, serving

from hilum.server import guard
from hilum.server.workspace import Workspace

SECRET = "zebulonquartz"
TOKEN = "a-token-of-some-length"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    with serving(cwd=folder) as service:
        yield service
        log = service.stop()
    assert SECRET not in log
    assert len(log.splitlines()) == 1
    assert not list(folder.iterdir()), "A service that was only asked to analyse has stored something."


def analyze(service, *reports, **more):
    return service.post("/v1/analyze", json={"reports": reports, **more})


def png():
    file = io.BytesIO()
    Image.linear_gradient("L").save(file, "PNG")
    return file.getvalue()


def test_the_records_are_those_of_the_command(service, tmp_path):
    reports = [
        {
            "id": "a",
            "text": "🙂 FINDINGS:\r\nA 12 mm left hilar node.\u2028No effusion.",
            "patient_id": "p",
            "site": "x",
        },
        {"id": "b", "text": " ", "patient_id": "p", "site": "y"},
    ]
    expected = hilum("analyze", write_lines(tmp_path / "in.jsonl", reports)).records
    assert analyze(service, *reports).json() == {"results": expected}
    assert expected[1]["error"]["code"] == "empty"


def test_ids_default_to_positions_and_tasks_narrow(service):
    results = analyze(service, {"text": "No edema."}, {"id": 7, "text": "Edema."}, tasks=["labels"]).json()["results"]
    assert [(r["id"], r["labels"]["Edema"], list(r["models"])) for r in results] == [
        ("1", "absent", ["labels"]),
        ("7", "present", ["labels"]),
    ]
    assert analyze(service).json() == {"results": []}


def test_concurrent_requests_each_get_their_own_answers(service):
    def sizes(client):
        reports = [{"text": f"A {client * 61 + n + 1} mm lung nodule."} for n in range(client * 4 + 1)]
        return [record["findings"][0]["size"]["mm"][0] for record in analyze(service, *reports).json()["results"]]

    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(sizes, range(16))) == [[c * 61 + n + 1 for n in range(c * 4 + 1)] for c in range(16)]


@pytest.mark.parametrize(
    ("body", "place"),
    [
        (b"", []),
        (b'{"reports": [{"text": "zebulonquartz', []),
        (b'{"reports": [{"text": "\xff"}]}', []),
        (b'{"reports": [{"text": "\\ud800"}]}', []),
        (b'{"reports": [{"text": "", "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}]}", []),
        (b"{}", ["reports"]),
        (b'{"reports": "zebulonquartz"}', ["reports"]),
        (b'{"reports": [{"text": "a"}, {"id": "zebulonquartz"}]}', ["reports", 1, "text"]),
        (b'{"reports": [{"text": ["zebulonquartz"]}]}', ["reports", 0, "text"]),
        (b'{"reports": [{"text": "a", "image": "x.png"}]}', ["reports", 0, "image"]),
        (b'{"reports": [], "tasks": ["xray"]}', ["tasks"]),
    ],
    ids=range(11),
)
def test_a_malformed_body_gets_422_with_the_field_and_no_echo(service, body, place):
    answer = service.post("/v1/analyze", content=body)
    assert (answer.status_code, answer.json()["detail"][0]["loc"]) == (422, ["body", *place])
    assert SECRET not in answer.text


def test_too_much_gets_413(service):
    body = b" " * (guard.MAX_BODY_BYTES + 1)
    assert service.post("/v1/analyze", content=body).status_code == 413
    assert service.post("/v1/analyze", content=iter([body[:9], body[9:]])).status_code == 413
    assert analyze(service, *[{"text": ""}] * 10_001).status_code == 413


def test_too_large_an_upload_gets_413_even_without_a_length(tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", 100)
    with opened(tmp_path / "db") as client:
        request = client.build_request("POST", "/v1/analyze/image", files={"image": png()})
        headers = {"Content-Type": request.headers["Content-Type"]}
        assert client.post("/v1/analyze/image", content=iter([request.read()]), headers=headers).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(service, headers, status):
    assert service.get("/v1/corpus", headers=headers).status_code == status


def test_another_address_needs_a_token():
    result = hilum("serve", "--host", "0.0.0.0")
    assert (result.status, "needs a token" in result.err) == (2, True)
    assert hilum("serve", "--token", "short").status == 2


def test_a_token_guards_every_route_with_data(tmp_path):
    with opened(tmp_path / "db", token=TOKEN) as client:
        paths = client.get("/openapi.json").json()["paths"]
        assert paths.pop("/health")
        for path, methods in paths.items():
            for method in methods:
                assert client.request(method, path).status_code == 401
                assert client.request(method, path, headers={"Authorization": "Bearer x"}).status_code == 401
        headers = {"Authorization": f"Bearer {TOKEN}", "Host": "hilum.example"}
        assert client.get("/v1/corpus", headers=headers).status_code == 200


def test_a_taken_port_is_named(service):
    result = hilum("serve", "--port", service.base_url.port)
    assert (result.status, "--port" in result.err) == (2, True)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 0)])
def test_a_signal_ends_the_service_without_waiting_for_its_batch(tmp_path, number, status):
    source = write_lines(tmp_path / "in.jsonl", many_reports(3, stalls=1))
    with serving(source, wait=False, cwd=tmp_path, faults=tmp_path / "faults") as service:
        wait_until((tmp_path / "faults" / "stalled").exists)
        assert service.get("/health").json()["corpus"] == "analysing"
        service.process.send_signal(number)
        assert (service.process.communicate(timeout=60), service.process.returncode) == (("", ""), status)


def test_an_image_without_a_model_is_not_passed_over_in_silence(service):
    answer = service.post("/v1/analyze/image", data={"text": "No edema."}, files={"image": ("chest.png", png())})
    [record] = answer.json()["results"]
    assert (record["image"], record["labels"]["Edema"]) == ("chest.png", "absent")
    assert "without an X-ray model" in record["warnings"][0]
    assert service.post("/v1/analyze/image/explain", files={"image": png()}).json()["url"].startswith("data:image/jpeg")


def test_an_image_must_be_an_upload(service, tmp_path):
    (tmp_path / "chest.png").write_bytes(png())
    named = service.post("/v1/analyze/image/explain", data={"image": str(tmp_path / "chest.png"), "text": SECRET})
    assert (named.status_code, named.json()["detail"][0]["loc"]) == (422, ["body", "image"])
    assert SECRET not in named.text
    broken = service.post("/v1/analyze/image/explain", files={"image": ("chest.png", b"not an image")})
    assert broken.status_code == 422
    assert broken.json()["detail"][0]["msg"].startswith("The image chest.png cannot be read")


def test_a_bug_tells_its_type_and_no_text(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Workspace, "overview", lambda self: int(SECRET))
    with opened(tmp_path / "db") as client:
        answer = client.get("/v1/corpus")
    log = "".join(capsys.readouterr())
    assert (answer.status_code, "ValueError" in log) == (500, True)
    assert SECRET not in answer.text + log


def test_the_openapi_document_is_whole(service):
    document = service.get("/openapi.json").json()
    names = {part.split('"')[0] for part in json.dumps(document).split("#/components/schemas/")[1:]}
    assert {"AnalyzeRequest", "Analysis", "Review"} <= names <= document["components"]["schemas"].keys()
