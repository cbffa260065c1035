"""Install neural-tangents: ``python -m simbias.gp.install``.

Its last release needs an old JAX, and declares TensorFlow, which it uses only in a part that
simbias never loads. So it goes in without its dependencies, which no requirements file can ask for.
"""

import subprocess
import sys


def main() -> None:
    """Run pip in this Python's environment."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, "jax==0.5.3", "jaxlib==0.5.3", "frozendict>=2.3"], check=True)
    subprocess.run([*pip, "--no-deps", "neural-tangents==0.6.5"], check=True)


if __name__ == "__main__":
    main()
