"""Cross-validate a recipe that has no weights over the train and dev parts, in eight folds.

python benchmarks/impression_folds.py GOLD impression [model.neighbours=40 ...]
"""

import argparse
from pathlib import Path

import msgspec
from impression_models import LABEL_F1, documents

from hilum.catalog import TRAINED
from hilum.io.gold import load_gold
from hilum.records import Analysis
from hilum.tasks.impression.score import HEADLINE, score
from hilum.training.recipes import load_recipe

FOLDS = 8


def held_out(gold: list[Analysis], name: str, settings: list[str]) -> list[Analysis]:
    """Each report's record, from a model that was given the other folds."""
    recipe = load_recipe(name, settings)
    kind, records = TRAINED[recipe.architecture].load(), list(gold)
    for fold in range(FOLDS):
        model = kind(msgspec.convert(recipe.model, kind.Options), {})
        taught = [record for at, record in enumerate(gold) if at % FOLDS != fold]
        model.remember(documents(taught), taught)
        asked = documents(gold[fold::FOLDS])
        answers = zip(asked, model.annotate(asked), strict=True)
        records[fold::FOLDS] = [Analysis(d.report.id, d.text, warnings=d.warnings, **fields) for d, fields in answers]
    return records


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gold", type=Path)
    parser.add_argument("recipe")
    parser.add_argument("settings", nargs="*")
    given = parser.parse_args()
    reports = load_gold(given.gold / "train.jsonl") + load_gold(given.gold / "dev.jsonl")
    figures = score(reports, held_out(reports, given.recipe, given.settings)).figures()
    print(f"ROUGE-2 {figures[HEADLINE]:.2f}, label F1 {100 * figures[LABEL_F1]:.1f}")
