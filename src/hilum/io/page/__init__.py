"""The page: its files, and the names that it draws on. The service and the HTML output both show it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hilum.io.read.limits import SET_ASIDE
from hilum.records import CHEXPERT_CLASSES
from hilum.terminology.anatomy import CATEGORIES
from hilum.terminology.stations import ontology

ASSETS = Path(__file__).parent / "assets"


def terminology(own_classes: Iterable[str] = ()) -> dict[str, Any]:
    """In order: the classes, the anatomy as "Parent/Child", each station's parent, and codes that are no failure."""
    return {
        "classes": list(dict.fromkeys((*CHEXPERT_CLASSES, *own_classes))),
        "anatomy": list(CATEGORIES),
        "stations": {name: station.parent for name, station in ontology().station.items()},
        "set_aside": SET_ASIDE,
    }
