import re
import runpy
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import edgewright as ew
from edgewright import testing
from edgewright.study.design import read_design

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {page.name: re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8")) for page in PAGES}


@pytest.mark.parametrize("page", [name for name, blocks in EXAMPLES.items() if blocks])
def test_the_examples_run(page):
    names = {}
    exec("\n".join(EXAMPLES[page]), names)
    assert names["fit"].converged if "fit" in names else "assert " in "".join(EXAMPLES[page])


def test_the_solver_table_is_what_the_solvers_say():
    script = runpy.run_path(str(ROOT / "docs/solver_table.py"))
    assert script["updated_page"]() == script["PAGE"].read_text("utf-8")


def test_every_method_is_documented():
    page = (ROOT / "docs/methods.md").read_text("utf-8")
    built_in = [entry.name for entry in ew.get_registry().of("method") if entry.package == "edgewright"]
    assert [name for name in built_in if f"| `{name}` |" not in page] == []


@pytest.mark.parametrize("text", re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/recipes.md").read_text("utf-8")))
def test_the_recipe_files_are_valid(text):
    frame = pd.DataFrame(testing.Table(4, 100).values, columns=list("abcd"))
    assert ew.fit(frame, tomllib.loads(text)).converged


def test_every_law_is_documented():
    page = (ROOT / "docs/plugins.md").read_text("utf-8")
    for role, laws in testing.law.LAWS.items():
        assert f"| {role.capitalize()} | {', '.join(f'`{law.name}`' for law in laws)} |" in page


def test_the_study_files_are_valid(tmp_path):
    for k, text in enumerate(re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/studies.md").read_text("utf-8"))):
        (tmp_path / f"{k}.toml").write_text(text)
    pd.DataFrame(testing.Table(3, 50).values + 9, columns=list("abc")).to_csv(tmp_path / "data.csv")
    (tmp_path / "known.csv").write_text("a,b\n")
    paths = [*tmp_path.glob("*.toml"), *ROOT.glob("docs/studies/*.toml")]
    assert len([read_design(path) for path in paths]) == 7
