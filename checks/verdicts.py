"""Write the verdicts of the built book to the committed list. Run it with ``make verdicts``."""

import json
from pathlib import Path

from simbias.publishing.build import built_claims

FILE = Path(__file__).with_name("verdicts.json")


def current():
    return {
        claim["id"]: {run["scale"]: run["verdict"] for run in claim["runs"]}
        for claim in built_claims(Path(__file__).parents[1] / "_build")
    }


if __name__ == "__main__":
    lines = [f" {json.dumps(name)}: {json.dumps(found)}" for name, found in current().items()]
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
