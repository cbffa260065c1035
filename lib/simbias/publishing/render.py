"""Running Jupyter Book on staged sources."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from simbias.publishing.errors import BookError
from simbias.publishing.source import Notebook

_JUPYTER_BOOK = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]


def render(stage: Path, notebooks: list[Notebook]) -> Path:
    """Render a freshly staged book, with warnings as errors, and return the site's folder.

    The stage must be new: Sphinx repeats no warning about a page that it has already read.
    """
    command = [*_JUPYTER_BOOK, "build", str(stage), "-W", "-n", "--keep-going", "-q"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        report = re.sub(r"\x1b\[[0-9;]*m", "", result.stderr).replace(f"{stage}/", "")
        raise BookError(f"Sphinx could not render the book:\n{report.strip() or result.stdout}")
    site = stage / "_build" / "html"
    for notebook in notebooks:  # A reader who downloads a chapter gets one that runs.
        shutil.copyfile(notebook.path, site / "_sources" / notebook.relative)
    return site
