"""Claims: statements of the papers or of the book, each with a rule that computes its verdict."""

from dataclasses import dataclass
from typing import Any

from simbias.publishing import markdown

VERDICTS = ("reproduced", "partly", "not reproduced", "inconclusive")
_MARKS = dict(zip(VERDICTS, "✓◐✗?", strict=True))
OWN = "the book's own"
# A hypothesis of the book's own has nothing to reproduce, so its verdict is shown in other words.
_OWN_WORDS = {"reproduced": "supported", "not reproduced": "not supported"}
SCALE_NAMES = {"paper": "Paper scale", "live": "Live run"}


@dataclass(frozen=True)
class Finding:
    """What one run says of one claim.

    Args:
        value: What was measured, with its uncertainty.
        holds: Whether the rule is met in full.
        partly: Whether its weaker form is met.
        decisive: False if the run is too small to tell.
    """

    value: str
    holds: Any
    partly: Any = False
    decisive: Any = True

    @property
    def verdict(self) -> str:
        """``reproduced``, ``partly``, ``not reproduced`` or ``inconclusive``."""
        if not self.decisive:
            return "inconclusive"
        return "reproduced" if self.holds else "partly" if self.partly else "not reproduced"


def worded(verdict: str, own: bool) -> str:
    """Write a verdict as a reader sees it."""
    return _OWN_WORDS.get(verdict, verdict) if own else verdict


def marked(verdict: str, own: bool) -> str:
    """Write a verdict with its sign, unbroken."""
    return f"{_MARKS[verdict]} {worded(verdict, own)}".replace(" ", "\N{NO-BREAK SPACE}")


def as_markdown(claim: dict[str, Any]) -> str:
    """Write one claim of the ledger for a reader."""
    own = claim["own"]
    lines = [
        f"**{marked(claim['verdict'], own)}** · {claim['statement']} *({claim['place']})*",
        "",
        *([] if own else [f"- *Paper:* {claim['paper']}"]),
        *(
            f"- *{SCALE_NAMES[run['scale']]}:* "
            + markdown.escape(markdown.with_minus_signs(run["value"]))
            + (f" ({worded(run['verdict'], own)})" if len(claim["runs"]) > 1 else "")
            for run in claim["runs"]
        ),
        f"- *Rule:* {claim['rule']}",
    ]
    return "\n".join(lines)


def boxed(text: str, verdict: str) -> str:
    """Put a written claim in a box of its verdict's colour, in MyST."""
    return f":::{{div}} claim {verdict.replace(' ', '-')}\n{text}\n:::"


def as_text(claims: list[dict[str, Any]]) -> str:
    """Write claims for a terminal, one line a run."""
    lines = []
    for claim in claims:
        lines.append(f"{claim['id']}: {claim['statement']} ({claim['place']})")
        for run in claim["runs"]:
            origin = "record" if run["record"] else "computed"
            verdict = worded(run["verdict"], claim["own"])
            lines.append(f"    {verdict:<15} {run['scale']:<5} {origin:<8}  {run['value']}")
    return "\n".join(lines)
