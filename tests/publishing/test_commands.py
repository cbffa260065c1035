"""A tiny book, built and rerun for real."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbclient
import nbformat
import papermill
import psutil
import pytest

from simbias.publishing import build, records, source
from simbias.publishing.cli import main
from simbias.publishing.execute import Executed
from simbias.publishing.rerun import probe

ROOT = Path(__file__).parents[2]
CELLS = [
    'seed = 0  # The seed\nn = 10  # Flips\nbits = "01"  # A string\nwait = False  # Never finish',
    """
import pathlib, time
import numpy as np, pandas as pd
from simbias import plots
from simbias.publishing import Chapter, Finding, Flag, Integer, Text
chapter = Chapter("coins", globals(), n=Integer(1, 10**6), bits=Text("[01]+", "bits"), wait=Flag())
""",
    """
if wait:
    pathlib.Path("started").touch()
    time.sleep(600)
chapter.keep(flips=pd.DataFrame({"x": np.random.default_rng(seed).random(n)}))
def draw(run):
    figure, ax = plots.panels()
    ax.hist(run.flips.x)
    return figure
chapter.figure("flips", draw, caption="Flips of $x^2$.", alt='A "flat": histogram')
def judge(run):
    x = run.flips.x
    return Finding(f"<b>{len(x)} of {bits}", x.mean() > 0.9, decisive=len(x) > 50)
chapter.claim("heads", "Mostly heads.", judge, place="§1", paper="0.9", rule="Above 0.9.")
chapter.own_claim("fair", "Fair.", lambda run: Finding("yes", True), rule="Always.")
chapter.explorer("coins", lambda run: {"text": "</script><b>", "n": run.parameters.n})
chapter.close("-p n 5")
""",
]


def write_chapter(book, cells=CELLS):
    code = [nbformat.v4.new_code_cell(text.strip()) for text in cells]
    code[0].metadata.tags = ["parameters"]
    title = nbformat.v4.new_markdown_cell("# Coins\n\nSee [the start](intro.md), and $e^x$.")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[title, *code], metadata=kernel),
        book / "book" / "coins.ipynb",
    )


@pytest.fixture
def book(tmp_path, monkeypatch):
    book = tmp_path / "my book"
    shutil.copytree(ROOT / "book" / "_static", book / "book" / "_static")
    shutil.copy(ROOT / "_config.yml", book)
    (book / "_toc.yml").write_text(
        "format: jb-book\nroot: book/intro\nchapters:\n- file: book/coins\n"
    )
    (book / "book" / "intro.md").write_text("# Start\n\n```{include} generated/claims.txt\n```\n")
    for scale, text in {"paper": "n: 1e3", "probe": "n: 3"}.items():
        source.scale_file(book, "coins", scale).parent.mkdir(parents=True)
        source.scale_file(book, "coins", scale).write_text(text)
    write_chapter(book)
    monkeypatch.chdir(book)
    monkeypatch.delenv("SIMBIAS_REPOSITORY", raising=False)
    return book


@pytest.fixture
def simbias(capsys):
    def call(*arguments, status=0):
        found = main(arguments)
        output = capsys.readouterr()
        assert found == status, output.err
        return output.err if status else output.out

    return call


def test_a_book_is_recorded_built_and_survives_failures(book, simbias):
    assert "not reproduced  paper" in simbias(
        "run", "Coins", "--scale", "paper", "--record", "-p", "bits", "0011"
    )
    about = records.load(book, "coins").about
    assert about["parameters"] == {"seed": 0, "n": 1000, "bits": "0011", "wait": False}
    assert "Coins" in next(book.glob("_build/runs/*/html/book/coins.html")).read_text()
    fresh = probe(source.find(book, "coins"), about["probe"]["parameters"])
    assert fresh == about["probe"]["fingerprint"] != {}

    assert "coins: ran" in simbias("build")
    page = book / "_build" / "html" / "book" / "coins.html"
    good = page.read_text()
    assert "coins-flips-live.png" in good and "coins-flips-record.png" in good
    assert "&lt;b&gt;1000 of 01" in good and "_static/mathjax" in good and 'src="http' not in good
    assert '{"text":"\\u003c/script>\\u003cb>","n":1000}</script>' in good
    assert "mybinder" not in good and "github.com/executablebooks" not in good
    claim, own = json.loads(simbias("claims", "--json"))
    assert (claim["own"], own["own"], own["verdict"]) == (False, True, "reproduced")
    assert "✓\N{NO-BREAK SPACE}supported" in good
    assert [claim[key] for key in ("id", "chapter", "scale", "verdict")] == [
        "heads",
        "coins",
        "paper",
        "not reproduced",
    ]
    assert claim["runs"][1]["verdict"] == "inconclusive"

    (book / "book" / "intro.md").write_text("# Start\n\n[A broken link](nowhere.md)\n")
    for _ in range(2):  # Sphinx would pass the second time, if it were not started afresh.
        assert "nowhere" in simbias("build", status=1)
    write_chapter(book, [*CELLS[:2], "1 / 0"])
    assert "Chapter coins failed in cell 4: ZeroDivisionError" in simbias("build", status=1)
    assert page.read_text() == good and json.loads(simbias("claims", "--json")) == [claim, own]


def test_a_chapter_reruns_only_when_its_inputs_change(book, simbias, monkeypatch, tmp_path):
    library = tmp_path / "library"
    library.mkdir()
    monkeypatch.setattr(source, "PACKAGE", library)
    monkeypatch.setattr("simbias.publishing.build.render", lambda stage, _: stage / "book")

    def execute(notebook, given):
        node = nbformat.v4.new_notebook(metadata={"simbias": {"seconds": 0}})
        return Executed(notebook, node)

    def rerun():
        return [line.split(":")[0] for line in simbias("build").splitlines() if ": ran" in line]

    monkeypatch.setattr(build, "execute", execute)
    shutil.copy(book / "book" / "coins.ipynb", book / "book" / "dice.ipynb")
    with (book / "_toc.yml").open("a") as toc:
        toc.write("- file: book/dice\n")
    assert rerun() == ["coins", "dice"] and rerun() == []
    write_chapter(book, CELLS[:2])
    (book / "book" / "_static" / "new.js").touch()
    assert rerun() == ["coins"]
    for changed in (library / "module.py", book / "book" / "data.csv"):
        changed.write_text("1")
        assert rerun() == ["coins", "dice"]
    package = tmp_path / "packages" / "extra-1.dist-info"
    package.mkdir(parents=True)
    monkeypatch.syspath_prepend(package.parent)
    for version in (1, 2):
        (package / "METADATA").write_text(f"Name: extra\nVersion: {version}\n")
        assert rerun() == ["coins", "dice"]


def test_two_runs_at_once_keep_their_own_results_and_link_to_the_repository(book, monkeypatch):
    monkeypatch.setenv("SIMBIAS_REPOSITORY", "https://github.com/owner/name.git")
    (book / "saved.yml").write_bytes('\ufeffn: "1e2"\r\nbits: 0011\r\n'.encode())
    command = [
        sys.executable,
        "-c",
        "from simbias.publishing.cli import main; main()",
        "run",
        "coins",
    ]
    runs = [
        subprocess.Popen([*command, *given]) for given in (["-f", "saved.yml"], ["-p", "n", "7"])
    ]
    assert [run.wait() for run in runs] == [0, 0]
    pages = [page.read_text() for page in book.glob("_build/runs/*/html/book/coins.html")]
    assert sorted(("100 of 0011" in page, "7 of 01" in page) for page in pages) == [
        (False, True),
        (True, False),
    ]
    assert "mybinder.org/v2/gh/owner/name/main?urlpath=lab/tree/book/coins.ipynb" in pages[0]
    assert "github.com/owner/name/edit/main/book/coins.ipynb" in pages[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "coins", "-p", "sed", "1"], "Did you mean 'seed'"),
        (["run", "coins", "-p", "n", "-5"], "from 1 to 1,000,000"),
        (["run", "coin"], "Did you mean 'coins'"),
        (["run", "coins", "--record"], "--scale paper"),
        (["run", "coins", "-f", "absent.yml"], "absent.yml"),
        (["list", "--source", "book"], "holds no _toc.yml"),
        (["claims"], "simbias build"),
        (["new", "."], "in use"),
    ],
)
def test_mistakes_are_refused_before_any_work(book, simbias, arguments, cause):
    assert cause in simbias(*arguments, status=1)
    assert not (book / "_build").exists()


def test_a_users_own_site_is_not_overwritten(book, simbias):
    (book / "mine" / "html").mkdir(parents=True)
    assert "not made by simbias" in simbias("build", "--out", "mine", status=1)


def test_new_copies_a_book_that_lists(tmp_path, simbias):
    simbias("new", str(tmp_path / "copy"))
    listing = simbias("list", "--source", str(tmp_path / "copy"))
    assert "learning_speed: " in listing and "steps = 200  # Training steps" in listing


@pytest.mark.parametrize(
    ("given", "cause"), [({"sed": 1}, "Did you mean 'seed'"), ({"bits": 11}, "with -r")]
)
def test_plain_papermill_refuses_mistakes(book, given, cause):
    with pytest.raises(papermill.PapermillExecutionError, match=cause):
        papermill.execute_notebook("book/coins.ipynb", "out.ipynb", given, progress_bar=False)


def test_a_second_run_all_gives_the_same_numbers(book):
    node = papermill.execute_notebook(
        "book/coins.ipynb", "out.ipynb", {"n": "1e2", "wait": "false"}, progress_bar=False
    )
    again = nbformat.from_dict(
        {**node, "cells": [{**cell, "id": f"c{i}"} for i, cell in enumerate(node.cells * 2)]}
    )
    nbclient.execute(again)
    outputs = [o for cell in (*node.cells, *again.cells) for o in cell.get("outputs", [])]
    tables = [
        o.data
        for o in outputs
        if o.get("metadata", {}).get("scrapbook", {}).get("name") == "table/flips"
    ]
    assert len(tables) == 3 and tables[0] == tables[1] == tables[2]


def test_ctrl_c_leaves_no_kernel_and_no_files(book):
    # A shell starts background jobs with Ctrl-C ignored, so the handler is put back first.
    code = "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
    code += "from simbias.publishing.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "run", "coins", "-p", "wait", "yes"]
    with subprocess.Popen(command, start_new_session=True) as process:
        while not (book / "started").exists():
            assert process.poll() is None
            time.sleep(0.05)
        kernels = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(timeout=60) == 130
    assert kernels and not psutil.wait_procs(kernels, timeout=10)[1]
    assert not list((book / "_build" / "runs").iterdir())
