"""What was examined, and how: from the title and technique if they say, else from the anatomy described."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from hilum.terminology.anatomy import Place, Region, places
from hilum.terminology.conditions import conditions
from hilum.terminology.lexicon import Lexicon, Match
from hilum.terminology.words import word_set
from hilum.text.memo import once
from hilum.text.parse import Parse, parse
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
_TITLE_REGIONS: Lexicon[Region] = Lexicon(
    [("cxr, ctpa, hrct, ldct", "chest"), ("kub, mrcp", "abdomen"), ("whole body, to (|mid )thigh, cap", "chest")]
)
_OPERATED_REGIONS: Lexicon[Region] = Lexicon(
    [
        ("craniotomy, craniectomy, cranioplasty", "head"),
        ("*thyroidectomy, laryngectomy, parotidectomy, glossectomy, tonsillectomy", "neck"),
        ("*sternotomy, thoracotomy, lobectomy, pneumonectomy, cabg", "chest"),
        ("*nephrectomy, *colectomy, *hepatectomy, gastrectomy, pancreatectomy, splenectomy, adrenalectomy", "abdomen"),
        ("appendectomy, appendicectomy, sigmoidectomy, *duodenectomy, whipple, laparotomy", "abdomen"),
        ("*prostatectomy, cystectomy, hysterectomy, *oophorectomy, orchiectomy, proctectomy", "pelvis"),
        ("laminectomy, *discectomy", "spine"),
        ("meniscectomy, arthroscopy", "limb"),
    ]
)
_VIEWS = frozenset(("frontal", "apical", "axial", "arterial", "venous", "portal", "oral", "rectal"))
_CHEST_WORDS = frozenset(("pneumothorax", "cardiomegaly", "cardiopulmonary", "cardiomediastinal"))
_OTHER_STUDIES = word_set("recommend recommended consider prior previous compared comparison further follow could")
_CODES = {"pt": "PET", "us": "US", "mg": "MG"}


class Exam:
    """What the report's `modality` field, its title and technique, and its observations tell of the exam."""

    def __init__(self, given: str | None, front: Sequence[Sentence], observed: Sequence[Sentence]) -> None:
        self._given = parse(given or "")
        self._front, self._observed = front, observed
        self.stated = self._stated_regions() if front or given else ()
        """The regions that the title or, failing that, the technique names."""

    def _stated_regions(self) -> tuple[Region, ...]:
        title = [self._given, *(sentence.parse for sentence in self._front if sentence.section == "exam")]
        for source in (title, [sentence.parse for sentence in self._front]):
            named = [region for line in source for _, _, region in line.find(_TITLE_REGIONS)]
            for line in source:
                named += [senses[0].region for at, _, senses in line.find(places()) if line.words[at] not in _VIEWS]
            if regions := tuple(dict.fromkeys(region for region in named if region != "any")):
                return regions
        return ()

    @cached_property
    def modality(self) -> str | None:
        """XR, CT, MRI, PET, US, MG or None."""
        return (
            _CODES.get(" ".join(self._given.words))
            or _modality([self._given])
            or _modality(sentence.parse for sentence in self._front)
            or _modality(s.parse for s in self._observed if _OTHER_STUDIES.isdisjoint(s.parse.words))
        )

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        """The regions stated or, failing that, those most described. The main one is first; there may be none."""
        if self.stated:
            return self.stated
        votes: dict[Region, int] = {}
        for sentence in self._observed:
            for region in sentence_regions(sentence.parse):
                votes[region] = votes.get(region, 0) + 1
        votes = votes or Counter(region for sentence in self._observed for region in _implied_regions(sentence.parse))
        ranked = sorted(votes, key=votes.__getitem__, reverse=True)
        return tuple(region for region in ranked if votes[region] * 3 >= votes[ranked[0]])

    @cached_property
    def may_be_chest(self) -> bool:
        """Whether the exam takes in the chest, or nothing says otherwise."""
        if not self.stated and any(not _CHEST_WORDS.isdisjoint(sentence.parse.words) for sentence in self._observed):
            return True
        return "chest" in self.regions or not self.regions


def named_places(parse: Parse) -> list[Match[tuple[Place, ...]]]:
    """The sentence's anatomical phrases, without the "frontal" of "frontal view"."""
    return [match for match in parse.find(places()) if match[1] - match[0] > 1 or parse.words[match[0]] != "frontal"]


@once
def sentence_regions(parse: Parse) -> list[Region]:
    """The region of each anatomical phrase in the sentence that can lie in only one."""
    return [
        region
        for first, _, senses in named_places(parse)
        if (region := senses[0].region) != "any" and (len(senses) == 1 or parse.words[first] == "pulmonary")
    ]


def _implied_regions(parse: Parse) -> list[Region]:
    """The regions that the sentence's operations and conditions imply: "nephrectomy", "cirrhosis"."""
    regions = [condition.region for _, _, condition in parse.find(conditions()) if condition]
    return [region for region in regions if region != "any"] + [match[2] for match in parse.find(_OPERATED_REGIONS)]


def _modality(sentences: Iterable[Parse]) -> str | None:
    found = [kind for sentence in sentences for _, _, kind in sentence.find(_MODALITIES)]
    return "PET" if "PET" in found else next(iter(found), None)
