"""A T5 with its tokenizer, in PyTorch or in CTranslate2's int8. Both forms have one interface.

T5's tokenizer loses signs such as < and µ, and reads "1½" as "112". Never take a measurement from generated text.
"""

import copy
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from hilum.errors import HilumError
from hilum.nn.batching import map_batches
from hilum.nn.beam import Hypothesis, beam_search, ranked
from hilum.nn.network import FAST, Saved
from hilum.nn.packed import decoder_states
from hilum.nn.pretrained import pretrained
from hilum.nn.transformer import Transformer

FOLDER = "seq2seq"
MAX_SOURCE = 1536
"""The most pieces in a prompt."""

_PIECES_IN_BATCH = 2048
_RIVALS = 2048
_SHORTLIST = "vmap.txt"
"""CTranslate2's vocabulary map. A line that opens with a tab lists the pieces that any source may be given."""


class Pair(NamedTuple):
    """A prompt and its answer, as pieces."""

    source: list[int]
    target: list[int]


class Generation(NamedTuple):
    """An answer, with the counts of pieces read and written. It is not `finished` if a limit stopped it."""

    text: str
    finished: bool
    read: int
    written: int


class Seq2Seq(Transformer):
    """`checkpoint` is a folder or a Hugging Face name, and `folder` its place in a model directory."""

    def __init__(self, checkpoint: str, saved: Saved | None = None, folder: str = FOLDER, dropout: float = 0.1) -> None:
        super().__init__(checkpoint, saved, folder, partial(_load, dropout=dropout), "Translator")
        self.shortlist: set[int] = set()
        """The pieces of the training data. The fast form searches only these, if a source has no others."""
        self._start: int = self.config["pad_token_id"]
        self._end: int = self.config["eos_token_id"]
        if saved and saved.fast and (listed := saved.directory / FAST / folder / _SHORTLIST).exists():
            self.shortlist = set(self._ids(listed.read_text(encoding="utf-8").split()))

    def encode(self, text: str) -> list[int]:
        """The pieces of a text, with the end mark. Nothing is cut, and a "</s>" in the text does not end it."""
        pieces = self.tokenizer.encode(text, add_special_tokens=False).ids
        return [*(piece for piece in pieces if piece != self._end), self._end]

    def freeze_vocabulary(self) -> None:
        """Leave the embeddings and the output layer as they are: two fifths of a small T5's weights."""
        for layer in (self.network.shared, self.network.encoder.embed_tokens, self.network.decoder.embed_tokens):
            layer.requires_grad_(False)
        self.network.lm_head.requires_grad_(False)

    def forward(self, pairs: Sequence[Pair], rivals: Iterable[int] | None = None) -> torch.Tensor:
        """The mean cross-entropy of the targets' pieces.

        With `rivals`, the softmax is over those pieces, the batch's own and a random sample, not the whole vocabulary.
        """
        network = self.network
        states = decoder_states(network, [p.source for p in pairs], [[self._start, *p.target[:-1]] for p in pairs])
        if network.config.scale_decoder_outputs:
            states = states * network.model_dim**-0.5
        wanted = torch.tensor([piece for pair in pairs for piece in pair.target], device=states.device)
        output = network.lm_head.weight
        if rivals is not None:
            named = {*rivals, *(piece for pair in pairs for piece in (*pair.source, *pair.target))}
            # A fixed count, so that the matrix product has one shape.
            order = torch.rand(len(output)).index_fill(0, torch.tensor(list(named)), 2.0)
            kept = order.topk(min(max(_RIVALS, len(named)), len(output))).indices.sort().values.to(output.device)
            output, wanted = output[kept], torch.searchsorted(kept, wanted)
        return functional.cross_entropy(functional.linear(states, output).float(), wanted)

    def generate(self, prompts: Sequence[str], limits: Sequence[int], beams: int = 1) -> list[Generation]:
        """An answer to each prompt, of at most its limit of pieces. A prompt over MAX_SOURCE gets an unfinished ""."""
        jobs = [(self.encode(prompt), limit) for prompt, limit in zip(prompts, limits, strict=True)]

        def work(batch: list[tuple[list[int], int]]) -> Iterable[Generation]:
            sources = [source for source, _ in batch]
            if len(sources[-1]) > MAX_SOURCE:
                return [Generation("", False, 0, 0)] * len(batch)
            decode = self._decode if self.fast is None else self._decode_fast
            outputs = decode(sources, max(limit for _, limit in batch), beams)
            return (self._answer(ids[:limit], len(source)) for (source, limit), ids in zip(batch, outputs, strict=True))

        # CTranslate2 drops each answer from its batch as it ends. transformers carries it along, so it gets fewer.
        budget = _PIECES_IN_BATCH // (1 if self.fast is not None else 4)
        return map_batches(work, jobs, lambda job: len(job[0]), budget)

    def _answer(self, ids: list[int], read: int) -> Generation:
        finished = self._end in ids
        written = ids.index(self._end) + 1 if finished else len(ids)
        return Generation(self.tokenizer.decode(ids[:written]), finished, read, written)

    def _decode(self, sources: list[list[int]], limit: int, beams: int) -> list[list[int]]:
        ids, mask = self.padded(sources)
        output = self.network.generate(
            input_ids=ids,
            attention_mask=mask,
            max_new_tokens=limit,
            num_beams=beams,
            do_sample=False,
            decoder_start_token_id=self._start,
        )
        rows: list[list[int]] = output[:, 1:].tolist()
        return rows

    def _decode_fast(self, sources: list[list[int]], limit: int, beams: int) -> list[list[int]]:
        return [self._ids(result.hypotheses[0]) for result in self._translate(sources, limit, beams)]

    def _translate(self, sources: list[list[int]], limit: int, beams: int, **settings: Any) -> Any:
        return self.fast.translate_batch(
            [[self.tokenizer.id_to_token(piece) for piece in ids] for ids in sources],
            beam_size=beams,
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=limit,
            return_end_token=True,
            **settings,
        )

    def _ids(self, pieces: Iterable[str]) -> list[int]:
        return [self.tokenizer.token_to_id(piece) or self._start for piece in pieces]

    def search(self, sources: Sequence[list[int]], beams: int, limit: int) -> list[list[Hypothesis]]:
        """Each source's answers that end within `limit` pieces, by beam search, the best score first."""
        if self.fast is None:
            return map_batches(lambda batch: self._search(batch, beams, limit), sources, len, _PIECES_IN_BATCH)
        # With a length penalty, CTranslate2 stops once `beams` answers have ended, though the likeliest is still open.
        settings = {"length_penalty": 0, "num_hypotheses": beams, "return_scores": True}
        batches = {"max_batch_size": _PIECES_IN_BATCH, "batch_type": "tokens"}
        results: dict[int, Any] = {}
        for listed in (True, False):
            own = {row: source for row, source in enumerate(sources) if self.shortlist.issuperset(source) == listed}
            found = self._translate(list(own.values()), limit, beams, use_vmap=listed, **settings, **batches)
            results.update(zip(own, found, strict=True))
        return [self._finished(results[row]) for row in range(len(sources))]

    def _finished(self, result: Any) -> list[Hypothesis]:
        found = zip(map(self._ids, result.hypotheses), result.scores, strict=True)
        return ranked(Hypothesis(ids[:-1], score) for ids, score in found if ids[-1:] == [self._end])

    def _search(self, sources: list[list[int]], beams: int, limit: int) -> list[list[Hypothesis]]:
        ids, mask = self.padded(sources)
        memory, cache = self.network.encoder(input_ids=ids, attention_mask=mask)[0], None

        def step(rows: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
            nonlocal memory, mask, cache
            memory, mask = memory[rows], mask[rows]
            if cache is not None:
                cache.reorder_cache(rows)
            output = self.network(
                encoder_outputs=(memory,),
                attention_mask=mask,
                decoder_input_ids=tokens[:, None].to(memory.device),
                cache=cache,
                use_cache=True,
            )
            cache = output.cache
            return functional.log_softmax(output.logits[:, 0], -1)

        return beam_search(step, len(sources), self._start, self._end, beams, limit)

    def save_fast(self, directory: Path) -> None:
        with TemporaryDirectory(dir=directory) as folder:
            _ready_for_int8(self.network).save_pretrained(folder)
            self._full_tokenizer.save_pretrained(folder)
            self.convert(Path(folder), directory)
        if self.shortlist:
            pieces = " ".join(self.tokenizer.id_to_token(piece) or "" for piece in sorted(self.shortlist))
            (directory / FAST / self.folder / _SHORTLIST).write_text(f"\t{pieces}\n", encoding="utf-8")


@torch.no_grad()
def _ready_for_int8(network: Any) -> Any:
    """A copy that gives the same probabilities, with the last norm's gains moved into a centred output layer.

    A few of those gains are tens of times the rest. Rounding such states to 8 bits would lose the other channels.
    """
    network = copy.deepcopy(network)
    gains, output = network.decoder.final_layer_norm.weight, network.lm_head.weight
    network.lm_head.weight = torch.nn.Parameter((output - output.mean(0)) * gains)
    gains.fill_(1.0)
    return network


def _load(checkpoint: str, dropout: float) -> tuple[Any, Any]:
    import transformers

    with pretrained(checkpoint) as source:
        kind: Any = transformers.AutoModelForSeq2SeqLM
        network = kind.from_pretrained(**source, dtype=torch.float32, dropout_rate=dropout)
        tokenizer = transformers.AutoTokenizer.from_pretrained(**source)
    if network.config.model_type != "t5":
        raise HilumError(f"The checkpoint {checkpoint} is not a T5.")
    for layer in network.modules():
        if type(getattr(layer, "act", None)).__name__ == "NewGELUActivation":
            layer.act = torch.nn.GELU("tanh")  # The same function in one kernel.
    return network, tokenizer
