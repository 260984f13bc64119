"""What makes two runs the same run, so that one is never resumed with another's input or settings."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import hilum
from hilum.errors import HilumError
from hilum.io.read import ReadOptions
from hilum.io.write.staging import Staging
from hilum.pipeline import Settings


def identify(sources: Sequence[str], options: ReadOptions, settings: Settings, staging: Staging) -> dict[str, str]:
    """All that decides a run's output, each part under the name that a refusal gives it."""
    return {
        "input": fingerprint(sources, ignore=[staging.folder, *staging.targets]),
        "reading options": ascii(options),
        "output settings": f"{type(staging.form).__name__} {staging.form.layout.text}",
        **identify_settings(settings),
    }


def identify_settings(settings: Settings) -> dict[str, str]:
    """All that decides a report's record, besides the report."""
    return {
        "tasks": ",".join(settings.tasks),
        "models": fingerprint(_model_files(settings.models)),
        "vocabulary": fingerprint([settings.vocabulary] if settings.vocabulary else []),
        "rules (Hilum has changed)": _package(),
    }


def refuse_overlap(sources: Sequence[str], staging: Staging) -> None:
    """Refuse an output that would replace an input, or that would itself be read as part of an input folder."""
    for target in staging.existing():
        for source in filter(Path.exists, map(Path, sources)):
            if source.samefile(target) or source.resolve() in target.resolve().parents:
                raise HilumError(f"{target} would be both input and output. Write the results somewhere else.")


def fingerprint(paths: Iterable[str | Path], ignore: Iterable[Path] = ()) -> str:
    """A digest of each file's content, and of the names and sizes in each folder, less those in `ignore`."""
    digest = hashlib.sha256()
    ignored = {str(path.resolve()) for path in ignore}
    for path in map(Path, paths):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        elif path.is_dir():
            for entry in _listing(str(path.resolve()), ignored):
                digest.update(ascii(entry).encode())
        elif not path.exists():
            digest.update(os.fsencode(path))
    return digest.hexdigest()


def _listing(folder: str, ignored: set[str]) -> Iterator[tuple[str, int]]:
    for parent, folders, files in os.walk(folder):
        prefix = parent + os.sep
        folders[:] = sorted(name for name in folders if name[0] != "." and prefix + name not in ignored)
        for name in sorted(files):
            if name[0] != "." and prefix + name not in ignored:
                yield name, os.lstat(prefix + name).st_size


@cache
def _package() -> str:
    package = Path(hilum.__file__).parent
    return fingerprint([package], ignore=package.rglob("__pycache__"))


def _model_files(models: Iterable[str]) -> Iterator[Path]:
    """Retraining keeps a model's names and sizes, so its files are told apart by content."""
    for model in map(Path, models):
        yield from sorted(filter(Path.is_file, model.rglob("*"))) if model.is_dir() else [model]
