"""The manual's examples run, and its links lead somewhere, and its reference is current."""

import doctest
import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import coterie
from coterie.cli.commands import app
from docs import make_api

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


def test_the_reference_is_current_and_has_every_public_name():
    page = make_api.page()
    assert make_api.PAGE.read_text("utf-8") == page, "run `python docs/make_api.py`"
    assert [name for name in coterie.__all__ if f"`{name}`" not in page] == []


PUBLIC = {
    getattr(each, "fget", each).__qualname__: each
    for each in [
        *make_api.FUNCTIONS,
        *make_api.ESTIMATORS,
        *(member for _, member in make_api.members(*make_api.ESTIMATORS)),
        *make_api.public_datasets(),
    ]
}


@pytest.mark.parametrize("name", PUBLIC)
def test_docstrings_give_every_parameter_and_the_result(name):
    thing = PUBLIC[name]
    sections = make_api.sections(thing)
    assert sections[""]
    if isinstance(thing, property):
        return
    heads = re.findall(r"^(\w[\w, ]*?) : ", sections.get("Parameters", ""), re.MULTILINE)
    documented = sorted(each for head in heads for each in head.split(", "))
    assert documented == sorted(each.name for each in make_api.parameters(thing))
    if not inspect.isclass(thing) and inspect.signature(thing).return_annotation not in (
        None,
        "None",
    ):
        assert "Returns" in sections
