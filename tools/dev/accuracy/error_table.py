"""Draws ranges for 80% of new runs from the misses of known ones, with every source weighing the same."""

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import accumulate

from misses import GainMiss, Miss

# A range holds a little less of other sources than of those that it was drawn from.
SHARE = 0.82
MIB = 1 << 20
BANDS = {0: "0B", MIB // 8: "128KiB", 8 * MIB: "8MiB", 64 * MIB: "64MiB", 1024 * MIB: "1GiB"}
PLATFORMS = ("nvlink", "rdma", "tcpx", "tcp", "pcie")
MECHANISMS = ("exchange", "offload", "ll", "ll128", "simple")
CONTRASTS = ("ranks", "algorithm", "other")
# A source with fewer points weighs less, or one point could decide a band.
POINTS_OF_A_SWEEP = 25
# A class with so many sources gets half of the factor that its own errors suggest.
SOURCES_FOR_HALF = 3
# Two sources on the same hardware differ by 1% at best, so no range ends nearer to its prediction.
LEAST_REACH = 0.01

Weighted = list[tuple[float, float]]  # values with their weights


def band_of(size: int) -> int:
    return max(start for start in BANDS if start <= size)


def reach(values: Weighted) -> float:
    """The distance from 0 within which the share lies."""
    ordered = sorted((abs(value), weight) for value, weight in values)
    sums = list(accumulate(weight for _, weight in ordered))
    return max(ordered[bisect.bisect_left(sums, SHARE * sums[-1])][0], 1e-6)


def shortest_interval(values: Weighted) -> tuple[float, float]:
    """Of those that hold the share, and 0. Real runs are more often far slower than far faster."""
    ordered = sorted(values)
    sums = [0, *accumulate(weight for _, weight in ordered)]
    intervals = [
        (min(value, 0), max(ordered[end - 1][0], 0))
        for (value, _), below in zip(ordered, sums, strict=False)
        if (end := bisect.bisect_left(sums, below + SHARE * sums[-1])) < len(sums)
    ]
    return min(intervals, key=lambda ends: ends[1] - ends[0])


def is_evidence(miss: Miss) -> bool:
    """The other platforms have few firm runs or none."""
    return miss.point.sweep.grade == "firm" or miss.platform not in ("nvlink", "rdma")


@dataclass(frozen=True)
class ErrorTable:
    bands: dict[tuple[str, int], tuple[float, float]]  # by platform and band: the logarithms of the ends
    mechanisms: dict[str, float]  # which multiply those

    def ends(self, miss: Miss) -> tuple[float, float]:
        low, high = self.bands[miss.platform, band_of(miss.point.size)]
        return low * self.mechanisms[miss.mechanism], high * self.mechanisms[miss.mechanism]


def draw_table(all_misses: list[Miss]) -> ErrorTable:
    """Too few sources share a platform, size and mechanism, so each of the three gives a factor."""
    misses = [miss for miss in all_misses if is_evidence(miss)]
    counts = Counter((miss.source, miss.platform) for miss in misses)
    weights = [1 / max(counts[miss.source, miss.platform], POINTS_OF_A_SWEEP) for miss in misses]
    scales = [1.0] * len(misses)

    def scaled(members: list[int]) -> Weighted:
        return [(misses[i].error / scales[i], weights[i]) for i in members]

    def factors_by(key: Callable[[Miss], Hashable], sources_for_half: int) -> dict[Hashable, float]:
        classes = defaultdict(list)
        for i, miss in enumerate(misses):
            classes[key(miss)].append(i)
        usual = reach(scaled(list(range(len(misses)))))
        factors: dict[Hashable, float] = defaultdict(lambda: 1)
        for name, members in classes.items():
            sources = len({misses[i].source for i in members})
            factors[name] = (reach(scaled(members)) / usual) ** (sources / (sources + sources_for_half))
            for i in members:
                scales[i] *= factors[name]
        return factors

    of_platform = factors_by(lambda miss: miss.platform, 0)
    of_band = factors_by(lambda miss: band_of(miss.point.size), SOURCES_FOR_HALF)
    of_both = factors_by(lambda miss: (miss.platform, band_of(miss.point.size)), SOURCES_FOR_HALF)
    of_mechanism = factors_by(lambda miss: miss.mechanism, SOURCES_FOR_HALF)
    bands = {}
    for platform in PLATFORMS:
        own = [i for i, miss in enumerate(misses) if miss.platform == platform]
        low, high = shortest_interval(scaled(own or list(range(len(misses)))))
        for band in BANDS:
            scale = of_platform[platform] * of_band[band] * of_both[platform, band]
            bands[platform, band] = (min(low * scale, -LEAST_REACH), max(high * scale, LEAST_REACH))
    return ErrorTable(bands, {mechanism: of_mechanism[mechanism] for mechanism in MECHANISMS})


def draw_gains(misses: list[GainMiss]) -> dict[str, float]:
    """The logarithm of each contrast's factor, which is the same both ways, as either side may come first."""

    def reach_of(some: list[GainMiss]) -> float:
        counts = Counter(miss.source for miss in some)
        return reach([(miss.error, 1 / max(counts[miss.source], POINTS_OF_A_SWEEP)) for miss in some])

    usual = reach_of(misses)
    gains = {}
    for contrast in CONTRASTS:
        own = [miss for miss in misses if miss.contrast == contrast]
        sources = len({miss.source for miss in own})
        gains[contrast] = usual * math.pow(
            reach_of(own or misses) / usual, sources / (sources + SOURCES_FOR_HALF)
        )
    return gains
