"""Text without a header of its own: a title, or findings that simply follow the history or the technique."""

import re

from hilum.records import Section

_OBSERVATION = re.compile(
    r"(?i)\b(?:there (?:is|are|has been)|(?:is|are|appears?|remains?)\s+(?:\w+\s+){0,2}?(?:clear|normal|unremarkable|seen|"
    r"noted|present|identified|enlarged|stable|unchanged|intact|demonstrated|evident|within normal|in place)|"
    r"no (?:\w+ ){0,2}?(?:evidence|acute|focal|pleural|effusion|pneumothorax|consolidation|fracture|abnormalit\w+)|"
    r"(?:shows?|demonstrates?|reveals?|terminates?|projects?)\b|normal (?:heart|cardi\w+|chest|study)|"
    r"(?:clear|normal) lungs|lungs? (?:\w+ )?clear|heart size)"
)
_ABOUT_THE_EXAM = re.compile(
    r"(?i)\b(?:none|n/?a|prior|previous|compar\w+|available|dated?|views?|radiographs?|films?|x-?rays?|xr|cxr|ct|mri?|pet|"
    r"ultrasound|scan\w*|stud(?:y|ies)|exam\w*|imag\w+|obtained|performed|acquired|acquisition|contrast|sequences?|"
    r"axial|coronal|sagittal|ap|pa|lateral|frontal|portable|supine|erect|upright|dose|dlp|protocol|technique|report|"
    r"re(?:construct|format)\w+|administ\w+|inject\w+|patient|motion|artifacts?|limited|slices?|weighted|xxxx|ml|mgy|"
    r"mbq|mci|glucose|consent|correlat\w+)\b|\d[/:.-]\d|___"
)
_BREAK = re.compile(r"(?<=[a-z\d)_][.?!])\s+|(?<=[A-Z]{2}[.?!])\s+|[ \t]*[\r\n]\s*")
_SUBHEADING = re.compile(r"[A-Z][\w ,/&()-]{2,60}:")
_BEFORE_FINDINGS = ("exam", "indication", "comparison", "technique", "administrative")


def assign_unheaded(text: str, sections: list[Section]) -> list[Section]:
    """Name the opening stretch, which comes with the name "", and free findings that another section swallowed."""
    names = [section.name for section in sections]
    has_findings = "findings" in names
    if names[:1] == [""]:
        sections = [*_opening(text, sections[0], names[1:]), *sections[1:]]
    placed = []
    for index, section in enumerate(sections):
        following = sections[index + 1].name if index + 1 < len(sections) else ""
        interrupts = index > 0 and sections[index - 1].name == "findings"
        closes_front_matter = not has_findings and following not in _BEFORE_FINDINGS
        if section.name in _BEFORE_FINDINGS and (interrupts or closes_front_matter):
            last_chance = not has_findings and "impression" not in names and "" not in names
            placed += _split(text, section, _findings_start(text, section, last_chance))
        else:
            placed.append(section)
    return placed


def _opening(text: str, section: Section, later: list[str]) -> list[Section]:
    """A title, findings, or a title and then findings."""
    start, end = section.start, section.end
    if "findings" in later or not set(later).isdisjoint(_BEFORE_FINDINGS):
        observes = _OBSERVATION.search(text, start, end)
        if not observes and (_ABOUT_THE_EXAM.search(text, start, end) or text[end - 1] != "."):
            return [Section("exam", start, end)]
    first = text.find("\n", start, min(start + 100, end))
    title = text[start:first].rstrip() if first > 0 else ""
    if title and _is_title(title):
        return _split(text, Section("exam", start, end), end - len(text[first:end].lstrip()))
    return [Section("findings", start, end)]


_MODALITY = re.compile(r"(?i)\b(?:ct|mri?|pet|xr|cxr|x-?ray|radiographs?|ultrasound|scan|views?|pa|ap|report)\b")
_STATEMENT = re.compile(
    r"(?i)\b(?:no|normal|is|are|showing|with(?! (?:and|contrast|iv\b|intravenous))|the$)\b|[.:] +\w"
)


def _is_title(line: str) -> bool:
    capitalised = line.isupper() or len(line.split()) <= 7
    return capitalised and bool(_MODALITY.search(line)) and not (_STATEMENT.search(line) or _OBSERVATION.search(line))


def _findings_start(text: str, section: Section, last_chance: bool) -> int:
    """Where findings begin inside a section of front matter, or its end.

    With `last_chance`, the report has no other observations, so a new line is more likely to hold them.
    """
    breaks = list(_BREAK.finditer(text, section.start, section.end))
    for index, gap in enumerate(breaks):
        start = gap.end()
        end = breaks[index + 1].start() if index + 1 < len(breaks) else section.end
        new_line, new_paragraph = "\n" in gap[0], gap[0].count("\n") > 1
        if text[start].islower() and not new_paragraph:
            continue
        observes = _OBSERVATION.search(text, start, end)
        if section.name == "indication":
            opens = new_paragraph or (new_line and (observes or _SUBHEADING.match(text, start, end)))
            if opens or (last_chance and observes) or (last_chance and new_line and text[gap.start() - 1] in ".?"):
                return start
        elif not _ABOUT_THE_EXAM.search(text, start, end):
            if observes or new_paragraph or section.name == "comparison" or (new_line and last_chance):
                return start
        elif observes and (new_paragraph or "compar" not in text[start:end].lower()):
            return start
    return section.end


def _split(text: str, section: Section, at: int) -> list[Section]:
    if at == section.end:
        return [section]
    end = section.start + len(text[section.start : at].rstrip())
    return [Section(section.name, section.start, end), Section("findings", at, section.end)]
