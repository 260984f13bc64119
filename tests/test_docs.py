import re
from pathlib import Path

import pytest

import hilum

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/labels.md"])
def test_python_examples_print_what_they_say(page, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    program = "\n".join(blocks(page, "python"))
    exec(program, {})
    promised = re.findall(r"print\(.*\)  # (.*)", program)
    assert promised
    assert set(promised) <= set(capsys.readouterr().out.splitlines())


def test_the_example_vocabulary_works(tmp_path):
    (tmp_path / "site.toml").write_text(blocks("docs/vocabulary.md", "toml")[0], encoding="utf-8")
    record = hilum.Pipeline("labels", vocabulary=tmp_path / "site.toml").analyze("COPD. Edema is nowhere in sight.")
    assert record.labels == {"Emphysema": "present", "Edema": "absent"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
