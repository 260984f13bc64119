import pytest

from hilum.records import Report
from hilum.text.document import Document
from hilum.text.sentences import MAX_SENTENCE


@pytest.mark.parametrize(
    "marked",
    [
        "«No effusion.»«A 2.5 cm mass.»",
        "«Seen by Dr. X at 3 p.m. today.» «Opacity, e.g. pneumonia vs. edema.»",
        "«There is no\npneumothorax or pleural\r\neffusion.»",
        "«No pneumothorax»\n«Large effusion»\n\n«Heart enlarged»",
        "1. «No mass» 2. «Effusion on image 3.» 3) «Edema»\n- «Stent»",
        "«No pneumothorax» «Left basal atelectasis» «The heart is normal»",
        "«No displaced Left rib fracture.» «Consolidation Left lower lobe.»",
        "«A cyst in segment V.» «Another in segment IV.» «Left kidney normal.»",
        "«Heart: Enlarged.»\n«Pneumothorax:\nNone»",
        "«Effusion: None» «Pneumothorax: Small»",
        "«Basal opacity, ?pneumonia.» «Pneumothorax? No.»",
        "«THERE IS NO\nEDEMA.» «HEART NORMAL»\n«NO EFFUSION»",
    ],
)
def test_sentences(marked):
    text = marked.replace("«", "").replace("»", "")
    expected = [part.partition("»")[0] for part in marked.split("«")[1:]]
    assert [text[s.start : s.end] for s in Document(Report("1", text)).sentences] == expected


def test_a_subheading_holds_until_the_next_or_the_end_of_its_paragraph():
    text = "Liver: A cyst. It is small.\nLymph nodes: None.\n\nNo fracture."
    assert [s.heading for s in Document(Report("1", text)).sentences] == ["liver", "liver", "lymph nodes", ""]


def test_an_endless_sentence_is_read_whole_in_parts_with_a_warning():
    document = Document(Report("1", "word " * 1000 + "end"))
    assert max(s.end - s.start for s in document.sentences) <= MAX_SENTENCE
    assert sum(len(s.parse.words) for s in document.sentences) == 1001
    assert len(document.warnings) == 1
