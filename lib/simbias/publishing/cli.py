"""The ``simbias`` command."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from simbias.publishing import claims, parameters, source
from simbias.publishing.build import build, built_claims
from simbias.publishing.errors import BookError
from simbias.publishing.rerun import rerun


def _build(options: argparse.Namespace) -> None:
    print(f"The book is at {build(source.locate(options.source), options.out)}")


def _run(options: argparse.Namespace) -> None:
    if options.record and options.scale != "paper":
        raise BookError("A record is a paper-scale run. Add: --scale paper")
    notebook = source.find(source.locate(options.source), options.chapter)
    given = notebook.at_scale("paper") if options.scale == "paper" else {}
    for file in options.file:
        given |= parameters.read_file(file)
    given |= {name.replace("-", "_"): value for name, value in options.parameter}
    executed, folder = rerun(notebook, given, options.out, record=options.record)
    print(claims.as_text(executed.claims))
    print(f"It took {executed.seconds:,.0f} s, and {executed.peak_gigabytes:.1f} GB of memory.")
    print(f"Notebook: {folder / notebook.path.name}\nPage: {folder / 'html' / 'index.html'}")


def _list(options: argparse.Namespace) -> None:
    for notebook in source.notebooks(source.locate(options.source)):
        print(f"{notebook.name}: {notebook.title}")
        for name, default in notebook.parameters({}).items():
            comment = notebook.declared[name][1]
            print(f"    {name} = {default!r}  # {comment} ({notebook.kinds[name]})")


def _claims(options: argparse.Namespace) -> None:
    found = built_claims(options.out)
    print(json.dumps(found, indent=1) if options.json else claims.as_text(found))


def _new(options: argparse.Namespace) -> None:
    target = options.folder
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise BookError(f"{target} is in use. Name a new or empty folder.")
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target, prefix=".") as work:  # Ctrl-C leaves no half.
        source.copy(source.packaged(), Path(work))
        for entry in list(Path(work).iterdir()):
            entry.rename(target / entry.name)
    print(f"The book's sources are in {target}. Build them there with: simbias build")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("simbias", description="Build the book, or rerun a chapter.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    sub = {}
    for action, summary in {
        _build: "run every chapter and write the site to OUT/html",
        _run: "rerun one chapter into a new folder under OUT/runs, and print its claims",
        _list: "list the chapters, with their parameters and defaults",
        _claims: "print the claims of the last build",
        _new: "copy the book's sources out for editing",
    }.items():
        sub[action] = commands.add_parser(action.__name__[1:], help=summary, description=summary)
        sub[action].set_defaults(action=action)
    for action in (_build, _run, _list):
        about = "the book's sources (default: this folder if it holds them, or the packaged copy)"
        sub[action].add_argument("--source", type=Path, metavar="DIR", help=about)
    for action in (_build, _run, _claims):
        about = "the build's folder (default: _build)"
        sub[action].add_argument("--out", type=Path, default=Path("_build"), help=about)
    add = sub[_run].add_argument
    add("chapter", help="a name from 'simbias list'")
    pair = ("NAME", "VALUE")
    add(
        "-p",
        "-r",
        dest="parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=pair,
        help="set a parameter; wins over -f",
    )
    add(
        "-f",
        dest="file",
        type=Path,
        action="append",
        default=[],
        help="a YAML file of parameters; wins over --scale",
    )
    add("--scale", type=str.lower, choices=("live", "paper"), help="paper: use the paper's sizes")
    add("--record", action="store_true", help="save the run as the chapter's record")
    sub[_claims].add_argument("--json", action="store_true", help="print a JSON list")
    sub[_new].add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    options = _parser().parse_args(arguments)
    try:
        options.action(options)
    except (BookError, OSError) as error:
        print(f"simbias: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("simbias: interrupted", file=sys.stderr)
        return 130
    return 0
