import re
import runpy
from pathlib import Path

import pytest

import edgewright as ew

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {page.name: re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8")) for page in PAGES}


@pytest.mark.parametrize("page", [name for name, blocks in EXAMPLES.items() if blocks])
def test_the_examples_run(page):
    names = {}
    exec("\n".join(EXAMPLES[page]), names)
    assert names["fit"].converged


def test_the_solver_table_is_what_the_solvers_say():
    script = runpy.run_path(str(ROOT / "docs/solver_table.py"))
    assert script["updated_page"]() == script["PAGE"].read_text("utf-8")


def test_every_method_is_documented():
    page = (ROOT / "docs/methods.md").read_text("utf-8")
    built_in = [entry.name for entry in ew.get_registry().of("method") if entry.package == "edgewright"]
    assert [name for name in built_in if f"| `{name}` |" not in page] == []
