"""From an executed notebook to the page that Sphinx renders.

What a chapter displays is plain Markdown and PNG, which any notebook viewer shows. Here it becomes
MyST: captioned figures, boxed claims, explorers, and tabs for the record and the live run.
"""

import base64
import copy
import html
import os
from pathlib import Path
from typing import Any

import nbformat

from simbias.publishing import claims
from simbias.publishing.execute import Executed


def _figure(output: Any, page: Path, figures: Path) -> str:
    about = output.metadata.simbias
    scale = "record" if "record" in about.get("tab", "") else "live"
    file = figures / f"{page.stem}-{about.figure}-{scale}.png"
    file.write_bytes(base64.b64decode(output.data["image/png"]))
    path = Path(os.path.relpath(file, page.parent)).as_posix()
    alt = " ".join(about.alt.split()).replace('"', "'")
    width = output.metadata["image/png"]["width"]
    return f':::{{figure}} {path}\n:alt: "{alt}"\n:width: {width}px\n\n{about.caption}\n:::'


def _explorer(about: Any) -> str:
    data = about.data.replace("<", "\\u003c")  # So that no text in it can end the script.
    return (
        f'```{{raw}} html\n<div class="explorer" data-explorer="{html.escape(about.explorer)}">'
        f'<script type="application/json">{data}</script>'
        "<noscript>This explorer needs JavaScript.</noscript></div>\n```"
    )


def _myst(outputs: list[Any], page: Path, figures: Path) -> str:
    blocks: list[str | dict[str, str]] = []  # A dict is a set of tabs.
    for output in outputs:
        about = output.metadata.simbias
        if about.get("notebook_only"):
            continue
        text = _figure(output, page, figures) if "figure" in about else output.data["text/markdown"]
        if "explorer" in about:
            text = _explorer(about)
        if "verdict" in about:
            text = claims.boxed(text, about.verdict)
        if "tab" not in about:
            blocks.append(text)
        elif blocks and isinstance(blocks[-1], dict) and about.tab not in blocks[-1]:
            blocks[-1][about.tab] = text
        else:
            blocks.append({about.tab: text})
    return "\n\n".join(block if isinstance(block, str) else _tabs(block) for block in blocks)


def _tabs(tabs: dict[str, str]) -> str:
    items = [f"::::{{tab-item}} {tab}\n:sync: {tab}\n\n{text}\n::::" for tab, text in tabs.items()]
    return "\n".join([":::::{tab-set}", *items, ":::::"])


def write(executed: Executed, stage: Path) -> Path:
    """Write a chapter's page and figures under ``stage``, and return the page's path."""
    page, figures = stage / executed.notebook.relative, stage / "book" / "figures"
    for folder in (page.parent, figures):
        folder.mkdir(parents=True, exist_ok=True)
    node, cells = copy.deepcopy(executed.node), []
    for cell in node.cells:
        tags = cell.metadata.get("tags", [])
        if "injected-parameters" in tags:  # The closing table lists the values of this run.
            continue
        cells.append(cell)
        if cell.cell_type != "code":
            continue
        marked = [o for o in cell.outputs if "simbias" in o.get("metadata", {})]
        cell.outputs = [
            o
            for o in cell.outputs
            if not {"simbias", "scrapbook"} & set(o.get("metadata", {}))
            and o.get("name") != "stderr"
        ]
        if "solution" in tags:
            cell.metadata.tags = [*tags, "hide-cell"]
            cell.metadata.mystnb = {
                "code_prompt_show": "Show solution",
                "code_prompt_hide": "Hide solution",
            }
        if "remove-input" in tags and not cell.outputs:
            cells.pop()
        if marked:
            cells.append(nbformat.v4.new_markdown_cell(_myst(marked, page, figures)))
    node.cells, node.nbformat_minor = cells, 5
    nbformat.write(node, page)
    return page
