"""``simbias build``: run every chapter, then render the site."""

import json
import os
import shutil
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

import nbformat
from filelock import FileLock, Timeout

from simbias.publishing import ledger, pages, provenance, records, site, source
from simbias.publishing.errors import BookError
from simbias.publishing.execute import Executed, execute
from simbias.publishing.render import render
from simbias.publishing.source import Notebook

LEDGER_FORMAT = 1


def _shared_inputs(book: Path) -> str:
    """Hash what any chapter may depend on: the library, every package's version, and data files."""
    installed = sorted(f"{d.name}=={d.version}" for d in metadata.distributions())
    data = [
        file
        for file in (book / "book").rglob("*")
        if file.is_file()
        and file.suffix not in (".ipynb", ".md", ".css", ".js", ".pyc")
        and not file.is_relative_to(book / "book" / "records")
        and not any(part.startswith(".") for part in file.relative_to(book).parts)
    ]
    if images := os.environ.get("SIMBIAS_DATA"):
        data += filter(Path.is_file, Path(images).expanduser().rglob("*"))
    return provenance.digest([*source.PACKAGE.rglob("*.py"), *data], sys.version, *installed)


def _executed(notebook: Notebook, shared: str, out: Path) -> Executed:
    """Run a chapter, unless it last ran with exactly the same inputs."""
    record = records.folder(notebook.source, notebook.name).glob("*")
    inputs = provenance.digest([notebook.path, *record], shared)
    path = out / "executed" / notebook.path.name
    if path.exists():
        node = nbformat.read(path, as_version=4)
        if node.metadata.get("simbias", {}).get("inputs") == inputs:
            print(f"{notebook.name}: unchanged", flush=True)
            return Executed(notebook, node)
    executed = execute(notebook, {})
    executed.node.metadata.simbias.inputs = inputs
    executed.save(path)
    print(f"{notebook.name}: ran in {executed.seconds:.0f} s", flush=True)
    return executed


def _build(book: Path, out: Path, stage: Path) -> None:
    notebooks = source.notebooks(book)
    for notebook in notebooks:
        notebook.parameters({})
    shared = _shared_inputs(book)
    chapters = [_executed(notebook, shared, out) for notebook in notebooks]
    source.copy(book, stage, without=("records",))
    for chapter in chapters:
        pages.write(chapter, stage)
    ledger.write(chapters, stage / "book" / "generated")
    claims = {"format": LEDGER_FORMAT, "claims": ledger.gather(chapters)}
    (stage / "claims.json").write_text(json.dumps(claims, indent=1))
    site.publish(render(stage, notebooks), out)
    (stage / "claims.json").replace(out / "claims.json")


def build(book: Path, out: Path) -> Path:
    """Build the site into ``out/html``. A failure leaves the last good site and ledger in place."""
    site.take_over(out, book)
    stage = out.resolve() / ".simbias-stage"
    try:
        with FileLock(out / ".simbias-lock", timeout=0):
            shutil.rmtree(stage, ignore_errors=True)
            try:
                _build(book, out, stage)
            finally:
                shutil.rmtree(stage, ignore_errors=True)
    except Timeout:
        raise BookError(
            f"Another build is writing to {out}. Wait, or choose another --out."
        ) from None
    return out / "html" / "index.html"


def built_claims(out: Path) -> list[dict[str, Any]]:
    """Read the ledger of the last good build."""
    path = out / "claims.json"
    if not path.exists():
        raise BookError(f"There is no built book in {out}. Run: simbias build")
    stored = json.loads(path.read_bytes())
    if stored.get("format") != LEDGER_FORMAT:
        raise BookError(f"{path} comes from another version of simbias. Run: simbias build")
    return list(stored["claims"])
