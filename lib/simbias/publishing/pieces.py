"""Where a long chapter keeps its finished pieces."""

import joblib
import pooch

from simbias.publishing import provenance
from simbias.publishing.source import PACKAGE

_LIMIT = "5G"


def memory() -> joblib.Memory:
    """Open the store in the user's cache folder, and trim its least recently used pieces.

    Other code or package versions get another part of it, so a piece is never stale.
    """
    root = pooch.os_cache("simbias") / "pieces"
    joblib.Memory(root, verbose=0).reduce_size(_LIMIT)
    science = [
        file for file in PACKAGE.rglob("*.py") if file.parent.name not in ("publishing", "plots")
    ]
    version = provenance.digest(science, str(provenance.versions()))
    return joblib.Memory(root / version[:16], verbose=0)
