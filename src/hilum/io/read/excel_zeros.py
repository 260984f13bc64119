"""The zeros that a number format such as 00000000 shows before an id. Calamine reads values, and not their formats."""

import re
import zipfile
from typing import IO
from xml.etree import ElementTree

_PADDED = re.compile(r"(00+)(?:;.*)?")
_REFERENCE = re.compile(r"([A-Z]+)(\d+)")


def padded_cells(file: IO[bytes], sheet: str) -> dict[tuple[int, int], int]:
    """The digits that each such cell of an .xlsx sheet shows, by its row from 1 and its column from 0."""
    if not zipfile.is_zipfile(file):
        return {}
    with zipfile.ZipFile(file) as archive:
        if "xl/styles.xml" not in archive.namelist() or not (styles := _padded_styles(archive)):
            return {}
        cells = {}
        with archive.open(_sheet_path(archive, sheet)) as content:
            for _, element in ElementTree.iterparse(content):
                if element.tag.endswith("}row"):
                    for cell in element:
                        if (digits := styles.get(cell.get("s", "0"))) and (at := _REFERENCE.match(cell.get("r", ""))):
                            cells[int(at[2]), _column(at[1])] = digits
                    element.clear()
        return cells


def _padded_styles(archive: zipfile.ZipFile) -> dict[str, int]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {
        form.get("numFmtId"): len(zeros[1])
        for form in styles.iterfind("{*}numFmts/*")
        if (zeros := _PADDED.fullmatch(form.get("formatCode", "")))
    }
    used = (style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/*"))
    return {str(index): formats[form] for index, form in enumerate(used) if form in formats}


def _sheet_path(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1
