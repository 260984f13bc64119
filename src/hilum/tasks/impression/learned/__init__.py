"""Learned drafts: models that propose, and the checks that every proposal must pass."""
