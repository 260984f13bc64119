"""A draft impression from the findings, and a checker for any impression."""

from hilum.tasks.impression.check import check_impression

__all__ = ["check_impression"]
