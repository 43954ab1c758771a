"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from coterie.cli.commands import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|pycon|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "sh":
            for arguments in re.findall(r"^(?:uv run )?coterie (.*)", code, re.MULTILINE):
                result = CliRunner().invoke(app, shlex.split(arguments, comments=True))
                assert result.exit_code == 0, result.output
        elif code.startswith(">>>"):
            example = doctest.DocTestParser().get_doctest(code, {}, page.name, None, 0)
            example.globs = names
            assert not doctest.DocTestRunner().run(example, clear_globs=False).failed
        else:
            exec(compile(code, page.name, "exec"), names)


def test_links_lead_to_files():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
