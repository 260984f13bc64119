"""Tiny random checkpoints and tiny gold sets, so that the tests of learned models need no download."""

import re
import string

import msgspec

from hilum.records import Analysis, Anatomy, Finding, Span
from hilum.terminology.anatomy import CATEGORIES

WORDS = """no there is a an in the of and with mass nodule cyst effusion fracture blob left right liver lung pleural
kidney rib spleen lymph node cm mm small normal heart""".split()  # noqa: SIM905

_PLACES = {
    "liver": "Hepato-Biliary/Liver",
    "left lung": "Respiratory/Lung",
    "pleural": "Respiratory/Pleural Membrane",
    "right kidney": "Urinary/Kidney",
    "rib": "Musculo-Skeletal/Bone and or Joint",
    "spleen": "Abdomen/Spleen",
}

MARKED = [
    "There is a [mass] in the <liver>.",
    "There is a [blob] in the <spleen>.",
    "A small [nodule] in the <left lung>.",
    "No <pleural> {effusion}.",
    "There is a <rib> {fracture}.",
    "The heart is normal.",
    "A [cyst] in the <right kidney> and <liver>.",
    "No [blob] in the <right kidney>.",
]
"""[Lesion], {Medical_Problem} and <anatomy>. The rules do not know the word "blob"."""


def make_checkpoint(folder, window=64):
    """A random two-layer BERT whose vocabulary is WORDS and single characters."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *characters, *string.punctuation]
    pieces = list(dict.fromkeys(pieces + [f"##{character}" for character in characters]))
    BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=window,
    )
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    return str(folder)


def finding_gold():
    return [_record(str(number), marked) for number, marked in enumerate(MARKED)]


def write_records(path, records):
    path.write_bytes(msgspec.json.Encoder().encode_lines(records))
    return path


def _record(name, marked):
    text, triggers, anatomy = re.sub(r"[\[\]{}<>]", "", marked), [], []
    for count, mark in enumerate(re.finditer(r"([\[{<])(.*?)[\]}>]", marked)):
        start = mark.start() - 2 * count
        end = start + len(mark[2])
        if mark[1] == "<":
            pair = CATEGORIES[_PLACES[mark[2]]]
            anatomy.append(Anatomy(start, end, pair.parent, pair.child, mark[2]))
        else:
            triggers.append(("Lesion" if mark[1] == "[" else "Medical_Problem", Span(start, end, mark[2])))
    assertion = "absent" if text.startswith("No") else "present"
    return Analysis(name, text, findings=[Finding(kind, assertion, span, anatomy) for kind, span in triggers])
