"""The classifier of Peng et al. (2020), section 3.3.2: P(c | X) = softmax(a h0 + b), where h0 is the state of [CLS]."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from hilum.nn.network import Labels, Saved
from hilum.records import Node
from hilum.tasks.nodes.learned import Passage, StationModel, StationOptions, pieces_at
from hilum.tasks.nodes.targets import Target
from hilum.text.measurements import find_measurements
from hilum.text.sentences import Sentence

TAG = "$BMK$"


class BookmarkOptions(StationOptions, frozen=True):
    window: Annotated[int, Meta(ge=8)] = 128
    """The most pieces that are read. Of a longer sentence, they are those around the bookmark."""


class BookmarkBert(StationModel):
    """Reads a sentence once for each measurement. A station that is only named keeps the rules' label."""

    Options = BookmarkOptions
    new_tokens = (TAG,)

    def __init__(self, options: BookmarkOptions, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.encoder.window = min(self.encoder.window, options.window)

    def learns_from(self, sentence: Sentence, node: Node) -> bool:
        start, end = node.start - sentence.start, node.end - sentence.start
        return any(size.start < end and start < size.end for size in find_measurements(sentence.parse))

    def passages(self, sentence: Sentence, nodes: Sequence[Node]) -> list[Passage]:
        text, passages = sentence.parse.text, []
        for node in nodes:
            start = max(node.start - sentence.start, 0)
            [encoding] = self.encoder.tokenize([text[:start] + TAG + text[node.end - sentence.start :]])
            position, _ = pieces_at(encoding, start, start + len(TAG))
            passages.append(Passage(tuple(self.encoder.around(encoding.ids, position)), ((0, 1),)))
        return passages

    def pick(self, targets: Sequence[Target]) -> list[str]:
        named = [None if target.is_measured else target.worded for target in targets]
        scores = self.log_probabilities([target for target, name in zip(targets, named, strict=True) if not name])
        best = iter(scores.argmax(-1).tolist())
        return [name or self.stations[next(best)] for name in named]
