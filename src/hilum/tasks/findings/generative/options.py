"""The [model] table of a generative recipe. docs/generative.md describes each setting."""

from typing import Annotated

from msgspec import Meta, Struct

from hilum.tasks.findings.generative.contexts import ContextKind
from hilum.tasks.findings.generative.pipelines import Pipeline
from hilum.tasks.findings.generative.prompts import Style


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    checkpoint: str = "google/flan-t5-small"
    prompts: Style = "compact"
    pipeline: Pipeline = "blocks"
    also_learn: tuple[Pipeline, ...] = ()
    multitask: bool = True
    subtask_share: Annotated[float, Meta(gt=0, le=1)] | None = None
    lean: bool = True
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    second_pass: bool = False
    contexts: tuple[ContextKind, ...] = ()
    pool: str = ""
    anatomy_filter: bool = True
    normaliser: str = ""

    def __post_init__(self) -> None:
        if self.prompts == "paper" and {"blocks", "one-step"} <= self.learned:
            raise ValueError("The paper's prompts ask blocks and one-step in the same words, so learn only one of them")
        if ("retrieval" in self.contexts) != bool(self.pool):
            raise ValueError("The context 'retrieval' and a pool of reports to retrieve from go together")
        if self.normalises_again and not (self.normaliser or self.multitask or self.has_third_step):
            raise ValueError("A second pass needs a normaliser, multitask training or the three-step pipeline")

    @property
    def learned(self) -> set[Pipeline]:
        return {self.pipeline, *self.also_learn}

    @property
    def has_third_step(self) -> bool:
        return not self.learned.isdisjoint(("three-step", "normaliser"))

    @property
    def normalises_again(self) -> bool:
        return bool(
            self.second_pass or self.contexts or self.normaliser or self.pipeline in ("three-step", "normaliser")
        )
