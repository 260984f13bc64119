"""Model-written cases, as JSON Lines with a `kind`, a `text` and what to `expect`. Only what it lists is judged."""

import json

import pytest


def by_kind(folder):
    """One test parameter for each kind of case in the folder."""
    kinds = {}
    for path in sorted(folder.glob("*.jsonl")):
        with path.open(encoding="utf-8") as lines:
            for case in map(json.loads, lines):
                kinds.setdefault(case["kind"], []).append(case)
    return [pytest.param(cases, id=kind) for kind, cases in kinds.items()]
