import base64

import pytest
from carriers import hl7_message

from hilum.io.read import read

HEADER = "MSH|^~\\&|RIS||||20240131||ORU^R01|M1|P|2.5\rPID|1||P1^^^H\rOBR|1||A1|71046^XR CHEST|||202401310900\r"


def obx(text, status="F", number=1, code="GDT", sub_id="", kind="TX"):
    return f"OBX|{number}|{kind}|{code}|{sub_id}|{text}||||||{status}\r"


@pytest.mark.parametrize(
    "segments, text",
    [
        (obx("One.~Two."), "One.\nTwo."),
        (obx("heart & lungs ^ normal"), "heart & lungs ^ normal"),
        (obx("L4\\5 and L5\\S1 are normal"), "L4\\5 and L5\\S1 are normal"),
        (obx("\\E\\T\\E\\"), "\\T\\"),
        (obx("\\H\\IMPRESSION:\\N\\\\.br\\1\\XC2BD\\ cm"), "IMPRESSION:\n1½ cm"),
        (obx("One.\nTwo."), "One.\nTwo."),
        (obx("One.\nCTA|two.".replace("|", "\\F\\")), "One.\nCTA|two."),
        (obx("One.") + obx("", number=2) + "NTE|1||Two.\r", "One.\n\nTwo."),
        ("NTE|1||Rule out edema\r" + obx("Clear."), "Clear."),
        ("NTE|1||Clear.\r", "Clear."),
        (obx("Clear.", code="59776-5^Findings") + obx("Normal.", code="&IMP"), "FINDINGS: Clear.\nIMPRESSION: Normal."),
        (obx("Clear.") + obx("IMPRESSION: Normal.", code="&IMP"), "Clear.\nIMPRESSION: Normal."),
        (obx("Clear.\\.br\\IMPRESSION:") + obx("Normal.", code="&IMP"), "Clear.\nIMPRESSION:\nNormal."),
        (obx(f"^TEXT^PLAIN^Base64^{base64.b64encode(b'Clear.').decode()}", kind="ED"), "Clear."),
        (obx("Clear.") + obx("^AP^PDF^Base64^JVBERi0=", kind="ED"), "Clear."),
        (obx("^AP^PDF^Base64^JVBERi0=", kind="ED"), "<no_text>"),
        (obx("No edema | large effusion"), "<malformed>"),
        (obx("Edema.") + obx("No edema.", "C"), "No edema."),
        (obx("Edema.") + obx("No edema.", "C", 2), "No edema."),
        (obx("Edema.", "P") + obx("No edema.", "F", 2), "No edema."),
        (obx("One.") + obx("Two.", "C", 2) + obx("Three.", "F", 3), "One.\nTwo.\nThree."),
        (obx("One.") + obx("Two.", "F", 2) + obx("Three.", "C", 2), "One.\nThree."),
        (obx("One.", sub_id=1) + obx("Two.", sub_id=2, number=2) + obx("Three.", "C", 3, sub_id=1), "Three.\nTwo."),
        (obx("One.") + obx("Two.", "D", 2) + obx("Three.", "F", 3), "One.\nThree."),
        (obx("One.", sub_id=1) + obx("Two.", sub_id=2, number=2) + obx("", "D", 3, sub_id=2), "One."),
        (obx("Edema.", "W"), "<withdrawn>"),
        (obx("Edema.") + obx("Edema.", "D", 2), "<withdrawn>"),
        ("", "<no_text>"),
        (obx("{\\E\\rtf1 No\\E\\par edema.}", kind="FT"), "<no_text>"),
    ],
)
def test_the_text_of_an_order(segments, text, outcomes):
    assert outcomes("a.hl7", HEADER + segments) == [("A1", text)]


def test_orders_keep_their_own_patient_and_text(reports):
    more = "OBR|2||A2\r" + obx("Two.") + "PID|2||P2\rORC|RE||A3\rOBR|1\r" + obx("Three.")
    found = [(r.id, r.patient_id, r.text) for r in reports("a.hl7", HEADER + obx("One.") + more)]
    assert found == [("A1", "P1", "One."), ("A2", "P1", "Two."), ("A3", "P2", "Three.")]


def test_fields_and_status(reports):
    (report,) = reports("a.hl7", HEADER + obx("Clear.", "P") + "OBX|2|NM|D^Dose||1.5|mGy|||||F\r")
    assert (report.date, report.metadata["exam"], report.metadata["status"]) == (
        "2024-01-31",
        "XR CHEST",
        "preliminary",
    )
    assert report.metadata["observations"] == {"Dose": "1.5 mGy"}
    assert "not final" in report.warnings[0]


def test_other_separators(outcomes):
    message = (HEADER + obx("a\\F\\b~c")).translate(str.maketrans("|^~\\", "#$*!"))
    assert outcomes("a.txt", message) == [("A1", "a#b\nc")]


@pytest.mark.parametrize("shape", ["FHS|^~\\&\rBHS|^~\\&\r{}{}BTS|2\rFTS|1\r", "\x0b{}\x1c\r\x0b{}\x1c\r", "{}\n\n{}"])
def test_batches_and_framing(shape, outcomes):
    content = shape.format(hl7_message("A1", "One."), hl7_message("A2", "Two."))
    assert outcomes("a.dat", content) == [("A1", "One."), ("A2", "Two.")]


@pytest.mark.parametrize("broken", ["MSH|Zebra\r", "MSH|^~\\&|||||||ADT^A01|M2\rPID|1\r", "MSH|^~\\&|RIS\r"])
def test_a_broken_message_fails_alone(broken, reports):
    first, failed, last = reports("a.hl7", hl7_message("A1", "One.") + broken + hl7_message("A3", "Three."))
    assert (first.text, last.text) == ("One.", "Three.")
    assert "a.hl7, message 2 (line 5)" in failed.error.message


def test_a_message_that_is_cut_short_fails(outcomes):
    assert outcomes("a.hl7", HEADER + obx("One.") + "OBX|2|TX|GDT||There is no") == [("A1", "<malformed>")]


def test_a_last_segment_that_ends_without_its_status_is_pointed_out(reports):
    (report,) = reports("a.hl7", HEADER + obx("One.") + "OBX|2|TX|GDT||There is no\r")
    assert "cut short" in report.warnings[0]


def test_stray_text_between_segments_is_pointed_out(reports):
    (report,) = reports("a.hl7", HEADER + obx("One.") + "a line that lost its OBX\r" + obx("Two.", number=2))
    assert report.text == "One.\nTwo." and "outside" in report.warnings[0]


@pytest.mark.parametrize(
    "status, later, earlier",
    [
        ("F", HEADER + obx("No edema.", "C"), "<superseded>"),
        ("C", HEADER + obx("No edema.", "C"), "<superseded>"),
        ("P", HEADER + obx("No edema."), "<superseded>"),
        ("F", HEADER + obx("Edema.", "W"), "<withdrawn>"),
        ("F", "MSH|^~\\&|||||||ORU^R01|M2\rOBR|1||A1" + "|" * 22 + "X\r", "<withdrawn>"),
        ("F", HEADER + obx("No edema."), "Edema."),
        ("F", HEADER + obx("No edema.", "P"), "Edema."),
        ("F", HEADER.replace("P1^", "P2^") + obx("No edema.", "C"), "Edema."),
        ("F", HEADER.replace("XR CHEST", "CT HEAD") + obx("No edema.", "C"), "Edema."),
        ("F", HEADER + obx("^AP^PDF^Base64^JVBERi0=", "C", kind="ED"), "Edema."),
    ],
)
def test_what_a_later_message_does_to_an_order(status, later, earlier, outcomes):
    content = HEADER + obx("Edema.", status) + hl7_message("A2", "Clear.") + later
    assert outcomes("a.hl7", content)[:2] == [("A1", earlier), ("A2", "Clear.")]


@pytest.mark.parametrize("part", [obx("Addendum: rib fracture.", "C"), obx("Rib fracture.", "C", number=7)])
def test_a_later_part_does_not_replace_the_report(part, reports):
    first, second = reports("a.hl7", HEADER + obx("Edema.") + HEADER + part)
    assert (first.error, second.metadata["status"]) == (None, "amendment")
    assert "later message" in first.warnings[0]


def test_a_deletion_reaches_back_into_other_files_and_not_forward(saved):
    saved("feed/1.hl7", HEADER + obx("Edema."))
    saved("feed/2.txt", "Clear.")
    saved("feed/3.hl7", HEADER + obx("", "D"))
    found = read(saved("feed/4.hl7", HEADER + obx("Mass.")).parent)
    assert [report.error and report.error.code for report in found] == ["withdrawn", None, "withdrawn", None]
