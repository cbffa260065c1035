"""Slow checks on the book in _build. Run them with ``make check``."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from simbias.publishing import records, source
from simbias.publishing.rerun import probe

ROOT = Path(__file__).parents[1]
NOTEBOOKS = source.notebooks(ROOT)
RECORDED = [notebook for notebook in NOTEBOOKS if records.folder(ROOT, notebook.name).exists()]


def test_verdicts_are_the_committed_ones():
    verdicts = runpy.run_path(ROOT / "checks" / "verdicts.py")
    committed = json.loads(verdicts["FILE"].read_text())
    assert verdicts["current"]() == committed, "If the change is real, run: make verdicts"


@pytest.mark.parametrize("notebook", RECORDED, ids=lambda notebook: notebook.name)
def test_todays_code_would_still_make_the_record(notebook):
    stored = records.load(ROOT, notebook.name).about["probe"]
    changed = records.differences(stored["fingerprint"], probe(notebook, stored["parameters"]))
    assert not changed, f"The record is stale. Renew it with: {records.renewal(notebook.name)}"


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda notebook: notebook.name)
def test_a_chapter_prints_no_warning_and_no_stray_object(notebook):
    node = nbformat.read(ROOT / "_build" / "executed" / notebook.path.name, as_version=4)
    outputs = [output for cell in node.cells for output in cell.get("outputs", [])]
    assert outputs
    assert not [
        o for o in outputs if o.get("name") == "stderr" or o.output_type == "execute_result"
    ]


def test_the_wheel_carries_a_book_that_runs(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, "--target", tmp_path / "site", ROOT], check=True)
    command = [sys.executable, tmp_path / "site" / "bin" / "simbias", "run", "mappings"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert "reproduced" in subprocess.check_output(
        command, cwd=tmp_path, env=environment, text=True
    )
    assert list(tmp_path.glob("_build/runs/*/html/book/compositional/mappings.html"))
