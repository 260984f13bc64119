"""Text files, folders, standard input and archives."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from carriers import add_to_tar, carry

from hilum.errors import HilumError
from hilum.io.read import read

OPENI = """<?xml version="1.0" encoding="utf-8"?>
<eCitation><uId id="CXR9"/><Abstract>
<AbstractText Label="COMPARISON"/><AbstractText Label="INDICATION">Cough</AbstractText>
<AbstractText Label="FINDINGS">Nodule &lt;5 mm.</AbstractText><AbstractText Label="IMPRESSION">Nodule.</AbstractText>
</Abstract><MeSH><major>Nodule/small</major></MeSH><parentImage id="CXR9_IM-1"/></eCitation>"""


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            add_to_tar(archive, name, content.encode())
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "FINDINGS:\r\nNo effusion, edema or nodule.\r\n\r\nIMPRESSION:\r\nClear, normal.\r\n",
        "REPORT\nLungs are clear.\nHeart is normal.\n",
        "History\tCough\nFindings\tLungs are clear.\nImpression\tNo acute disease.\n",
        "Chest, two views\nLungs are clear, heart is normal.\nNo edema, no effusion.\n",
        "Accession,12345\nLungs are clear, heart is normal.\n",
        "Report\tFinal\nFindings\tLungs are clear.\n",
        "[**2101-3-4**] Lungs are clear.",
        '"Tree in bud" nodules.\nNo effusion.\n',
        "MSH is raised. Pituitary adenoma.",
        "BZh is no word, but it could begin one.",
        "",
    ],
)
def test_a_report_is_not_mistaken_for_another_format(text, outcomes, pipe):
    pipe(text)
    assert outcomes("a.1.txt", text) == [("a.1", text)]
    assert [(report.id, report.text) for report in read("-")] == [("stdin", text)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["1½ cm", "½", "5 µm ± 2°", "Écho – “stable” 3 × 4 mm."])
def test_encodings(text, encoding, outcomes):
    assert outcomes("a.txt", text.encode(encoding)) == [("a", text)]


@pytest.mark.parametrize(
    "content",
    [
        '"Lungs are clear, no edema."\n"Normal."\n',
        "Report Impression\nClear.\nNormal.\n",
        "1,Is clear.\n2,Is not.\n",
        "a,b\n1,Is clear.\n2,Is not.\n",
    ],
)
def test_a_table_on_standard_input(content, pipe):
    pipe(content)
    assert [report.id for report in read("-")] == ["1", "2"]


@pytest.mark.parametrize(
    "name, content, code",
    [
        ("a.txt", bytes(range(256)).replace(b"1", b"\0" * 50), "binary"),
        ("a.txt", "word " * 300_000, "too_large"),
        ("a.pdf", "%PDF-1.4", "unsupported"),
        ("a.txt", "{\\rtf1 Clear.}", "unsupported"),
        ("a.docx", zipped({"word/document.xml": ""}), "unsupported"),
        ("a.xml", "<ClinicalDocument/>", "unsupported"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><eCitation/>', "unsupported"),
        ("a.xml", OPENI[:-5], "malformed"),
        ("a.xlsx", "Clear.", "malformed"),
        ("a.zip", zipped({"a.txt": "Clear."})[:-9], "malformed"),
        ("a.zip", zipped({}), "empty"),
        ("a.csv", "", "empty"),
        ("a.jsonl", "\n", "empty"),
        ("a.hl7", "Clear.", "malformed"),
    ],
    ids=range(14),
)
def test_a_file_that_gives_no_report_is_one_failure(name, content, code, reports):
    (report,) = reports(name, content)
    assert report.error.code == code and name in report.error.message


def test_a_folder_is_read_in_order_and_only_hidden_files_are_skipped(saved, tmp_path):
    files = {"b.txt": "B.", "a/z.txt": "Z.", "c.csv": "text\nC.\n", "d.csv": "x,y\n1,2\n", "e.png": b"\x89PNG"}
    for name, content in {**files, ".git/x": "", "~$c.xlsx": "", "Thumbs.db": ""}.items():
        saved(name, content)
    (tmp_path / "f.txt").symlink_to("gone")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = [(report.id, report.text or report.image or report.error.code) for report in read(tmp_path)]
    failed = [("d", "unreadable"), ("e", str(tmp_path / "e.png")), ("f", "unreadable")]
    assert found == [("a/z", "Z."), ("b", "B."), ("c:1", "C."), *failed]


def test_made_up_ids_differ_between_sources(saved):
    paths = saved("x/a.txt", "A."), saved("y/a.txt", "B."), saved("b.csv", "text\nC.\n"), saved("c.csv", "text\nD.\n")
    assert len({report.id for report in read(*paths)}) == 4


def test_what_is_missing_raises_at_once(saved, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(HilumError, match=r"gone\.txt"):
        read(saved("a.txt", "Clear."), tmp_path / "gone.txt")
    with pytest.raises(HilumError, match="holds no reports"):
        read(tmp_path / "empty")
    with pytest.raises(HilumError, match="not a file's name"):
        read("Lungs are clear.")


@pytest.mark.parametrize("suffix, module", [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compression(suffix, module, outcomes):
    assert outcomes(f"a.csv.{suffix}", module.compress(b"Clear.\nEdema.\n")) == [("1", "Clear."), ("2", "Edema.")]


def test_a_cut_gzip_gives_whole_reports_and_then_a_failure(tmp_path):
    pairs = [(str(n), f"Nodule {n * 7919 % 10007} is stable.") for n in range(20_000)]
    path = carry("reports.csv.gz", tmp_path, pairs)
    path.write_bytes(path.read_bytes()[:-1000])
    *good, last = read(path)
    assert [(report.id, report.text) for report in good] == pairs[: len(good)] != []
    assert f"after record {len(good)}" in last.error.message


def test_a_cut_tar_says_so(outcomes):
    assert outcomes("a.tar", tarred({"x.txt": "X.", "y.txt": "Y."})[:1024]) == [("x", "X."), ("a", "<malformed>")]


def test_members_of_any_format(outcomes, tmp_path):
    workbook = carry("reports.xlsx", tmp_path, [("x1", "X.")]).read_bytes()
    files = {
        "c.xlsx": workbook,
        "b.pdf": "%PDF-",
        "../a.txt": "A.",
        "__MACOSX/._a.txt": "",
        "d.tar": tarred({"e": "E."}),
    }
    assert outcomes("a.zip", zipped(files)) == [("../a", "A."), ("b", "<unsupported>"), ("x1", "X."), ("d/e", "E.")]


def test_nesting_and_expansion_are_limited(outcomes):
    nested = b"Clear."
    for _ in range(5):
        nested = gzip.compress(nested)
    assert outcomes("a.gz", nested) == [("a", "<too_deep>")]
    padding = b" " * 60_000_000
    assert outcomes("a.json.gz", gzip.compress(b"[" + padding))[-1][1] == "<too_large>"
    assert outcomes("a.zip", zipped({"a.csv": padding, "b.txt": "B."})) == [("a", "<too_large>"), ("b", "B.")]


def test_openi(reports):
    (report,) = reports("a.tgz", gzip.compress(tarred({"ecgen-radiology/9.xml": OPENI})))
    assert (report.id, report.text) == ("CXR9", "INDICATION: Cough\nFINDINGS: Nodule <5 mm.\nIMPRESSION: Nodule.")
    assert report.metadata == {"mesh_major": ["Nodule/small"], "mesh_automatic": [], "image_ids": ["CXR9_IM-1"]}
