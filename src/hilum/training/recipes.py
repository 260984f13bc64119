"""Recipes by name or from a file, with the command line's overrides, checked before any work starts."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from hilum.catalog import TRAINED
from hilum.errors import HilumError
from hilum.nn.recipe import Recipe

FOLDER = Path(__file__).parent.parent / "recipes"


def packaged_recipes() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """A packaged recipe, a TOML file, or a model's recipe.json. An override reads "training.epochs=3".

    Its `model` comes back with every option filled in.
    """
    path = FOLDER / f"{name}.toml" if name in packaged_recipes() else Path(name)
    if not path.is_file():
        raise HilumError(f"There is no recipe {name!r}. Give a TOML file or one of {', '.join(packaged_recipes())}.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        fields = msgspec.json.decode(text, type=dict) if path.suffix == ".json" else tomllib.loads(text)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise HilumError(f"The recipe {name} cannot be read: {error}.") from None
    for override in overrides:
        _override(fields, override)
    recipe: Recipe = _checked(fields, Recipe, f"The recipe {name}")
    if recipe.architecture not in TRAINED:
        raise HilumError(f"The recipe {name} names an unknown architecture. Choose from {', '.join(TRAINED)}.")
    options = _checked(recipe.model, TRAINED[recipe.architecture].load().Options, f"[model] in the recipe {name}")
    return msgspec.structs.replace(recipe, model=msgspec.to_builtins(options))


def _checked(fields: dict[str, Any], kind: Any, where: str) -> Any:
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise HilumError(f"{where} is not valid: {error}.") from None


def _override(fields: dict[str, Any], override: str) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals or not key:
        raise HilumError(f"--set takes KEY=VALUE, as in training.epochs=3, not {override!r}.")
    *tables, name = key.split(".")
    for table in tables:
        if fields.get(table) is None:
            fields[table] = {}
        fields = fields[table]
        if not isinstance(fields, dict):
            raise HilumError(f"--set {key}: {table} is not a table.")
    try:
        fields[name] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        fields[name] = text
