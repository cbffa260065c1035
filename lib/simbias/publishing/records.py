"""Records: the reduced tables of a paper-scale run, and how they were made.

A record is a folder with ``record.json`` and one Parquet file a table. Its *probe* summarises what
the same chapter yields at tiny parameters, so that a cheap rerun shows whether today's code would
still make this record.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simbias.publishing.errors import BookError

FORMAT = 1
# As a share of a column's spread. Other processors round differently, which moves a trained
# network's loss a little and flips the odd logit that lies next to zero.
PROBE_TOLERANCE = 0.01
_MAX_LABELS = 12

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Record:
    """A record's ``record.json``, and its tables."""

    about: dict[str, Any]
    tables: Tables


def folder(source: Path, chapter: str) -> Path:
    """Return the place of a chapter's record."""
    return source / "book" / "records" / chapter


def renewal(chapter: str) -> str:
    """Return the command that makes a chapter's record anew."""
    return f"simbias run {chapter} --scale paper --record"


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def load(source: Path, chapter: str) -> Record | None:
    """Open a chapter's record, if it has one."""
    place = folder(source, chapter)
    if not place.exists():
        return None
    try:
        about = json.loads((place / "record.json").read_bytes())
        if about["format"] != FORMAT:
            raise ValueError(f"it has format {about['format']}, and this simbias reads {FORMAT}")
        for name, digest in about["tables"].items():
            if _digest(place / f"{name}.parquet") != digest:
                raise ValueError(f"{name}.parquet does not match its hash")
        return Record(about, {n: pd.read_parquet(place / f"{n}.parquet") for n in about["tables"]})
    except (OSError, KeyError, ValueError) as error:
        raise BookError(
            f"Cannot open the record in {place}: {error}. Restore it, or run: {renewal(chapter)}"
        ) from None


def save(source: Path, chapter: str, about: dict[str, Any], tables: Tables) -> None:
    """Write a record. The old one stays until the new one is complete."""
    place = folder(source, chapter)
    place.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=place.parent, prefix=".") as work:
        new = Path(work) / chapter
        new.mkdir()
        for name, table in tables.items():
            table.to_parquet(new / f"{name}.parquet", compression="zstd", compression_level=15)
        digests = {name: _digest(new / f"{name}.parquet") for name in tables}
        about = {"format": FORMAT, "chapter": chapter, **about, "tables": digests}
        (new / "record.json").write_text(json.dumps(about, indent=1) + "\n")
        replace_folder(new, place)


def replace_folder(new: Path, place: Path) -> None:
    """Move a finished folder into place, by renames, and only then delete what was there."""
    old = new.with_name(new.name + ".old")
    if place.exists():
        place.rename(old)
    try:
        new.rename(place)
    except BaseException:
        if old.exists() and not place.exists():
            old.rename(place)
        raise
    shutil.rmtree(old, ignore_errors=True)


def _parts(name: str, table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a table, then its rows for each label, so that a small group cannot hide in it."""
    yield name, table
    for column in table.select_dtypes(exclude=["number", "bool"]):
        if table[column].nunique() <= _MAX_LABELS:
            for label, rows in table.groupby(column):
                yield f"{name}[{column}={label}]", rows


def fingerprint(tables: Tables) -> dict[str, list[float]]:
    """Reduce each numeric column to its spread, its mean, and a mean weighted by row order."""
    summary = {}
    for name, part in (part for item in tables.items() for part in _parts(*item)):
        summary[f"{name}: rows"] = [0.0, float(len(part))]
        for column, series in part.select_dtypes(["number", "bool"]).items():
            x = series.to_numpy(float)
            x = x[np.isfinite(x)]
            if len(x):
                wave = np.cos(np.linspace(0, 7, len(x)))
                statistics = x.std(), x.mean(), np.mean(wave * (x - x.mean()))
                summary[f"{name}.{column}"] = [float(f"{s:.6g}") for s in statistics]
    return summary


def differences(stored: dict[str, list[float]], fresh: dict[str, list[float]]) -> list[str]:
    """Name what differs between two fingerprints by more than the tolerance."""

    def agree(name: str) -> bool:
        spread, mean = stored[name][:2]
        tolerance = PROBE_TOLERANCE * (spread + abs(mean) / (10 if spread else 1)) + 1e-9
        return np.allclose(stored[name], fresh[name], rtol=0, atol=tolerance)

    shared = stored.keys() & fresh.keys()
    return [name for name in sorted(stored | fresh) if name not in shared or not agree(name)]
