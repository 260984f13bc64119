"""Every annotator by task and name. None is imported until it is asked for."""

from importlib import import_module
from typing import NamedTuple

from hilum.errors import HilumError, require
from hilum.tasks import Annotator

TEXT_TASKS = ("labels", "findings", "nodes", "impression")


class Entry(NamedTuple):
    task: str
    path: str
    """As "module:class"."""
    extra: str | None = None

    def load(self) -> type:
        module, _, name = self.path.partition(":")
        found: type = getattr(require(module, self.extra) if self.extra else import_module(module), name)
        return found


BUILT_IN = {
    "labels-rules": Entry("labels", "hilum.tasks.labels.rules:LabelRules"),
    "findings-rules": Entry("findings", "hilum.tasks.findings.rules:FindingRules"),
    "nodes-rules": Entry("nodes", "hilum.tasks.nodes.rules:NodeRules"),
    "impression-rules": Entry("impression", "hilum.tasks.impression.rules:ImpressionRules"),
}
"""Annotators that need no training. `--model` takes these names too."""


def choose_annotators(tasks: tuple[str, ...], models: tuple[str, ...]) -> dict[str, Annotator]:
    """The annotator of each task: its rules, unless one of `models` serves it."""
    chosen: dict[str, Annotator] = {}
    for model in models:
        if model not in BUILT_IN:
            raise HilumError(f"Unknown model {model!r}. The built-in ones are {', '.join(BUILT_IN)}.")
        chosen[BUILT_IN[model].task] = BUILT_IN[model].load()()
    return {task: chosen.get(task) or BUILT_IN[f"{task}-rules"].load()() for task in tasks}
