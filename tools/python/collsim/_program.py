"""The command `sim`, as pip installs it."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Replace this process with the program, which `sim validate` must be able to start again."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(Path(__file__).with_name("sim"), sys.argv)
