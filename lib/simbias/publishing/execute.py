"""Running a chapter with papermill, and reading what it left."""

import contextlib
import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import papermill
import scrapbook
from nbclient.exceptions import DeadKernelError

from simbias.publishing.chapter import NO_RECORD_VARIABLE
from simbias.publishing.errors import BookError
from simbias.publishing.source import SOURCE_VARIABLE, Notebook


@dataclass(frozen=True)
class Executed:
    """A chapter that ran to its end."""

    notebook: Notebook
    node: nbformat.NotebookNode

    def _scraps(self, prefix: str) -> dict[str, Any]:
        scraps = scrapbook.models.Notebook(self.node).scraps.data_dict
        return {k.removeprefix(prefix): v for k, v in scraps.items() if k.startswith(prefix)}

    @property
    def tables(self) -> dict[str, Any]:
        return self._scraps("table/")

    @property
    def claims(self) -> list[dict[str, Any]]:
        return list(self._scraps("claim/").values())

    @property
    def data_hashes(self) -> list[str]:
        return sorted(self._scraps("data/"))

    @property
    def cpu_seconds(self) -> float:
        return float(self._scraps("").get("cpu_seconds", 0))

    @property
    def peak_gigabytes(self) -> float:
        return float(self._scraps("").get("peak_gigabytes", 0))

    @property
    def seconds(self) -> float:
        return float(self.node.metadata.simbias.seconds)

    def save(self, path: Path) -> None:
        """Write the notebook whole, or not at all."""
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            nbformat.write(self.node, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Set variables for the kernel that papermill starts."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _without_progress_bars(node: nbformat.NotebookNode) -> None:
    for cell in node.cells:
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if output.get("name") != "stderr"
                or not re.match(r"\s*\r|\s*\x1b\[A|\s*$", output.text)
            ]


def execute(notebook: Notebook, given: dict[str, Any], *, with_record: bool = True) -> Executed:
    """Run a chapter, with no time limit. A failure names the chapter, the cell and the error."""
    values = notebook.parameters(given)
    variables = {
        SOURCE_VARIABLE: str(notebook.source),
        NO_RECORD_VARIABLE: "" if with_record else "1",
    }
    if not sys.stderr.isatty():
        variables["TQDM_DISABLE"] = "1"
    for name in ("papermill", "asyncio"):  # After Ctrl-C, asyncio would log the cell's traceback.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    start = time.monotonic()
    with _environment(variables), tempfile.TemporaryDirectory() as work:
        try:
            node = papermill.execute_notebook(
                str(notebook.path),
                str(Path(work) / notebook.path.name),
                {name: values[name] for name in given},
                kernel_name="python3",
                request_save_on_cell_execute=False,
                autosave_cell_every=0,
                progress_bar=sys.stderr.isatty() and {"desc": notebook.name, "leave": False},
                stderr_file=sys.stderr if sys.stderr.isatty() else None,
                start_timeout=300,
                extra_arguments=["--log-level=CRITICAL"],
            )
        except papermill.PapermillExecutionError as error:
            cell = error.cell_index + 1 - bool(given)  # Papermill's own cell does not count.
            trace = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(error.traceback))
            detail = "" if error.ename == "BookError" else f"\n\n{error.source}\n\n{trace}"
            cause = f"{error.ename}: {error.evalue}{detail}"
            raise BookError(f"Chapter {notebook.name} failed in cell {cell}: {cause}") from None
        except DeadKernelError:
            raise BookError(
                f"Chapter {notebook.name} failed: its kernel died, most often for lack of memory."
            ) from None
    if any(cell.metadata.papermill.status != "completed" for cell in node.cells):
        raise KeyboardInterrupt  # Papermill returns what it has when it is interrupted.
    _without_progress_bars(node)
    node.metadata.simbias = {"seconds": time.monotonic() - start}
    return Executed(notebook, node)
