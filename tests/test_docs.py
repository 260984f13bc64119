"""The manual's examples work, and its links lead somewhere."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from running import hilum as run
from tiny import make_checkpoint
from tiny_t5 import make_t5
from tiny_xray import SIZE, make_dino, studies

import hilum
from hilum.cli import build_app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

NEEDS_MORE = re.compile(r"^hilum serve|--ray|torchxrayvision:|DATA|gold/|MIMIC|mimic")
"""Commands that never end, or need a cluster, a download or a data set. Only their options are checked."""


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    shell = "\n".join(blocks(page, "sh")).replace("\\\n", " ").replace("$seed", "0")
    found = re.findall(r'^ *(hilum (?:[^"\n]|"[^"]*")*)', shell, re.MULTILINE)
    return [command for command in found if "$" not in command]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/labels.md"])
def test_python_examples_print_what_they_say(page, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    program = "\n".join(blocks(page, "python"))
    exec(program, {})
    promised = re.findall(r"print\(.*\)  # (.*)", program)
    assert promised
    assert set(promised) <= set(capsys.readouterr().out.splitlines())


@pytest.fixture(scope="module")
def made_small(tmp_path_factory):
    """The options that cut each recipe down to a tiny checkpoint and a few steps."""
    folder, short = tmp_path_factory.mktemp, ["--epochs=1", "--set=pretraining.epochs=1", "--set=fast=false"]
    bert = [f"--checkpoint={make_checkpoint(folder('bert'))}", *short]
    dino = [f"--checkpoint={make_dino(folder('dino'))}", f"--set=model.size={SIZE}", "--set=model.layers=[1]"]
    return {
        "findings": bert,
        "nodes": [*bert, "--set=model.generated=20", "--set=model.repeats=1"],
        "findings-t5": [f"--checkpoint={make_t5(folder('t5'), steps=100)}", *short],
        "impression": [],
        "xray": [*dino, "--set=fast=false"],
    }


def make_input(path, made_small):
    """Whatever a command names and the page has not made: reports with images, gold, or a model."""
    if path.suffix == ".csv":
        rows = [
            (f"a{n}", f"{s.text}\nIMPRESSION: No acute disease.", s.image, 50 + n)
            for n, s in enumerate(studies(Path()))
        ]
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("id", "report", "image", "age"), *rows])
    elif path.suffix == ".jsonl":
        hilum.write(hilum.Pipeline().stream(hilum.read(*sorted(ROOT.glob("examples/*"))[4:7])), path)
    elif "model" in path.name:
        assert not run(
            "train", "findings", "--unlabelled", ROOT / "examples", *made_small["findings"], "-o", path
        ).status
    else:
        shutil.copytree(ROOT / "examples", path)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=page_name)
def test_commands_run(page, made_small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in commands(page):
        _, name, *words = shlex.split(command, comments=True)
        typer.main.get_command(build_app(name)).commands[name].make_context(name, [*words])
        if NEEDS_MORE.search(command):
            continue
        for before, word in zip(["", *words], words, strict=False):
            if before == "-o":
                shutil.rmtree(word, ignore_errors=True)
                for old in Path().glob(f"{Path(word).stem}*{Path(word).suffix}"):
                    old.unlink()
            elif re.fullmatch(r"[\w-]+(\.csv|\.jsonl|-model|/)", word) and not Path(word).exists():
                make_input(Path(word), made_small)
        result = run(name, *words, *(made_small[words[0]] if name == "train" else ()))
        assert result.status == 0, f"{command}: {result.err}"


def test_the_example_vocabulary_works(tmp_path):
    (tmp_path / "site.toml").write_text(blocks("docs/vocabulary.md", "toml")[0], encoding="utf-8")
    record = hilum.Pipeline("labels", vocabulary=tmp_path / "site.toml").analyze("COPD. Edema is nowhere in sight.")
    assert record.labels == {"Emphysema": "present", "Edema": "absent"}


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
