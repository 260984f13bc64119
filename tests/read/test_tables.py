import datetime

import openpyxl
import pytest
from carriers import write_workbook

from hilum.errors import HilumError
from hilum.io.read import limits, read

CLEAN = [("007", "No effusion, 1½ cm nodule."), ("008", "Heart is large.")]
TABLE = 'id,text\n007,"No effusion, 1½ cm nodule."\n008,Heart is large.\n'
SEMICOLONS = "id;text\n007;No effusion, 1½ cm nodule.\n008;Heart is large.\n"


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.encode("utf-16"),
        TABLE.encode("cp1252"),
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.rstrip(),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "|"),
        "Radiology export, January\n\n" + TABLE,
        "Report\n" + TABLE,
        "Report:,Chest films\nThis list was made on 3 May.,\n,\n" + TABLE,
        TABLE.replace("\n008", "\n\n , \n008") + ",\n,\n",
        TABLE.replace("\n008", "\nid,text\n008"),
        TABLE.replace("id,text", " Accession Number , Report Text "),
        TABLE.replace("id,text", "id,dictation_final"),
        TABLE.replace("id,text\n", ""),
        TABLE.replace("\n", ",,\n"),
        TABLE.replace("007", '"=""007"""'),
        'id, text\n007, "No effusion, 1½ cm nodule."\n008, Heart is large.\n',
    ],
)
def test_a_table_as_spreadsheets_save_it(content, reports):
    assert [(r.id, r.text, r.metadata) for r in reports("a.csv", content)] == [(*pair, {}) for pair in CLEAN]


@pytest.mark.parametrize(
    "content, first",
    [
        ('"No effusion, no edema."\nHeart is large.\n', "No effusion, no edema."),
        ("No effusion, no edema.\nHeart is large.\n", "No effusion, no edema."),
        ("No effusion; no edema.\nHeart is large.\n", "No effusion; no edema."),
        ("sep=,\nNormal\nHeart is large.\n", "Normal"),
        ("Normal\nHeart is large.\n", "Normal"),
        ("no acute findings\nHeart is large.\n", "no acute findings"),
        ('"FINDINGS:\nClear"\nHeart is large.\n', "FINDINGS:\nClear"),
        ("Report Impression\nClear, normal\nHeart is large.\n", "Clear, normal"),
        ("Radiology report\nNormal\nHeart is large.\n", "Normal"),
        ("Chest films\n\ntext\nNormal\nHeart is large.\n", "Normal"),
    ],
)
def test_one_column_keeps_its_first_report(content, first, outcomes):
    assert outcomes("a.csv", content) == [("1", first), ("2", "Heart is large.")]


def test_a_late_row_that_reads_like_a_header_hides_nothing(outcomes):
    assert [text for _, text in outcomes("a.csv", "Normal\nno edema\nFindings\nClear\n")][:2] == ["Normal", "no edema"]


def test_sections_are_joined_under_their_headers(reports):
    table = "uid,indication,findings,impression,site\n1,Cough,Clear.,IMPRESSION: Normal.,A\n2,,,Edema.,B\n"
    first, second = reports("a.csv", table)
    assert (first.text, first.metadata) == ("INDICATION: Cough\nFINDINGS: Clear.\nIMPRESSION: Normal.", {"site": "A"})
    assert second.text == "IMPRESSION: Edema."


def test_the_order_of_section_columns_does_not_matter(outcomes):
    table = "impression,findings,history\nNormal.,Clear.,Cough\n"
    assert outcomes("a.csv", table) == [("1", "HISTORY: Cough\nFINDINGS: Clear.\nIMPRESSION: Normal.")]


@pytest.mark.parametrize("header", ["No.,Report", "col1,col2", "q1,text", ",text", "Nr.,Befund"])
def test_odd_headers_are_not_reports(header, outcomes):
    assert outcomes("a.csv", f"{header}\n5,Lungs are clear.\n") == [("1", "Lungs are clear.")]


def test_named_columns(outcomes):
    table = "key,History,b,c\nk1,Cough,Lungs are clear.,Other text here.\n"
    assert outcomes("a.csv", table, text_column="C", id_column="key") == [("k1", "Other text here.")]
    joined = outcomes("a.csv", table, text_column=["History", "b"])
    assert joined == [("1", "HISTORY: Cough\nFINDINGS: Lungs are clear.")]


@pytest.mark.parametrize("name", ["Pt. MRN", "Medical Record Number", "NHS number"])
def test_a_patients_column_is_known_by_its_usual_names(reports, name):
    (report,) = reports("a.csv", f"Acc #,{name},Report\n01,0042,No effusion.\n")
    assert (report.id, report.patient_id) == ("01", "0042")


def test_fields_and_metadata(reports):
    (report,) = reports("a.csv", "id,text,MRN,date,modality,x,x,note\n1,None,0042,2024-01-31,CT,1,2,N/A\n")
    assert (report.text, report.patient_id, report.date, report.modality) == ("None", "0042", "2024-01-31", "CT")
    assert report.metadata == {"MRN": "0042", "x": "1", "x (7)": "2", "note": "N/A"}


def test_a_column_called_report_may_hold_a_number(outcomes):
    assert outcomes("a.csv", "report,findings\n17,Lungs are clear.\n") == [("1", "Lungs are clear.")]


@pytest.mark.parametrize("header", ["id,draft,final", "id,report,report_text", "id,text,text"])
def test_an_ambiguous_table_lists_its_columns_before_any_report(header, saved):
    paths = saved("a.csv", TABLE), saved("b.csv", f"{header}\n1,Lungs are clear.,Heart is large.\n")
    with pytest.raises(HilumError, match=f"b.csv.*{header.split(',')[2]}.*--text-column"):
        read(*paths)


def test_errors_about_columns_do_not_quote_a_report(saved):
    with pytest.raises(HilumError, match="no column 'body'") as error:
        read(saved("a.csv", "Zebra stripes are seen.\n"), text_column="body")
    assert "Zebra" not in str(error.value)


@pytest.mark.parametrize(
    "rest", ["a2,Clear.\na3,Normal.\n", '"a2","Clear."\n"a3","Normal."\n', 'a2,Clear.\na3,"Normal."']
)
def test_an_unclosed_quote_fails_its_own_row_alone(rest, outcomes):
    assert outcomes("a.csv", f'id,text\na1,"Edema\n{rest}') == [
        ("a1", "<malformed>"),
        ("a2", "Clear."),
        ("a3", "Normal."),
    ]


def test_broken_rows_are_not_read_again_without_end(reports):
    first, rest = reports("a.csv", "id,text\n" + 'a",b,"c\n' * 1000)
    assert "line 2:" in first.error.message and "lines up to 1001" in rest.error.message


def test_an_unclosed_quote_that_meets_an_inch_mark_is_not_silent(reports):
    (report,) = reports("a.csv", 'id,text\na1,"Edema\na2,Clear.\na3,A wound of 2"\n')
    assert "quote" in report.warnings[0]


def test_a_bare_separator_fails_the_row_rather_than_cut_it(reports):
    first, second = reports("a.csv", "id,text,site\na1,No edema, large effusion.,A\na2,Clear.,B\n")
    assert (first.id, first.error.code, second.text) == ("a1", "malformed", "Clear.")
    assert "a.csv, line 2" in first.error.message


def test_a_report_that_begins_with_a_quotation(outcomes):
    assert outcomes("a.tsv", 'id\ttext\n1\t"Tree in bud" nodules.\n') == [("1", '"Tree in bud" nodules.')]


def test_blank_and_rounded_ids_are_pointed_out(reports):
    blank, rounded = reports("a.csv", "id,text\n,Clear.\n1.23457E+15,Clear.\n")
    assert blank.id == "a:1" and blank.warnings and rounded.warnings


@pytest.mark.parametrize("size", [1_100_000, limits.MAX_RECORD_CHARACTERS + 100_000])
@pytest.mark.parametrize("piece", ["word " * 200, "word " * 199 + "end.\n"], ids=["one line", "many lines"])
def test_an_oversize_row_is_one_failure(size, piece, outcomes):
    found = outcomes("a.csv", f'id,text\na1,"{piece * (size // 1000)}"\na2,Clear.\n')
    assert [text for _, text in found] == ["<too_large>", "Clear."]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_sign_may_come_late(encoding, outcomes):
    table = "id,text\n" + "a,No effusion or edema.\n" * 10_000 + "z,1½ × 2 cm\n"
    assert outcomes("a.csv", table.encode(encoding))[-1] == ("z", "1½ × 2 cm")


def test_a_bad_byte_fails_its_own_row_alone(outcomes):
    table = "id,text\na1,3 × 4 mm\n".encode() + b"a2,5 \xd7 6 mm\n" + "a3,1½ cm\n".encode()
    assert outcomes("a.csv", table) == [("a1", "3 × 4 mm"), ("a2", "<encoding>"), ("a3", "1½ cm")]


def test_a_named_encoding(outcomes):
    assert outcomes("a.csv", "id,text\n1,Płuca\n".encode("cp1250"), encoding="cp1250") == [("1", "Płuca")]
    with pytest.raises(HilumError, match="Unknown encoding"):
        outcomes("a.csv", TABLE, encoding="nonsense")


def test_excel_cells(tmp_path):
    rows = [["Export"], [], [None, "id", "text", "date", "age"], [None, 17, "Clear.", datetime.date(2024, 1, 31), 60]]
    write_workbook(tmp_path / "a.xlsx", {"About": [["These are the films of January."]], "Data": rows, "Empty": []})
    (report,) = read(tmp_path / "a.xlsx")
    assert (report.id, report.text, report.date, report.metadata) == ("17", "Clear.", "2024-01-31", {"age": 60})


def test_a_date_may_be_a_section_but_an_error_is_no_report(tmp_path):
    rows = [["comparison", "findings"], [datetime.date(2024, 1, 31), "Clear."]]
    write_workbook(tmp_path / "a.xlsx", {"Data": rows})
    workbook = openpyxl.load_workbook(tmp_path / "a.xlsx")
    workbook.active.append([None, "#NAME?"])
    workbook.save(tmp_path / "a.xlsx")
    first, second = read(tmp_path / "a.xlsx")
    assert (first.text, second.error.code) == ("COMPARISON: 2024-01-31\nFINDINGS: Clear.", "no_text")


def test_two_sheets_of_reports_need_a_choice(tmp_path):
    path = tmp_path / "a.xlsx"
    write_workbook(path, {"CT": [["text"], ["Clear."]], "MRI": [["text"], ["Normal."]]})
    with pytest.raises(HilumError, match=r"'CT', 'MRI'.*--sheet"):
        read(path)
    with pytest.raises(HilumError, match="no sheet 'PET'"):
        read(path, sheet="PET")
    assert [next(read(path, sheet=sheet)).text for sheet in ("mri", 1)] == ["Normal.", "Clear."]


@pytest.mark.parametrize("margin", [0, 27])
def test_a_workbook_gives_the_zeros_that_its_cells_show(tmp_path, margin):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Reports")
    for row in ([], ["Accession", "MRN", "Age", "Report"], [123, 45, 7, "Heart is large."]):
        sheet.append([None] * margin + row)
    sheet.cell(3, margin + 1).number_format = "00000000"
    sheet.cell(3, margin + 2).number_format = "0000"
    workbook.save(tmp_path / "a.xlsx")
    (report,) = read(tmp_path / "a.xlsx")
    assert (report.id, report.patient_id, report.metadata["Age"]) == ("00000123", "0045", 7)


@pytest.mark.parametrize(
    "rows, found",
    [
        ("5,1,There is no\n5,2,edema.\n6,1,Mass.\n", [("5", "There is no\nedema."), ("6", "Mass.")]),
        ("5,2,edema.\n5,1,There is no\n5,3,\n", [("5", "There is no\nedema.\n")]),
        ("5,1,No\n5,2,edema.\n6,2,mass.\n", [("5", "No\nedema."), ("6", "<malformed>")]),
        ("5,1,No\n5,2,edema.\n5,1,Mass.\n", [("5", "<malformed>")]),
        ("5,1,Edema.\n6,2,Mass.\n6,3,Clear.\n", [("5", "Edema."), ("6", "Mass."), ("6", "Clear.")]),
    ],
)
def test_a_row_for_each_line_of_a_report(rows, found, outcomes):
    assert outcomes("a.csv", "ORDER_PROC_ID,LINE,NARRATIVE\n" + rows) == found


def test_rows_of_lines_need_an_id(outcomes):
    table = "key,line,text\n5,1,There is no\n5,2,edema.\n6,1,Mass.\n"
    with pytest.raises(HilumError, match="--id-column"):
        outcomes("a.csv", table)
    assert outcomes("a.csv", table, id_column="key") == [("5", "There is no\nedema."), ("6", "Mass.")]


@pytest.mark.parametrize(
    "table, options, text",
    [
        ("report,addendum\nLungs clear.,Pneumothorax.\n", {}, "Lungs clear.\nADDENDUM: Pneumothorax."),
        ("report,impression\nLungs clear.,Rib fracture.\n", {}, "Lungs clear.\nIMPRESSION: Rib fracture."),
        ("report,impression\nLungs clear. RIB  FRACTURE.,Rib fracture.\n", {}, "Lungs clear. RIB  FRACTURE."),
        ("report,addendum\nLungs clear.,No\n", {}, "Lungs clear."),
        ("report,impression\nLungs clear.,Rib fracture.\n", {"text_column": "report"}, "Lungs clear."),
    ],
)
def test_what_a_report_column_lacks_comes_from_beside_it(table, options, text, outcomes):
    assert outcomes("a.csv", table, **options) == [("1", text)]


def test_rtf_in_a_cell_is_not_taken_for_text(outcomes):
    assert outcomes("a.csv", "id,text\n1,{\\rtf1 No\\par edema.}\n") == [("1", "<no_text>")]
