"""The XML files of the Open-i (Indiana University) chest X-ray collection."""

from collections.abc import Iterator
from xml.etree import ElementTree

from hilum.io.read.limits import Unreadable
from hilum.io.read.sections import join_sections
from hilum.io.read.source import Source
from hilum.io.read.text import whole_text
from hilum.records import Report


def read_openi(chunks: Iterator[str], source: Source) -> Iterator[Report]:
    document = whole_text(chunks)
    if "<!ENTITY" in document:
        raise Unreadable("unsupported", "the XML defines entities, which Hilum does not expand")
    try:
        root = ElementTree.fromstring(document.lstrip())
    except ElementTree.ParseError as error:
        raise Unreadable("malformed", f"not valid XML at line {error.position[0]}") from None
    sections = ((part.get("Label"), "".join(part.itertext()).strip()) for part in root.iter("AbstractText"))
    metadata = {
        "mesh_major": [term.text for term in root.iterfind("MeSH/major") if term.text],
        "mesh_automatic": [term.text for term in root.iterfind("MeSH/automatic") if term.text],
        "image_ids": [image.get("id") for image in root.iterfind("parentImage")],
    }
    id = next((element.get("id") for element in root.iterfind("uId")), None)
    yield Report(id or source.id, join_sections(sections), metadata=metadata)
