import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def test_the_generated_references_are_current():
    expected = runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]()

    written = {path.name: path.read_text(encoding="utf-8") for path in ROOT.glob("docs/reference/*.md")}

    assert written == expected, "run python scripts/reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_all_35_field_reports_have_a_test():
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/test_*.py"))

    marked = {int(n) for numbers in re.findall(r"mark\.field_report\(([\d, ]+)\)", sources) for n in numbers.split(",")}

    assert marked == set(range(1, 36))


def test_the_python_example_runs(tmp_path, monkeypatch):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)

    exec(example, {})

    assert "成都" in next(tmp_path.glob("memory/personas/default/memories/user/*.md")).read_text(encoding="utf-8")
