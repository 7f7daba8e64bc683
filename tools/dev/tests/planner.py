"""Fails if the program given agrees with NCCL's own plans less than it may."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "accuracy"))

from plans import agreement

least = {"algorithm and protocol": 99.5, "channels": 98.9, "searches": 97}
percent = agreement(sys.argv[1])
worse = [what for what in least if percent[what] < least[what]]
sys.exit(f"agrees less than before: {', '.join(worse)}" if worse else 0)
