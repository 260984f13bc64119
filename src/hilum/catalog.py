"""Every annotator by task and name. None is imported until it is asked for."""

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, cast

from hilum.errors import HilumError, require
from hilum.tasks import Annotator

TEXT_TASKS = ("labels", "findings", "nodes", "impression")
TASKS = (*TEXT_TASKS, "xray")
RELEASED = "torchxrayvision:"
"""Before the name or the file of one of that library's networks, it makes a model that needs no training."""


class Entry(NamedTuple):
    task: str
    path: str
    """As "module:class"."""
    extra: str | None = None

    def load(self) -> Any:
        module, _, name = self.path.partition(":")
        return getattr(require(module, self.extra) if self.extra else import_module(module), name)


BUILT_IN = {
    "labels-rules": Entry("labels", "hilum.tasks.labels.rules:LabelRules"),
    "findings-rules": Entry("findings", "hilum.tasks.findings.rules:FindingRules"),
    "nodes-rules": Entry("nodes", "hilum.tasks.nodes.rules:NodeRules"),
    "nodes-paper-sentences": Entry("nodes", "hilum.tasks.nodes.paper:PaperSentenceRules"),
    "nodes-nearest-keyword": Entry("nodes", "hilum.tasks.nodes.paper:NearestKeyword"),
    "impression-rules": Entry("impression", "hilum.tasks.impression.rules:ImpressionRules"),
    "xray-indication": Entry("xray", "hilum.tasks.xray.baseline:IndicationLabeler"),
}
"""Annotators that need no training. `--model` takes these names too."""

TRAINED = {
    "mspert": Entry("findings", "hilum.tasks.findings.learned.mspert:MSpERT", "models"),
    "findings-tagger": Entry("findings", "hilum.tasks.findings.learned.tagger:Tagger", "models"),
    "findings-t5": Entry("findings", "hilum.tasks.findings.generative.model:GenerativeFindings", "models"),
    "bookmark-bert": Entry("nodes", "hilum.tasks.nodes.bookmark_bert:BookmarkBert", "models"),
    "station-reader": Entry("nodes", "hilum.tasks.nodes.reader:StationReader", "models"),
    "impression-gru": Entry("impression", "hilum.tasks.impression.learned.gru:GruDrafter", "models"),
    "impression-t5": Entry("impression", "hilum.tasks.impression.learned.t5:T5Drafter", "models"),
    "impression-neighbours": Entry(
        "impression", "hilum.tasks.impression.learned.neighbours:NeighbourDrafter", "models"
    ),
    "impression-consensus": Entry("impression", "hilum.tasks.impression.learned.consensus:ConsensusDrafter", "models"),
    "xray-regional": Entry("xray", "hilum.tasks.xray.regional:Regional", "xray"),
    "xray-mmbt": Entry("xray", "hilum.tasks.xray.mmbt:Mmbt", "xray"),
    "xray-image": Entry("xray", "hilum.tasks.xray.mmbt:ImageOnly", "xray"),
    "xray-text": Entry("xray", "hilum.tasks.xray.mmbt:TextOnly", "xray"),
    "xray-attentive": Entry("xray", "hilum.tasks.xray.attentive:Attentive", "xray"),
    "xray-pretrained": Entry("xray", "hilum.tasks.xray.pretrained:Pretrained", "xray"),
}
"""The architectures that recipes and model directories name. Each is a `LearnedModel`."""


def choose_annotators(tasks: tuple[str, ...], models: tuple[str, ...]) -> dict[str, Annotator]:
    """The annotator of each task: its rules, the one of `models` that serves it, or an ensemble of several."""
    chosen: dict[str, list[str]] = {task: [] for task in tasks}
    for model in models:
        if (task := task_of(model)) not in chosen:
            raise HilumError(f"The model {model} serves the task {task}, which was not asked for. Add it to --tasks.")
        chosen[task].append(model)
    if chosen.get("xray") == []:
        raise HilumError(
            f"The task xray has no rules. Give --model with a directory from `hilum train xray`, or with "
            f"{RELEASED}densenet121-res224-all, which needs no training."
        )
    return {task: _together(task, names or [f"{task}-rules"]) for task, names in chosen.items()}


def baseline_of(task: str) -> str:
    """What a trained model has to beat: the task's rules or, as an image has none, the labeler on the indication."""
    return "xray-indication" if task == "xray" else f"{task}-rules"


def task_of(model: str) -> str:
    """The task that a built-in name, a model directory or a Hugging Face name serves."""
    if model.startswith(RELEASED):
        return "xray"
    return (BUILT_IN[model] if model in BUILT_IN else _trained(model)[0]).task


def load_model(model: str, fast: bool = True) -> Annotator:
    """Without `fast`, a trained model runs in PyTorch even if it has a fast form."""
    if model in BUILT_IN:
        return cast(Annotator, BUILT_IN[model].load()())
    if model.startswith(RELEASED):
        return cast(Annotator, require("hilum.tasks.xray.pretrained", "xray").load_released(model))
    from concurrent.futures import ThreadPoolExecutor

    from hilum.nn.directory import verify

    entry, directory, manifest = _trained(model)
    with ThreadPoolExecutor() as threads:  # Checking the files takes about as long as importing PyTorch.
        verified = threads.submit(verify, directory, manifest)
        kind = entry.load()
    verified.result()
    trained: Annotator = require("hilum.nn.storage", "models").load_network(kind, directory, manifest, fast)
    trained.name = manifest.name
    return trained


def _together(task: str, models: list[str]) -> Annotator:
    if len(models) == 1:
        return load_model(models[0])
    from hilum.tasks.ensemble import Ensemble

    return Ensemble(task, [load_model(model) for model in models])


def _trained(model: str) -> tuple[Entry, Path, Any]:
    from hilum.nn.directory import find_model, read_manifest

    if "/" not in model and not Path(model).exists():
        raise HilumError(f"Unknown model {model!r}. Give a model directory, or one of {', '.join(BUILT_IN)}.")
    directory = find_model(model)
    manifest = read_manifest(directory)
    if manifest.architecture not in TRAINED:
        raise HilumError(f"{model} holds a {manifest.architecture!r} model, which this version of Hilum does not have.")
    return TRAINED[manifest.architecture], directory, manifest
