"""What was examined, and how: from the title and technique if they say, else from the anatomy described."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from hilum.terminology.anatomy import Region, places
from hilum.terminology.lexicon import Lexicon
from hilum.terminology.words import stems
from hilum.text.sections import OBSERVED
from hilum.text.sentences import Sentence

_MODALITIES = Lexicon(
    [
        ("x ray, xray, xr, cxr, cr, dx, kub, radiograph, radiography, plain film, pa and lateral, portable", "XR"),
        ("ct, cta, ctpa, hrct, ldct, mdct, cect, ncct, computed tomography, hounsfield, hu, helical", "CT"),
        ("mr, mri, mra, mrcp, magnetic resonance, flair, stir, (t1|t2) weighted", "MRI"),
        ("pet, pt ct, fdg, suv, suvmax, psma, positron emission", "PET"),
        ("ultrasound, ultrasonography, sonography, sonogram, doppler, echotexture, echogenicity", "US"),
        ("mammogram, mammography, tomosynthesis", "MG"),
    ]
)
_TITLE_REGIONS: Lexicon[Region] = Lexicon([("cxr, ctpa, hrct, ldct", "chest"), ("kub, mrcp", "abdomen")])
_CODES = {"pt": "PET", "us": "US", "mg": "MG"}


class Exam(Struct, frozen=True):
    """`modality` is XR, CT, MRI, PET, US, MG or None. `regions` has the main one first, and may be empty.

    `stated` tells whether the regions come from the title or technique.
    """

    modality: str | None
    regions: tuple[Region, ...]
    stated: bool


def infer_exam(modality: str | None, sentences: Sequence[Sentence]) -> Exam:
    titles = [sentence for sentence in sentences if sentence.section == "exam"]
    technique = [sentence for sentence in sentences if sentence.section == "technique"]
    observed = [sentence for sentence in sentences if sentence.section in OBSERVED]
    given = stems(modality or "")
    kind = (
        _CODES.get(" ".join(given))
        or _modality([given])
        or _modality(sentence.parse.words for sentence in titles + technique)
        or _modality(sentence.parse.words for sentence in observed if not _looks_elsewhere(sentence))
    )
    for source in ([given], *([sentence.parse.words for sentence in group] for group in (titles, technique))):
        named = [region for words in source for _, _, region in _TITLE_REGIONS.find(words)]
        named += [senses[0].region for words in source for _, _, senses in places().find(words)]
        if regions := tuple(dict.fromkeys(region for region in named if region != "any")):
            return Exam(kind, regions, True)
    votes = Counter(
        senses[0].region
        for sentence in observed
        for _, _, senses in sentence.parse.find(places())
        if len(senses) == 1 and senses[0].region != "any"
    ).most_common()
    return Exam(kind, tuple(region for region, count in votes if count * 3 >= votes[0][1]), False)


_OTHER_STUDIES = frozenset(stems("recommend recommended consider prior previous compared comparison further follow could"))


def _looks_elsewhere(sentence: Sentence) -> bool:
    return not _OTHER_STUDIES.isdisjoint(sentence.parse.words)


def _modality(sentences: Iterable[list[str]]) -> str | None:
    found = [kind for words in sentences for _, _, kind in _MODALITIES.find(words)]
    return "PET" if "PET" in found else next(iter(found), None)
