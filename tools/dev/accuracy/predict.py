"""Prints what the program given predicts for each published sweep, for ranges.py and report.py."""

import json
import sys

from sweeps import PUBLISHED, load, run_each

if __name__ == "__main__":
    json.dump(run_each(sys.argv[1], load(PUBLISHED)), sys.stdout)
