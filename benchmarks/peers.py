"""Runs a peer tool in a virtual environment of its own, since their NumPy pins conflict.

python -m benchmarks.peers NAME...    installs them under SYNTHGATE_PEERS
"""

import json
import os
import subprocess
import sys
from pathlib import Path

HOME = Path(os.environ.get("SYNTHGATE_PEERS", Path.home() / ".cache" / "synthgate-peers"))
INTERPRETER = "python3.11"  # Anonymeter installs on no later one
# The arguments of each `pip install`, in order.
INSTALLS = {
    "anonymeter": ["anonymeter"],
    "sdmetrics": ["sdmetrics"],
    "dpmm": ["dpmm"],
    "ctgan": ["torch==2.13.0", "ctgan"],
    "mostlyai": [
        "torch==2.13.0",
        "mostlyai-qa accelerate datasets json-repair opacus peft",
        "--no-deps mostlyai-engine",
    ],
}


def python(peer):
    return HOME / peer / "bin" / "python"


def installed(peer):
    return python(peer).exists()


def run(peer, script, *arguments, timeout=None, **environment):
    """Run a script file with the peer's Python, and return the JSON on its last line of output."""
    done = subprocess.run(
        [python(peer), "-P", script, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    if done.returncode:
        raise RuntimeError(f"{peer} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def install(peer):
    subprocess.run([INTERPRETER, "-m", "venv", HOME / peer], check=True)
    for arguments in INSTALLS[peer]:
        subprocess.run([python(peer), "-m", "pip", "install", *arguments.split()], check=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or INSTALLS:
        install(name)
