"""Fails if the program given predicts the project's measured sweeps worse than it may."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "accuracy"))

from sweeps import LARGE, LOOPBACK, PUBLISHED, load, median_and_p90, predict

# The sweeps of the fit are those of up to 80 GPUs, which keeps this quick.
points = predict(sys.argv[1], [sweep for sweep in load(PUBLISHED) if sweep.fit])
firm = [point for point in points if point.sweep.family == "firm"]
unseen = predict(sys.argv[1], [sweep for sweep in load(LOOPBACK) if not sweep.fit])

# The most that the median and the 90th percentile may be, in percent.
limits = {
    "firm": (firm, 6.2, 30),
    "firm, from 64 MiB": ([point for point in firm if point.size >= LARGE], 3, 16),
    "sockets": ([point for point in points if point.sweep.family == "sockets"], 16, 48),
    "loose": ([point for point in points if point.sweep.family == "loose"], 18, 67),
    "loopback, not in the fit": (unseen, 10, 62),
}
worse = []
for name, (some, most_median, most_p90) in limits.items():
    median, p90 = median_and_p90(point.error() for point in some)
    print(f"{name}: median {median:.2f}% of at most {most_median}, p90 {p90:.1f}% of at most {most_p90}")
    if median > most_median or p90 > most_p90:
        worse.append(name)
sys.exit(f"less accurate than before: {'; '.join(worse)}" if worse else 0)
