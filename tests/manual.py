"""Read the examples out of the README and the docs, and run them as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.needs import ROOT

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    """The fenced blocks of one language on a page, such as `docs/api.md`, in order."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def examples(page, language):
    return "\n".join(blocks(page, language))


def shell(script, **variables):
    """Run a script in the current folder, with this environment's `synthgate` on the path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = os.environ | {"PATH": path} | variables
    return subprocess.run(["bash", "-euc", script], env=settings, capture_output=True, text=True)
