"""A tiny T5 with its tokenizer, so that the tests of generative models need no download."""

import re
import string

from tiny import WORDS, finding_gold


def make_t5(folder, steps=0):
    """Random, or trained for `steps` on the tiny gold. Like T5's own, its tokenizer has no "<" and no "µ"."""
    import torch
    from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

    from hilum.tasks.findings.generative.answers import NOTATIONS

    names = [name for notation in NOTATIONS.values() for name in notation.categories.values()]
    own = "Find Type Site Class State All List Where In none problem indication = state: answer: Undetermined,"
    words = dict.fromkeys([*WORDS, *own.split(), *re.findall(r"\S+", " ".join(names))])
    characters = "▁" + string.ascii_letters + string.digits + ".,:;-_|[]?'\"/()"
    vocabulary = [(piece, 0.0) for piece in ("<pad>", "</s>", "<unk>")]
    vocabulary += [(f"▁{word}", -1.0) for word in words] + [(character, -5.0) for character in characters]
    T5Tokenizer(vocab=vocabulary, extra_ids=0).save_pretrained(folder)
    config = T5Config(
        vocab_size=len(vocabulary),
        d_model=64,
        d_kv=16,
        d_ff=64,
        num_layers=2,
        num_heads=4,
        feed_forward_proj="gated-gelu",
        decoder_start_token_id=0,
    )
    torch.manual_seed(0)
    T5ForConditionalGeneration(config).save_pretrained(folder)
    if steps:
        _teach(folder, steps)
    return str(folder)


def _teach(folder, steps):
    import torch

    from hilum.records import Report
    from hilum.tasks.findings.generative.model import GenerativeFindings, Options
    from hilum.text.document import Document

    model = GenerativeFindings(Options(str(folder), multitask=False, lean=False), {})
    examples = [e for gold in finding_gold() for e in model.examples(Document(Report(gold.id, gold.text)), gold)]
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(steps):
        optimizer.zero_grad()
        model(examples).backward()
        optimizer.step()
    model.t5.network.save_pretrained(folder)
