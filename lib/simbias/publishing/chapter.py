"""A notebook's handle on the book: its parameters, its two scales, and what it shows."""

import ast
import io
import json
import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import joblib
import matplotlib.pyplot as plt
import pandas as pd
import scrapbook
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from simbias import plots
from simbias.publishing import claims, markdown, parameters, pieces, provenance, records, source
from simbias.publishing.claims import Finding
from simbias.publishing.errors import BookError

NO_RECORD_VARIABLE = "SIMBIAS_NO_RECORD"  # Set while a record is made or probed.


class Run:
    """The results at one scale. Each table given to :meth:`Chapter.keep` is an attribute.

    Attributes:
        parameters: The run's parameters, as attributes.
        scale: ``"paper"`` or ``"live"``.
        is_record: Whether the run was read from ``book/records``.
        name: How prose refers to the run, such as ``"the paper-scale record"``.
    """

    def __init__(self, values: dict[str, Any], scale: str, is_record: bool) -> None:
        self.parameters, self.scale, self.is_record = SimpleNamespace(**values), scale, is_record
        self.name = "the paper-scale record" if is_record else "the live run"


def _injected(namespace: dict[str, Any]) -> list[str]:
    """Name what papermill assigned in the cell that it put just before the present one."""
    previous = "".join(namespace.get("In", [])[-2:-1])
    if not previous.startswith("# Parameters\n"):
        return []
    assignments = [node for node in ast.parse(previous).body if isinstance(node, ast.Assign)]
    names = [ast.unparse(node.targets[0]) for node in assignments]
    return [name for name in names if not name.startswith("PAPERMILL_")]


def _show(shown: Any, **about: Any) -> None:
    """Display something, marked so that the build can lay it out in the page."""
    display(shown, metadata={"simbias": about})


class Chapter:
    """Check and clean a notebook's parameters, in place, and open its record.

    :meth:`say`, :meth:`table` and :meth:`figure` take either the thing to show, or a function that
    makes it from a :class:`Run`. The function is applied to the record and to the live run, which
    the book shows as tabs.

    Args:
        name: The stem of the notebook's file.
        namespace: The notebook's ``globals()``.
        **kinds: The kind of each parameter but ``seed``, which every chapter has.
    """

    def __init__(self, name: str, namespace: dict[str, Any], /, **kinds: parameters.Kind) -> None:
        self._name, self._kinds = name, {"seed": parameters.SEED, **kinds}
        given = {key: namespace.get(key) for key in (*_injected(namespace), *self._kinds)}
        values = parameters.resolve(self._kinds, given)
        namespace.update(values)
        root = source.locate_from_kernel()
        paper = source.scale_file(root, name, "paper")
        sizes = (
            parameters.resolve(self._kinds, parameters.read_file(paper)) if paper.exists() else {}
        )
        self._has_paper_scale = bool(sizes)
        self._live = Run(values, "paper" if sizes and values | sizes == values else "live", False)
        self._runs = [self._live]
        record = None if os.environ.get(NO_RECORD_VARIABLE) else records.load(root, name)
        if record:
            self._runs.insert(0, Run(record.about["parameters"], "paper", True))
            vars(self._runs[0]).update(record.tables)
        self._started = provenance.cpu_seconds()
        plots.use_style()

    def require(self, condition: Any, message: str) -> None:
        """Refuse parameters that are possible one by one, but not together."""
        if not condition:
            raise BookError(message)

    def keep(self, **tables: pd.DataFrame) -> None:
        """Add tables to the live run. They are what a record holds, and scrapbook can read them."""
        for name, table in tables.items():
            table = table.reset_index(drop=table.index.names == [None])
            setattr(self._live, name, table)
            scrapbook.glue(f"table/{name}", table, "pandas")
            if not hasattr(self._runs[0], name):
                raise BookError(
                    f"The record has no table {name!r}. Renew it: {records.renewal(self._name)}"
                )

    def uses(self, *arrays: Any) -> None:
        """Name data that came from outside the package, so that a record holds its hash."""
        scrapbook.glue(f"data/{joblib.hash(arrays)}", True)

    def resumable(self, function: Callable[..., Any], enabled: bool) -> Callable[..., Any]:
        """Keep a function's results on disk if ``enabled``, so that a stopped run resumes.

        The function must depend on nothing but its arguments and the library.
        """
        return pieces.memory().cache(function) if enabled else function

    def _each(self, make: Any) -> list[tuple[Any, dict[str, str]]]:
        """Make a thing for each run, labelled with the parameters that tell the runs apart."""
        if not callable(make):
            return [(make, {})]
        if len(self._runs) == 1:
            return [(make(self._live), {})]
        recorded, live = (vars(run.parameters) for run in self._runs)
        made = []
        for run in self._runs:
            own = {k: v for k, v in vars(run.parameters).items() if recorded.get(k) != live.get(k)}
            tab = "Paper-scale record" if run.is_record else "Live run"
            label = f"*{tab}{': ' if own else ''}{markdown.settings(own)}.*"
            made.append((make(run), {"tab": tab, "label": label}))
        return made

    def say(self, text: str | Callable[[Run], str]) -> None:
        """Show Markdown prose. Measured numbers reach the page this way, and are never typed."""
        for made, run in self._each(text):
            _show(Markdown(markdown.with_minus_signs(made)), **run)

    def table(self, frame: Any, caption: str = "", *, digits: int = 2) -> None:
        """Show a DataFrame, with floats to ``digits`` decimals."""
        for made, run in self._each(frame):
            note = f"{caption} {run.get('label', '')}".strip()
            _show(Markdown(f"{note}\n\n{markdown.table(made, digits)}"), **run)

    def figure(
        self, name: str, figure: Figure | Callable[[Run], Figure], *, caption: str, alt: str
    ) -> None:
        """Show a figure, with a ``caption`` that says what to see and ``alt`` text."""
        for made, run in self._each(figure):
            png = io.BytesIO()
            made.savefig(png, format="png", metadata={"Software": None})
            plt.close(made)
            note = f"{caption} {run.get('label', '*Computed live.*')}"
            image = Image(png.getvalue(), alt=alt, width=round(made.get_figwidth() * 96))
            _show(image, figure=name, caption=note, alt=alt, **run)
            _show(Markdown(note), notebook_only=True)

    def explorer(self, name: str, data: Callable[[Run], dict[str, Any]]) -> None:
        """Put an explorer in the built page, with data made from the record or else the live run.

        ``book/_static/explorers/NAME.js`` draws it. The data must be fit for JSON.
        """
        text = json.dumps(data(self._runs[0]), separators=(",", ":"), allow_nan=False)
        note = f"*The explorer is in this chapter's built page:* `simbias run {self._name}`"
        _show(Markdown(note), explorer=name, data=text)

    def claim(
        self,
        id: str,
        statement: str,
        judge: Finding | Callable[[Run], Finding],
        *,
        place: str,
        paper: str,
        rule: str,
        show: bool = True,
    ) -> None:
        """Enter a statement of a paper in the ledger. No verdict is ever an error.

        Args:
            id: A name that is unique in the book.
            statement: What the paper says, in our words.
            judge: The finding, or a function that makes it from a run. The record's leads.
            place: Where the paper says it.
            paper: The paper's value.
            rule: What must be measured for each verdict.
            show: False keeps the claim off this chapter's page, where a table shows it already.
        """
        about = {"statement": statement, "place": place, "paper": paper, "rule": rule, "own": False}
        self._enter(id, about, judge, show)

    def own_claim(
        self, id: str, statement: str, judge: Finding | Callable[[Run], Finding], *, rule: str
    ) -> None:
        """Enter a hypothesis that neither paper makes, as :meth:`claim` does, marked as our own."""
        about = {"statement": statement, "place": claims.OWN, "paper": "", "rule": rule}
        self._enter(id, about | {"own": True}, judge, True)

    def _enter(self, id: str, about: dict[str, Any], judge: Any, show: bool) -> None:
        found = [(r, judge(r)) for r in self._runs] if callable(judge) else [(self._live, judge)]
        runs = [
            {"scale": run.scale, "record": run.is_record, "value": f.value, "verdict": f.verdict}
            for run, f in found
        ]
        entry = {"id": id, "chapter": self._name, **about, **runs[0], "runs": runs}
        scrapbook.glue(f"claim/{id}", entry)
        if show:
            _show(Markdown(claims.as_markdown(entry)), verdict=entry["verdict"])

    def close(self, example: str) -> None:
        """End the chapter with its parameters, and a command that reruns it with ``example``."""
        rows = [(k, str(v), str(self._kinds[k])) for k, v in vars(self._live.parameters).items()]
        table = pd.DataFrame(rows, columns=["parameter", "this run", "may be"])
        commands = [f"simbias run {self._name} {example}"]
        if self._has_paper_scale:
            commands.append(f"simbias run {self._name} --scale paper")
        self.say("```bash\n" + "\n".join(commands) + f"\n```\n\n{markdown.table(table)}")
        scrapbook.glue("cpu_seconds", provenance.cpu_seconds() - self._started)
        scrapbook.glue("peak_gigabytes", provenance.peak_gigabytes())
