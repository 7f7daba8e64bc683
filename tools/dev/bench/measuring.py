"""Measures a program's processor time and memory."""

import os
import resource
import subprocess
from dataclasses import dataclass

MEMORY_LIMIT = 2 * 10**9  # bytes of address space
LONGEST = 60  # seconds of processor time
MOST_RUNS = 3
ENOUGH = 2  # seconds, after which a case is not repeated


@dataclass
class Run:
    output: str
    status: int
    seconds: float  # user and system
    megabytes: float


def confine() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
    resource.setrlimit(resource.RLIMIT_CPU, (LONGEST, LONGEST))


def measure(command: list[str], *, confined: bool = True) -> Run:
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        preexec_fn=confine if confined else None,
    ) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    return Run(output, os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss / 1000)


def fastest(command: list[str], *, confined: bool = True) -> Run:
    """Noise matters most in short runs, which also cost least to repeat."""
    runs = [measure(command, confined=confined)]
    while len(runs) < MOST_RUNS and sum(run.seconds for run in runs) < ENOUGH:
        runs.append(measure(command, confined=confined))
    return min(runs, key=lambda run: run.seconds)
