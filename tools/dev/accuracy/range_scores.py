"""Scores the ranges on sources that neither the fit nor the ranges saw."""

import math
import statistics
from collections.abc import Callable

from error_table import draw_gains, draw_table
from misses import Miss, find_gain_misses
from sweeps import LARGE, SMALL, shape

Trial = tuple[float, float, float]  # the logarithms of a range's low end, the error, and the high end


def is_firm(miss: Miss) -> bool:
    return miss.point.sweep.family == "firm"


GROUPS: dict[str, Callable[[Miss], bool]] = {
    "Firm": is_firm,
    "Firm, one node": lambda miss: is_firm(miss) and shape(miss.point.sweep.scenario)[0] == 1,
    "Firm, several nodes": lambda miss: is_firm(miss) and shape(miss.point.sweep.scenario)[0] > 1,
    "Firm, up to 64 KiB": lambda miss: is_firm(miss) and miss.point.size <= SMALL,
    "Firm, 64 KiB to 64 MiB": lambda miss: is_firm(miss) and SMALL < miss.point.size < LARGE,
    "Firm, from 64 MiB": lambda miss: is_firm(miss) and miss.point.size >= LARGE,
    "Sockets, TCPX and TCPXO": lambda miss: miss.point.sweep.family == "sockets",
    "PCIe": lambda miss: miss.platform == "pcie",
    "Loose": lambda miss: miss.point.sweep.family == "loose",
}


def row_of(name: str, trials: list[Trial]) -> list[str]:
    inside = statistics.mean(low <= error <= high for low, error, high in trials)
    width = math.exp(statistics.median(high - low for low, _, high in trials))
    return [name, str(len(trials)), f"{100 * inside:.0f}%", f"{width:.2f}"]


def score_ranges(misses: list[Miss]) -> list[list[str]]:
    """Rows of a name, a count of points, the share in their ranges and the median width."""
    trials: dict[str, list[Trial]] = {name: [] for name in [*GROUPS, "Gains of pairs"]}
    gain_misses = find_gain_misses(misses)
    for source in sorted({miss.source for miss in misses}):
        table = draw_table([miss for miss in misses if miss.source != source])
        for miss in (miss for miss in misses if miss.source == source):
            low, high = table.ends(miss)
            for name in (name for name, holds in GROUPS.items() if holds(miss)):
                trials[name].append((low, miss.error, high))
        gains = draw_gains([gain for gain in gain_misses if gain.source != source])
        trials["Gains of pairs"] += [
            (-gains[gain.contrast], gain.error, gains[gain.contrast])
            for gain in gain_misses
            if gain.source == source
        ]
    return [row_of(name, some) for name, some in trials.items() if some]
