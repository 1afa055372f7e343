"""Small tables, and parties on loopback for the tests to train with."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from synthgate.cli.secure import app
from tests.needs import ROOT
from tests.service.servers import free_port

PARTY = ("-c", "from synthgate.cli.secure import app; app()", "party")


def secure(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), **options)


def expression(rows=12, genes=24, classes=("ill", "well")):
    """Each class raises its own share of the genes."""
    labels = np.arange(rows) % len(classes)
    raised = labels[:, None] == np.arange(genes) % len(classes)
    levels = np.exp(np.random.default_rng(1).normal(4 + 2 * raised, 0.5)).round(1)
    return pd.DataFrame(levels).add_prefix("gene").assign(label=np.array(classes)[labels])


def saved(frame, folder):
    frame.to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


def free_addresses():
    return [f"127.0.0.1:{free_port()}" for _ in range(3)]


def certificates(folder, addresses=None):
    options = [f"--party={address}" for address in addresses or free_addresses()]
    assert secure("certificates", folder, *options).exit_code == 0
    return folder


@contextmanager
def parties(*folders, command=PARTY):
    """A listening process for each folder of credentials."""
    with ExitStack() as stack:
        processes = []
        for folder in folders:
            process = subprocess.Popen(
                [sys.executable, *command, folder],
                cwd=ROOT,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        for process in processes:
            assert "is waiting" in process.stdout.readline(), process.stderr.read()
        yield processes


def party_folders(folder):
    return [folder / f"party{number}" for number in (1, 2, 3)]
