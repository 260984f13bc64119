import pytest

pytest.importorskip("torch")

from hilum import HilumError
from hilum.training.recipes import load_recipe, packaged_recipes


@pytest.mark.parametrize("name", packaged_recipes())
def test_packaged_recipes_are_valid(name):
    recipe = load_recipe(name)
    assert recipe.description and recipe.model.get("checkpoint", "needs none")


def test_a_file_is_read_and_overridden(tmp_path):
    (tmp_path / "mine.toml").write_text('architecture = "mspert"\n[training]\nepochs = 3\n', encoding="utf-8-sig")
    recipe = load_recipe(str(tmp_path / "mine.toml"), ["training.learning_rate=1e-4", "model.checkpoint=a/b"])
    assert (recipe.training.epochs, recipe.training.learning_rate, recipe.model["checkpoint"]) == (3, 1e-4, "a/b")


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("training.epoch=3", "unknown field `epoch`"),
        ("training.epochs=0", "training.epochs"),
        ("training.learning_rate=fast", "learning_rate"),
        ("training.learning_rate=inf", "learning_rate"),
        ("training.decay=steep", "decay"),
        ("model.widht=3", "unknown field `widht`"),
        ("architecture=magic", "unknown architecture"),
        ("architecture.x=1", "not a table"),
        ("epochs", "KEY=VALUE"),
    ],
)
def test_a_faulty_setting_is_named(override, cause):
    with pytest.raises(HilumError, match=cause):
        load_recipe("findings", [override])


def test_a_missing_or_broken_recipe_is_named(tmp_path):
    with pytest.raises(HilumError, match=r"one of .*mspert"):
        load_recipe("finding")
    (tmp_path / "bad.toml").write_text("epochs = = 3")
    with pytest.raises(HilumError, match="line 1"):
        load_recipe(str(tmp_path / "bad.toml"))
