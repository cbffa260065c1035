"""``simbias run``: one chapter, with other parameters or as a new record."""

import datetime
import re
import tempfile
from pathlib import Path
from typing import Any

import yaml

from simbias.publishing import pages, provenance, records, source
from simbias.publishing.errors import BookError
from simbias.publishing.execute import Executed, execute
from simbias.publishing.render import render
from simbias.publishing.source import Notebook


def probe(notebook: Notebook, given: dict[str, Any]) -> dict[str, list[float]]:
    """Run a chapter at tiny parameters, and summarise its tables."""
    return records.fingerprint(execute(notebook, given, with_record=False).tables)


def _record(notebook: Notebook, given: dict[str, Any], folder: Path) -> Executed:
    if notebook.source.is_relative_to(source.PACKAGE):
        raise BookError("The packaged book is never written to. Copy it with: simbias new DIR")
    tiny = notebook.at_scale("probe")
    if not tiny:
        missing = source.scale_file(notebook.source, notebook.name, "probe")
        raise BookError(f"Chapter {notebook.name} keeps no record: there is no {missing}.")
    about: dict[str, Any] = {
        "date": datetime.date.today().isoformat(),
        "commit": provenance.commit(notebook.source),
        "parameters": notebook.parameters(given),
        "versions": provenance.versions(),
        "hardware": provenance.hardware(),
        # The probe goes first, so that a broken cell shows before the long run and not after it.
        "probe": {"parameters": notebook.parameters(tiny), "fingerprint": probe(notebook, tiny)},
    }
    executed = execute(notebook, given, with_record=False)
    executed.save(folder / notebook.path.name)
    about |= {"wall_seconds": round(executed.seconds), "cpu_seconds": round(executed.cpu_seconds)}
    drawn = (source.PACKAGE / "data").glob("*.py")  # Where data is drawn, its code is the data.
    about["data_hash"] = provenance.digest(drawn, *executed.data_hashes)
    records.save(notebook.source, notebook.name, about, executed.tables)
    return executed


def _write_page(executed: Executed, folder: Path) -> None:
    notebook = executed.notebook
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as work:
        stage = Path(work)
        source.copy(notebook.source, stage, without=("records",))
        for cell in executed.node.cells:  # A lone page has no other chapter to link to.
            if cell.cell_type == "markdown":
                cell.source = re.sub(
                    r"\[([^\]]+)\]\([\w./]+\.(ipynb|md)(#[\w-]+)?\)", r"\1", cell.source
                )
        pages.write(executed, stage)
        toc = {"format": "jb-book", "root": notebook.relative.with_suffix("").as_posix()}
        (stage / "_toc.yml").write_text(yaml.safe_dump(toc))
        render(stage, [notebook]).rename(folder / "html")


def rerun(
    notebook: Notebook, given: dict[str, Any], out: Path, *, record: bool
) -> tuple[Executed, Path]:
    """Run a chapter into a new folder under ``out/runs``, and return the result and the folder."""
    notebook.parameters(given)
    (out / "runs").mkdir(parents=True, exist_ok=True)
    prefix = f"{notebook.name}-{datetime.datetime.now():%Y%m%d-%H%M%S}-"
    folder = Path(tempfile.mkdtemp(dir=out / "runs", prefix=prefix))
    folder.chmod((out / "runs").stat().st_mode)
    try:
        if record:
            executed = _record(notebook, given, folder)
        else:
            executed = execute(notebook, given)
            executed.save(folder / notebook.path.name)
        _write_page(executed, folder)
    finally:
        if not any(folder.iterdir()):
            folder.rmdir()
    return executed, folder
