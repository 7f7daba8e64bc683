"""The latency-plus-bandwidth formula that the simulator is compared with."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from sweeps import Point, bus_factor, shape

POINT_TO_POINT = ("alltoall", "sendrecv", "gather", "scatter")


@dataclass(frozen=True)
class Terms:
    steps: int
    wire_us: float  # at the bandwidth of the rings that NCCL finds
    measured_us: float

    def time_us(self, constants: list[float]) -> float:
        start_us, step_us, efficiency = constants
        return start_us + self.steps * step_us + self.wire_us / efficiency


def terms(point: Point) -> Terms:
    collective = point.sweep.scenario["collective"]
    nodes, per_node = shape(point.sweep.scenario)
    ranks = nodes * per_node
    ring = point.plan["search"]["ring"]
    gigabytes = ring["channels"] * min(ring["bw_intra"], ring["bw_inter"])
    steps = 1 if collective in POINT_TO_POINT else (ranks - 1) * (2 if collective == "all_reduce" else 1)
    load = bus_factor(collective, ranks)
    if collective in POINT_TO_POINT and nodes > 1:  # Each GPU has only its share of the node's NICs.
        load = per_node * (1 if collective == "sendrecv" else (nodes - 1) / nodes)
    return Terms(steps, point.size * load / gigabytes / 1e3, point.measured_us)


def fit_constants(rows: list[Terms]) -> list[float]:
    """Changes one constant at a time, by ever smaller factors, while the median error falls."""

    def error(constants: list[float]) -> float:
        return statistics.median(abs(row.time_us(constants) / row.measured_us - 1) for row in rows)

    best = [10.0, 1.0, 1.0]
    for factor in (2, 1.4, 1.2, 1.1, 1.05, 1.02, 1.01):
        while True:
            nearby = [
                [*best[:i], best[i] * by, *best[i + 1 :]] for i in range(3) for by in (factor, 1 / factor)
            ]
            better = min(nearby, key=error)
            if error(better) >= error(best):
                break
            best = better
    return best


def fit(points: list[Point]) -> Callable[[Point], float]:
    """With constants of their own for one node, for several, and for sockets."""

    def kind(point: Point) -> tuple[bool, bool]:
        return point.sweep.family == "sockets", shape(point.sweep.scenario)[0] > 1

    trusted = [point for point in points if point.sweep.family != "loose"]
    constants = {
        one: fit_constants([terms(point) for point in trusted if kind(point) == one])
        for one in {kind(point) for point in trusted}
    }
    return lambda point: terms(point).time_us(constants[kind(point)])
