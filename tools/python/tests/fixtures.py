"""What the tests of the package share. wheel.sh runs them in an empty folder, with the wheel installed."""

import os
import runpy
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

import collsim

ROOT = Path(__file__).parents[3]
LOG = ROOT / "tools/cli/tests/samples/nccl-tests.log"
SMALL = {
    "topology": {"preset": "hgx-a100", "nodes": 2},
    "job": {"gpus_per_node": 2},
    "sizes": ["1KiB", "1MiB"],
}
write_traces = runpy.run_path(ROOT / "tools/cli/tests/made_traces.py")["write_traces"]


def built_sim(*arguments):
    """Runs the program of the ordinary build, which the package must agree with."""
    command = [os.environ["BUILT_SIM"], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        warnings.simplefilter("ignore", collsim.ResultWarning)

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path
