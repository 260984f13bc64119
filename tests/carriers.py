"""Builds each input format from (id, text) pairs, for tests and benchmarks.

Every builder takes the path to write and the pairs. `carry` picks one by its name in `CARRIERS`.
"""

import base64
import csv
import gzip
import io
import json
import tarfile
import zipfile
from functools import partial
from itertools import islice

_HL7_ESCAPES = str.maketrans(
    {"\\": "\\E\\", "|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "&": "\\T\\", "\r": "\\X0D\\", '"': "\\X22\\"}
)


def write_jsonl(path, pairs, opener=open):
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        file.writelines(json.dumps({"id": id, "text": text}, ensure_ascii=False) + "\n" for id, text in pairs)


def write_json(path, pairs):
    path.write_text(json.dumps([{"id": id, "text": text} for id, text in pairs], indent=2))


def write_csv(path, pairs, delimiter=",", encoding="utf-8", opener=open):
    with opener(path, "wt", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(["id", "text"])
        writer.writerows(pairs)


def write_workbook(path, sheets):
    """`sheets` maps each sheet's name to its rows."""
    import xlsxwriter

    options = {"strings_to_formulas": False, "strings_to_urls": False, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(path, options) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


def write_excel(path, pairs):
    write_workbook(path, {"Reports": [("id", "text"), *pairs]})


def write_parquet(path, pairs):
    import pyarrow
    import pyarrow.parquet

    pairs = iter(pairs)
    schema = pyarrow.schema([("id", pyarrow.string()), ("text", pyarrow.string())])
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while group := list(islice(pairs, 50_000)):
            writer.write_table(pyarrow.table(list(zip(*group, strict=True)), schema=schema))


def write_folder(path, pairs):
    """Read back in the order of the ids."""
    path.mkdir()
    for id, text in pairs:
        (path / f"{id}.txt").write_bytes(text.encode())


def write_zip(path, pairs):
    """Read back in the order of the ids."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for id, text in pairs:
            archive.writestr(f"{id}.txt", text)


def write_tar(path, pairs):
    with tarfile.open(path, "w:gz") as archive:
        for id, text in pairs:
            add_to_tar(archive, f"{id}.txt", text.encode())


def add_to_tar(archive, name, content):
    info = tarfile.TarInfo(name)
    info.size = len(content)
    archive.addfile(info, io.BytesIO(content))


def hl7_message(id, text, ending="\r", lines="segments"):
    """An ORU message whose lines are OBX "segments", "repetitions" of OBX-5, or "escapes" in it."""
    escaped = [line.translate(_HL7_ESCAPES) for line in text.split("\n")]
    values = {"segments": escaped, "repetitions": ["~".join(escaped)], "escapes": ["\\.br\\".join(escaped)]}[lines]
    segments = [
        f"MSH|^~\\&|RIS|RADIOLOGY|EHR|HOSPITAL|20240131093000||ORU^R01|M{id}|P|2.5.1",
        "PID|1||P1^^^HOSPITAL^MR",
        f"OBR|1||{id}|71046^XR CHEST|||20240131090000",
        *(f"OBX|{number}|TX|&GDT^Report||{value}||||||F" for number, value in enumerate(values, 1)),
    ]
    return ending.join(segments) + ending


def write_hl7(path, pairs, **style):
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(hl7_message(id, text, **style) for id, text in pairs)


def diagnostic_report(id, text):
    return {
        "resourceType": "DiagnosticReport",
        "id": id,
        "status": "final",
        "code": {"text": "XR chest"},
        "subject": {"reference": "Patient/P1"},
        "effectiveDateTime": "2024-01-31T09:00:00Z",
        "presentedForm": [
            {"contentType": "text/plain; charset=utf-8", "data": base64.b64encode(text.encode()).decode()}
        ],
    }


def write_fhir_ndjson(path, pairs):
    with path.open("w") as file:
        file.writelines(json.dumps(diagnostic_report(id, text)) + "\n" for id, text in pairs)


def write_fhir_bundle(path, pairs):
    entries = [{"resource": diagnostic_report(id, text)} for id, text in pairs]
    path.write_text(json.dumps({"resourceType": "Bundle", "type": "collection", "entry": entries}))


def sr_item(kind, name, children=(), relationship="CONTAINS", **attributes):
    from pydicom import Dataset

    item = Dataset()
    item.update({"RelationshipType": relationship, "ValueType": kind, "ConceptNameCodeSequence": [sr_code(name)]})
    item.update(attributes)
    if children:
        item.ContentSequence = list(children)
    return item


def sr_code(meaning, value="1"):
    from pydicom import Dataset

    code = Dataset()
    code.update({"CodeValue": value, "CodingSchemeDesignator": "99LOCAL", "CodeMeaning": meaning})
    return code


def write_structured_report(path, id, items):
    from pydicom import uid

    report = sr_item("CONTAINER", "Diagnostic Imaging Report", items, SpecificCharacterSet="ISO_IR 192")
    del report.RelationshipType
    report.update({"AccessionNumber": id, "PatientID": "P1", "StudyDate": "20240131", "Modality": "SR"})
    report.update({"SOPClassUID": uid.EnhancedSRStorage, "SOPInstanceUID": uid.generate_uid(entropy_srcs=[id])})
    report.save_as(path, implicit_vr=True, enforce_file_format=True)


def write_dicom(path, pairs):
    """A folder of structured reports, read back in the order of the ids. DICOM drops spaces at the end of a text."""
    path.mkdir()
    for id, text in pairs:
        write_structured_report(path / f"{id}.dcm", id, [sr_item("TEXT", "Report", TextValue=text)])


CARRIERS = {
    "reports.jsonl": write_jsonl,
    "reports.jsonl.gz": partial(write_jsonl, opener=gzip.open),
    "reports.json": write_json,
    "reports.csv": write_csv,
    "reports.csv.gz": partial(write_csv, opener=gzip.open),
    "reports.tsv": partial(write_csv, delimiter="\t"),
    "semicolons.csv": partial(write_csv, delimiter=";", encoding="utf-8-sig"),
    "unicode.txt": partial(write_csv, delimiter="\t", encoding="utf-16"),
    "reports.xlsx": write_excel,
    "reports.parquet": write_parquet,
    "folder": write_folder,
    "reports.zip": write_zip,
    "reports.tgz": write_tar,
    "reports.hl7": write_hl7,
    "repetitions.hl7": partial(write_hl7, ending="\n", lines="repetitions"),
    "escapes.hl7": partial(write_hl7, ending="\r\n", lines="escapes"),
    "fhir.ndjson": write_fhir_ndjson,
    "bundle.json": write_fhir_bundle,
    "dicom": write_dicom,
}


def carry(name, folder, pairs):
    """Write the pairs into `folder` in the format that `name` stands for, and give the path."""
    CARRIERS[name](folder / name, pairs)
    return folder / name
