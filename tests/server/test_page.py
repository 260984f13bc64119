"""The page, in headless Chromium."""

import csv
import re
from pathlib import Path
from unittest.mock import patch

import pytest
from playwright.sync_api import expect
from running import hilum, write_lines
from serving import gold, listening, opened, review, search, serving
from tiny import write_records
from tiny_xray import SIZE, make_dino, studies

from hilum import Pipeline, Report
from hilum.io.gold import load_gold
from hilum.io.write import html, write
from hilum.records import Failure
from hilum.server.disagreement import Disagreement

EXAMPLES = Path(__file__).parents[2] / "examples"
TOKEN = "a-token-of-some-length"
MARKUP = (
    "</script><script>alert(1)</script><!-- <script> <img src=x onerror=alert(2)> &amp; ${alert(3)} {{7*7}}\r\n"
    "FINDINGS: <b>No</b> effusion. A <a href='javascript:alert(4)'>lung</a> mass. <style>*{display:none}</style>"
)
OWN = [
    {
        "id": "emoji",
        "text": "🫁👩‍⚕️ note\r\n\r\nFINDINGS:\r\n𝒳 No edema.\r\nA dark blob of 14 mm in the liver. A rib fracture.",
    },
    {"id": "<img src=x onerror=alert(5)>", "text": MARKUP, "<i>name</i>": "<svg onload=alert(6)>"},
    {"id": "shared", "text": "A lung nodule. No pneumothorax."},
    {"id": "empty", "text": ""},
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return EXAMPLES, write_lines(tmp_path_factory.mktemp("input") / "own.jsonl", OWN)


@pytest.fixture(scope="module")
def service(inputs, tmp_path_factory):
    with serving(*inputs, cwd=tmp_path_factory.mktemp("service")) as service:
        yield service


@pytest.fixture(scope="module")
def saved(inputs, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "report.html"
    assert hilum("analyze", *inputs, "-o", path).status == 1
    return path.as_uri()


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def open_report(page, id):
    page.locator(".entry", has=page.locator(".id", has_text=id)).click()
    expect(page.locator("h1")).to_contain_text(id)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def downloaded(page, button, folder):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=button, exact=True).click()
    waiting.value.save_as(path := folder / waiting.value.suggested_filename)
    return path


def drag_over(page, words):
    """Select words of the report with the mouse."""
    left, right, middle = page.evaluate(
        """words => {
          const node = [...document.querySelectorAll(".text span")].find(s => s.textContent.includes(words)).firstChild;
          const range = new Range(), start = node.data.indexOf(words);
          range.setStart(node, start), range.setEnd(node, start + words.length);
          const box = range.getBoundingClientRect();
          return [box.left + 1, box.right - 1, box.top + box.height / 2];
        }""",
        words,
    )
    page.mouse.move(left, middle)
    page.mouse.down()
    page.mouse.move(right, middle)
    page.mouse.up()


def test_paste_keep_and_open_a_file_behind_a_token(new_page, inputs, tmp_path):
    with serving(token=TOKEN, cwd=tmp_path) as service:
        page = new_page(service.base_url)
        page.get_by_label("Token", exact=True).fill(TOKEN)
        press(page, "Enter")
        text = "FINDINGS: Possible pneumonia. No effusion. A 12 mm left para-aortic node.\nIMPRESSION: Right node."
        page.get_by_label("Report", exact=True).fill(text)
        press(page, "Control+Enter")
        expect(page.locator(".text [data-assertion=possible]")).to_have_text(["pneumonia"])
        expect(card(page, "Lymph nodes").locator(".station")).to_have_text(["Retroperitoneal", "Para-aortic"])
        expect(card(page, "Drafted impression").locator(".item").first).to_contain_text("own impression")
        page.locator(".text [data-assertion=absent]").click()
        expect(page.locator(".text .cue.shown")).to_have_text(["No"])
        assert not list(tmp_path.iterdir())
        page.get_by_role("button", name="Keep and review").click()
        expect(page.locator("h1")).to_have_text("pasted-1")

        page.get_by_role("link", name="Corpus").click()
        page.get_by_role("button", name="Open a file").click()
        page.get_by_label("A file of reports").set_input_files(inputs[1])
        page.get_by_role("button", name="Open", exact=True).click()
        expect(page.locator("h1")).to_have_text("5 reports")


def test_filter_reload_and_export_the_cohort(new_page, service, tmp_path):
    page = new_page(service.base_url)
    card(page, "Lymph nodes by station").get_by_role("button", name="Retroperitoneal").click()
    expect(page.locator("h1")).to_have_text("2 of 16 reports")
    page.get_by_label("short axis over").fill("12")
    expect(page.locator(".entry .id")).to_have_text(["examples/07-ct-abdomen-staging"])
    page.reload()
    expect(page.locator("h1")).to_have_text("1 of 16 reports")
    page.get_by_role("button", name="Export cohort").click()
    with downloaded(page, "Export", tmp_path).open(newline="", encoding="utf-8") as file:
        assert [row["id"] for row in csv.DictReader(file)] == ["examples/07-ct-abdomen-staging"]


def test_correct_reload_and_export_gold(new_page, service, tmp_path):
    key = search(service, words="emoji")["reports"][0]["key"]
    found = service.get(f"/v1/reports/{key}").json()["record"]["findings"]
    review(service, key, findings=[finding for finding in found if finding["trigger"]["text"] != "blob"])
    page = new_page(service.base_url)
    open_report(page, "emoji")
    findings = card(page, "Findings").locator(".item")
    press(page, "j", "2")
    expect(card(page, "Labels").locator(".current")).to_contain_text("possibleEdema")
    findings.first.click()
    press(page, "d")
    expect(findings).to_have_text(["presentfractureBone or JointProblem"])
    press(page, "u")
    expect(findings).to_have_count(2)

    findings.first.click()
    press(page, *["ArrowRight"] * 4, "Shift+ArrowRight", "Shift+ArrowLeft", "f")
    expect(page.get_by_role("dialog")).to_contain_text("“blob”")
    press(page, "Enter")
    expect(findings.nth(1)).to_be_focused()
    drag_over(page, "liver")
    press(page, "t")
    page.get_by_label("Category").select_option("Hepato-Biliary/Liver")
    press(page, "Enter")
    expect(findings.nth(1)).to_contain_text("Liver")
    drag_over(page, " 14 mm ")
    press(page, "m", "a")
    expect(page.get_by_label("Accept findings")).to_have_text("Accepted")

    page.reload()
    expect(findings.nth(1)).to_contain_text("blobLiver · 14 mm")
    expect(card(page, "Labels")).to_contain_text("Not gold until accepted")
    page.get_by_role("link", name="Review").click()
    expect(card(page, "Gold")).to_contain_text("not yet accepted")
    [record] = [each for each in load_gold(downloaded(page, "Export all", tmp_path)) if each.id == "emoji"]
    blob = record.findings[1]
    assert (record.text, record.labels, record.nodes) == (OWN[0]["text"], None, None)
    assert [record.text[span.start : span.end] for span in (blob.trigger, *blob.anatomy, blob.size)] == [
        "blob",
        "liver",
        "14 mm",
    ]


def test_another_reviewers_change_is_shown_and_not_overwritten(new_page, service):
    page = new_page(service.base_url)
    open_report(page, "shared")
    key = search(service, words="shared")["reports"][0]["key"]
    review(service, key, labels={"Fracture": "present"})
    press(page, "j", "d", "Shift+A")
    page.get_by_role("dialog", name="Not saved").get_by_role("button").click()
    expect(card(page, "Labels").locator(".item")).to_have_text(["presentFracture"])
    assert service.get(f"/v1/reports/{key}").json()["review"]["answers"]["labels"] == {"Fracture": "present"}
    page.get_by_role("button", name="Revert").click()
    expect(card(page, "Labels").locator(".item b")).to_have_text(["Lung Lesion", "Pneumothorax"])


def test_the_queue_accepts_only_what_was_in_view_and_undo_goes_back(new_page, tmp_path):
    rows = [{"id": name, "text": "A lung nodule. No effusion. " * 12} for name in "ab"]
    with opened(tmp_path / "db", write_lines(tmp_path / "in.jsonl", rows)) as service, listening(service) as address:
        page = new_page(address, height=700)
        page.get_by_role("link", name="Review").click()
        page.get_by_role("button", name="Random sample").click()
        expect(page.locator(".queue")).to_be_visible()
        first = page.locator("h1").text_content()
        press(page, "Shift+A")
        expect(page.locator(".toast")).to_contain_text("not been in view")
        assert gold(service) == []
        press(page, "Shift+A")
        expect(page.locator("h1")).not_to_have_text(first)
        assert [record["id"] for record in gold(service)] == [first]
        page.get_by_role("link", name="Review").click()
        expect(page.locator(".estimate tr", has_text="All labels")).to_contain_text("100% 20–100%")
        page.go_back()
        expect(page.locator(".queue")).to_be_visible()
        press(page, "u")
        expect(page.locator("h1")).to_have_text(first)
        assert gold(service) == []


def test_one_who_reviews_only_the_sample_by_keyboard_can_train_and_test(new_page, tmp_path):
    rows = [{"id": name, "text": "The heart is not enlarged. A blob, and a blobby area. A cyst."} for name in "abc"]
    with opened(tmp_path / "db", write_lines(tmp_path / "in.jsonl", rows)) as service, listening(service) as address:
        page = new_page(address)
        page.get_by_role("link", name="Review").click()
        page.get_by_role("checkbox", name="Labels").uncheck()
        page.get_by_role("heading", name="Review").click()
        press(page, "r")
        expect(page.locator(".text [data-assertion]")).to_have_text(["enlarged", "cyst"])
        for letters in ("BLO", ""):
            press(page, "/")
            page.get_by_label("Their first letters").press_sequentially(letters)
            press(page, "Enter")
            expect(page.get_by_role("button", name="Finding", exact=True)).to_be_visible()
        press(page, "f")
        page.get_by_label("Anatomy, where no words name it").select_option("Hepato-Biliary/Liver")
        press(page, "Enter")
        expect(page.locator(".item.current")).to_contain_text("blobbyLiver")
        for done in range(3):
            expect(page.locator(".queue")).to_contain_text(f"{done} of 3 reviewed")
            press(page, "Shift+A")
        rest, sample = (load_gold(downloaded(page, f"Export to {use} on", tmp_path)) for use in ("train", "test"))
        assert [[len(record.findings) for record in part] for part in (rest, sample)] == [[2, 2], [3]]
        page.get_by_label("Hold out").fill("3")
        page.get_by_role("button", name="Export to train on").click()
        expect(page.locator(".toast")).to_contain_text("no reports, so no file")
        page.reload()
        expect(page.get_by_label("Hold out")).to_have_value("3")


def test_the_text_shows_the_marks_of_the_card_at_the_cursor(new_page, tmp_path):
    (tmp_path / "a.txt").write_text("The heart is not enlarged. A cyst.")
    hilum("analyze", tmp_path / "a.txt", "-o", tmp_path / "a.html")
    page = new_page((tmp_path / "a.html").as_uri())
    card(page, "Findings").locator(".item").first.click()
    expect(page.locator(".text [data-assertion]")).to_have_text(["enlarged", "cyst"])
    card(page, "Labels").locator(".item").last.click()
    expect(page.locator(".text [data-assertion]")).to_have_text(["heart", " ", "is not", " ", "enlarged"])


def test_a_disagreement_stands_beside_its_item_or_selects_its_words(new_page, tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [{"text": "A liver cyst. A blob."}])
    found = [
        Disagreement("findings", "anatomy child", "Urinary/Kidney", "Hepato-Biliary/Liver", "cyst", 8, 12),
        Disagreement("findings", "trigger", "Medical_Problem", None, "blob", 16, 20),
    ]
    with (
        patch("hilum.server.rows.disagreements", return_value=found),
        opened(tmp_path / "db", source, models="findings-rules") as service,
        listening(service) as address,
    ):
        page = new_page(address)
        open_report(page, "1")
        expect(card(page, "Findings").locator(".item .flag")).to_have_text(["Rules: Kidney"])
        expect(page.locator(".disagreements td")).to_have_text(["Problem", "nothing"])
        page.get_by_role("button", name="blob").click()
        press(page, "f")
        expect(page.get_by_role("dialog")).to_contain_text("“blob”")


def test_shares_are_of_the_analysed_reports_and_a_task_that_did_not_run_has_no_chart(new_page, tmp_path):
    rows = [{"text": text} for text in ("A pleural effusion.", "No effusion. A liver cyst.", "", "")]
    source = write_lines(tmp_path / "in.jsonl", rows)
    hilum("analyze", source, "--tasks", "labels,findings", "-o", tmp_path / "a.html")
    with opened(tmp_path / "db", source, tasks="labels,findings") as service, listening(service) as address:
        for page in map(new_page, (address, (tmp_path / "a.html").as_uri())):
            expect(card(page, "Labels")).to_contain_text("of the 2 analysed")
            expect(page.get_by_role("button", name="Pleural Effusion")).to_contain_text("50%")
            expect(page.locator(".charts h2 >> visible=true")).to_have_text(["Labels", "Findings by anatomy"])
            expect(page.get_by_role("button", name="Liver")).to_be_hidden()
            page.get_by_label("Parts of Hepato-Biliary").click()
            page.get_by_role("button", name="Liver").click()
            expect(page.locator(".entry .id")).to_have_text(["2"])


def test_a_superseded_report_is_set_aside_and_has_not_failed(new_page, tmp_path):
    old = Report("old", "A pleural effusion.", error=Failure("superseded", "A later version replaces it."))
    write(Pipeline().stream([old, Report("new", "No effusion.")]), tmp_path / "a.html")
    page = new_page((tmp_path / "a.html").as_uri())
    expect(page.locator(".states button")).to_have_text(["Set aside1"])
    expect(page.locator(".excerpt")).to_have_text(["Set aside. A later version replaces it.", "No effusion."])
    open_report(page, "old")
    expect(page.get_by_role("note")).to_have_text("Set aside. A later version replaces it.")


def test_an_xray_shows_with_its_heat_map_from_the_corpus_and_by_upload(new_page, tmp_path):
    pytest.importorskip("timm")
    records = studies(tmp_path, 24)
    data, model = write_records(tmp_path / "gold.jsonl", records), tmp_path / "model"
    settings = "fast=false", f"model.size={SIZE}", "model.layers=[1, 2]", "model.penalty=0.5", "model.sharing=0"
    settings += ("model.calibrate=false",)  # Or the probabilities are so sure that no word moves them.
    options = "--checkpoint", make_dino(tmp_path / "dino"), "--threads", 1, *(f"--set={text}" for text in settings)
    assert hilum("train", "xray", "--train", data, "--dev", data, *options, "-o", model).status == 0
    rows = [{"id": "unreported heart", "text": "FINDINGS: The lungs are clear.", "image": records[1].image}]
    corpus = write_lines(tmp_path / "in.jsonl", rows)
    with opened(tmp_path / "db", corpus, models=model) as service, listening(service) as address:
        [record] = service.post("/v1/analyze", json={"reports": [{"text": "No edema."}]}).json()["results"]
        assert not record.keys() & {"xray", "error"}
        page = new_page(address)
        page.get_by_role("link", name="Review").click()
        page.get_by_role("button", name="Disagreements first").click()
        expect(page.locator(".disagreements")).to_contain_text("Cardiomegalynothingflagged")
        expect(page.get_by_role("button", name="Heat map of Cardiomegaly")).to_be_visible()
        small = page.get_by_alt_text("The X-ray").bounding_box()
        assert page.locator(".heat").bounding_box() == small
        press(page, "x")
        expect(page.locator(".xray:fullscreen")).to_be_visible()
        assert page.locator(".heat").bounding_box() == page.get_by_alt_text("The X-ray").bounding_box() != small
        press(page, "h", "x")
        expect(page.locator(":is(.heat, .xray:fullscreen) >> visible=true")).to_have_count(0)
        page.get_by_role("link", name="Corpus").click()
        card(page, "By the X-ray model").get_by_role("button", name="Cardiomegaly").click()
        expect(page.locator(".criterion")).to_contain_text("Cardiomegaly by the X-ray model")
        expect(page.locator(".entry")).to_have_count(1)

        page.get_by_role("link", name="Paste").click()
        page.get_by_label("Report", exact=True).fill("🫁\nINDICATION: Check tube placement.")
        page.get_by_label("Chest X-ray").set_input_files(records[2].image)
        page.get_by_role("button", name="Analyse").click()
        expect(page.locator(".called", has_text="Pleural Effusion")).to_be_visible()
        card(page, "X-ray").get_by_role("button", name="Support Devices").first.click()
        expect(page.locator(".caption")).to_contain_text(re.compile("indication:(Check|tube|placement) ↑"))


@pytest.mark.parametrize("kind", ["served", "saved"])
def test_markup_stays_text_and_a_failure_shows(new_page, service, saved, kind):
    page = new_page(saved if kind == "saved" else service.base_url)
    expect(page.locator(".entry", has_text="empty")).to_contain_text("Failed. The report has no text.")
    assert page.locator("main :is(img, script, svg, style, i)").count() == 0
    open_report(page, OWN[1]["id"])
    assert page.locator(".text").text_content() == MARKUP
    expect(page.locator("details")).to_contain_text("<i>name</i><svg onload=alert(6)>")
    expect(page.locator(".text [data-assertion=present]").last).to_have_text("mass")
    assert page.locator("main :is(img, script, svg, style, i, a)").count() == 0
    press(page, "n")
    expect(page.locator("h1")).to_have_text("shared")
    press(page, "n")
    expect(page.get_by_role("alert")).to_contain_text("Analysis failed")
    assert page.get_by_role("button", name="Undo").count() == (kind == "served")


def test_the_saved_page_counts_and_filters_as_the_service_does(new_page, service, saved):
    def walk(page):
        page.get_by_label("Search").fill("no pleural eff")
        expect(page.locator("h1")).to_contain_text(" of ")
        page.get_by_role("button", name="Present or possible").click()
        expect(page.get_by_role("button", name="Present or possible")).to_have_attribute("aria-pressed", "true")
        before = page.locator(".charts").text_content()
        page.get_by_role("button", name="Any finding").click()
        page.get_by_label("type", exact=True).select_option("Lesion")
        page.get_by_label("side").select_option("right")
        page.get_by_label("larger than").fill("10")
        expect(page.locator("h1")).to_have_text("1 of 16 reports")
        return before, page.locator(".charts").text_content(), page.locator(".list").text_content()

    assert walk(new_page(saved)) == walk(new_page(service.base_url))


def test_one_saved_report_opens_at_once_and_too_many_are_refused(new_page, tmp_path, monkeypatch):
    hilum("analyze", EXAMPLES / "08-ct-head.txt", "-o", tmp_path / "one.html")
    expect(new_page((tmp_path / "one.html").as_uri()).locator("h1")).to_have_text("08-ct-head")
    monkeypatch.setattr(html, "MAX_REPORTS", 11)
    result = hilum("analyze", EXAMPLES, "-o", tmp_path / "all.html")
    assert (result.status, "hilum serve" in result.err) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["one.html"]


def test_the_api_is_documented_without_the_internet(new_page, service):
    page = new_page(service.base_url)
    page.get_by_role("link", name="API").click()
    page.locator(".card", has_text="POST /v1/analyze").first.get_by_role("link", name="AnalyzeRequest").click()
    expect(page.locator(".card:target")).to_contain_text("list of SentReport, required")
