"""Predicts how long NCCL collectives take, what limits them, and what to change.

    >>> result = collsim.run({"topology": {"preset": "hgx-h100", "nodes": 4}, "sizes": ["1GiB"]})
    >>> result.to_dict()["results"][0]["busbw_GBps"]

Each function does what the command of the same name does in the program `sim`, and its keyword arguments are
that command's flags. These are common:

    scenario  The path of a scenario file, or a dict with the same keys.
    set       Dotted keys that override the scenario's, as {"nccl.env.NCCL_ALGO": "Ring"}.
    exact     Simulate every slice of every call, with no shortcut.
    jobs      The number of threads, by default one for each core. Results do not depend on it.

Bad input raises InputError. Other threads may run during a call, and Ctrl-C stops it.
"""

from collsim._commands import accept, calibrate, check, explain, run, sweep, topo, tune
from collsim._errors import InputError, ResultWarning
from collsim._result import Result

__all__ = [
    "InputError",
    "Result",
    "ResultWarning",
    "accept",
    "calibrate",
    "check",
    "explain",
    "run",
    "sweep",
    "topo",
    "tune",
]
