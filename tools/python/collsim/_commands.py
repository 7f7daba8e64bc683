"""One function for each command of `sim`."""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Literal

from collsim import _core
from collsim._errors import InputError, ResultWarning
from collsim._result import Result
from collsim._values import to_arguments

Path = str | os.PathLike[str]
Keys = Mapping[str, Any]
Scenario = Path | Keys


def run(
    scenario: Scenario,
    *,
    set: Keys | None = None,
    exact: bool = False,
    plan_only: bool = False,
    html: Path | None = None,
    trace: Path | None = None,
    jobs: int | None = None,
) -> Result:
    """Predict the time of each size as nccl-tests would print it, or the time of a workload or of start-up.

    `scenario` is a dict, or the path of a scenario or of PyTorch traces, and `set` overrides its dotted keys.
    With `plan_only`, the result has NCCL's choices and no times. `html` names a page of charts to write, and
    `trace` a file for ui.perfetto.dev, which shows the workload or the largest call.
    """
    if html and trace and os.path.realpath(html) == os.path.realpath(trace):
        raise InputError("--html: names the same file as --trace")
    return _answer(
        _core.run,
        scenario=scenario,
        set=set,
        exact=exact,
        plan_only=plan_only,
        html=html,
        trace=trace,
        jobs=jobs,
    )


def sweep(
    scenario: Scenario,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    set: Keys | None = None,
    exact: bool = False,
    html: Path | None = None,
    jobs: int | None = None,
) -> Result:
    """Compare a scenario with variations of it, best first.

    `vary` gives the values to try for each dotted key, as {"topology.nodes": [2, 4, 8]}. Every combination
    runs, together with those of the scenario's own `sweep` key. A key such as "a+b" sets both alike.
    `html` names a page of charts to write.
    """
    return _answer(_core.sweep, scenario=scenario, vary=vary, set=set, exact=exact, html=html, jobs=jobs)


def tune(
    scenario: Scenario,
    *,
    set: Keys | None = None,
    other_calls: Literal["none", "in-node", "similar", "any"] | None = None,
    max_cores: int | None = None,
    max_channels: int | None = None,
    conf: Path | None = None,
    tuner_table: Path | None = None,
    jobs: int | None = None,
) -> Result:
    """Find the NCCL settings that run a scenario fastest.

    `other_calls` says what else the job runs, which no setting may slow. `max_cores` limits the busy proxy
    and socket threads on a node, and `max_channels` the channels. `conf` names an nccl.conf to write, and
    `tuner_table` a table for NCCL's example tuner plugin.
    """
    if conf and tuner_table and os.path.realpath(conf) == os.path.realpath(tuner_table):
        raise InputError("--tuner-table: names the same file as --conf")
    return _answer(
        _core.tune,
        scenario=scenario,
        set=set,
        other_calls=other_calls,
        max_cores=max_cores,
        max_channels=max_channels,
        conf=conf,
        tuner_table=tuner_table,
        jobs=jobs,
    )


def explain(
    scenario: Scenario,
    *,
    set: Keys | None = None,
    size: int | str | None = None,
    exact: bool = False,
    jobs: int | None = None,
) -> Result:
    """Show how NCCL runs a call, where its time goes, and what to change.

    `size` is the size to explain in depth, in bytes or as "64MiB". By default it is the scenario's largest.
    """
    return _answer(_core.explain, scenario=scenario, set=set, size=size, exact=exact, jobs=jobs)


def topo(topology: Path | Keys | None = None, *, set: Keys | None = None) -> Result:
    """Describe a topology, or list the presets if there is none.

    `topology` is a preset's name, the path of any file that `sim topo` reads, a dict with the keys of a
    scenario's `topology`, or a scenario. The result counts its `parts`, and with `prices` has their `cost`.
    """
    return _answer(_core.topo, topology=topology, set=set)


def accept(scenario: Scenario, *, set: Keys | None = None, launcher: str = "slurm") -> Result:
    """Plan the runs of nccl-tests that accept and calibrate a cluster.

    `to_dict()["script"]` runs them with the `launcher`, which is "slurm" or "mpirun".
    """
    return _answer(_core.accept, scenario=scenario, set=set, launcher=launcher)


def check(
    logs: Path | Iterable[Path],
    scenario: Scenario | None = None,
    *,
    set: Keys | None = None,
    verdict_only: bool = False,
    detail: bool = False,
    launcher: str = "slurm",
    jobs: int | None = None,
) -> Result:
    """Say whether each run in the output of nccl-tests is normal, and if not, where and why.

    `logs` are files or folders, and `scenario` describes the cluster that they ran on. With `verdict_only`,
    no cause is looked for. A slow or failed run raises nothing, so read `to_dict()["suspects"]`, and the
    `verdict` of each of its "runs".

    A job's PyTorch traces, flight recorder dumps or NCCL logs may take the place of nccl-tests. Each kind of
    call is then in `to_dict()["trace"]["calls"]`, and a late or missing rank is a suspect.
    """
    paths = [logs] if isinstance(logs, str | os.PathLike) else list(logs)
    if not paths:
        raise InputError("the list of logs is empty; give the output of nccl-tests")
    return _answer(
        _core.check,
        logs=paths,
        scenario=scenario,
        set=set,
        verdict_only=verdict_only,
        detail=detail,
        launcher=launcher,
        jobs=jobs,
    )


def calibrate(
    measured: Path | Iterable[Path],
    scenario: Scenario | None = None,
    *,
    set: Keys | None = None,
    output: Path | None = None,
    hold_out: float | Literal["files"] | None = None,
    prior: Path | None = None,
    jobs: int | None = None,
) -> Result:
    """Fit the costs to the output of nccl-tests or of `sim validate`, and write the profile to `output`.

    `scenario` describes the job that nccl-tests ran, and its `calibration` is the profile to start from.
    `hold_out` is the share of the points that each trial fit leaves out, or "files" for each file in turn.
    `prior` is a profile for the fit to stay near.
    """
    return _answer(
        _core.calibrate,
        measured=measured,
        scenario=scenario,
        set=set,
        output=output,
        hold_out=hold_out,
        prior=prior,
        jobs=jobs,
    )


def _answer(command: Callable[[_core.Value, _core.Progress], str], **arguments: object) -> Result:
    """Run a command on another thread, which leaves this one free to notice Ctrl-C."""
    values = to_arguments(arguments)
    progress = _core.Progress()
    with ThreadPoolExecutor(1) as pool:
        try:
            answer = pool.submit(command, values, progress)
            while not answer.done():
                wait([answer], timeout=0.1)  # A signal that reaches another thread does not end the wait.
        finally:
            progress.cancel()
    result = Result(**json.loads(answer.result()))
    for warning in result.warnings:
        warnings.warn(warning, ResultWarning, stacklevel=3)
    return result
