"""Turn radiology reports into structured data, on your own machine."""

from hilum.errors import HilumError
from hilum.io.read import read
from hilum.io.write import write
from hilum.pipeline import Pipeline, analyze
from hilum.records import Analysis, Evidence, Failure, Finding, Impression, Node, Report, Section, Span
from hilum.tasks.impression import check_impression

__all__ = [
    "Analysis",
    "Evidence",
    "Failure",
    "Finding",
    "HilumError",
    "Impression",
    "Node",
    "Pipeline",
    "Report",
    "Section",
    "Span",
    "analyze",
    "check_impression",
    "read",
    "write",
]
