"""Records training jobs on one GPU, calibrates, tunes each by its trace, and runs it again with the proposal.

closed_loop.py SIM FOLDER RANKS JOB...
"""

import json
import os
import pathlib
import subprocess
import sys
from typing import Any

HERE = pathlib.Path(__file__).resolve().parent
SIM, FOLDER, RANKS, JOBS = sys.argv[1], pathlib.Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]
Environment = dict[str, str]


def sockets(channels: int, threads: int) -> Environment:
    return {
        "NCCL_MIN_NCHANNELS": str(channels),
        "NCCL_MAX_NCHANNELS": str(channels),
        "NCCL_SOCKET_NTHREADS": str(threads),
        "NCCL_NSOCKS_PERTHREAD": "1",
    }


# Their lone collectives calibrate the model, and their steps are the rivals of the proposal.
GRID = {"default": {}, "2x1": sockets(2, 1), "4x1": sockets(4, 1), "8x1": sockets(8, 1), "2x2": sockets(2, 2)}


def measure(name: str, environment: Environment, *words: str) -> Any:
    command = [str(HERE / "run.sh"), str(RANKS), str(FOLDER / name), *words]
    subprocess.run(command, env={**os.environ, **environment}, check=True)
    return json.loads((FOLDER / name / "times.json").read_text())


def scenario(environment: Environment, version: str) -> dict[str, Any]:
    topology = {"preset": "h100-loopback", "nodes": RANKS}
    return {"topology": topology, "nccl": {"version": version, "env": environment}}


def sim(*words: object) -> Any:
    command = [SIM, *map(str, words), "--format", "json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def calibrate(times: dict[str, Any]) -> pathlib.Path:
    sweeps = [
        {
            "name": f"{name} {collective}",
            "points": points,
            "scenario": scenario(GRID[name], found["nccl"])
            | {"job": {"iterations": 5}, "collective": collective, "dtype": "bfloat16"},
        }
        for name, found in times.items()
        for collective, points in found["collectives"].items()
    ]
    measured, profile = FOLDER / "collectives.json", FOLDER / "profile.yaml"
    measured.write_text(json.dumps({"format": 1, "source": "closed loop", "sweeps": sweeps}))
    sim("calibrate", "--measured", measured, "--hold-out", 0, "-o", profile)
    return profile


def main() -> None:
    times = {
        name: measure(name, environment, *([] if environment else ["--trace"]), "collectives", *JOBS)
        for name, environment in GRID.items()
    }
    profile = calibrate(times)
    for job in JOBS:
        file = FOLDER / f"{job}.yaml"
        traced = {"calibration": profile.name, "workload": {"trace": f"default/{job}"}}
        file.write_text(json.dumps(scenario({}, times["default"]["nccl"]) | traced))
        best = sim("tune", file)["best"]
        measured, predicted = measure(f"tuned-{job}", best["env"], job)[job], best["workload"]["time_us"]
        grid = {name: round(found[job]) for name, found in times.items()}
        print(job, best["env"], grid, sep="\n  ")
        print(
            f"  the proposal takes {measured:.0f} us: {measured / predicted - 1:+.1%} on its prediction,"
            f" {measured / min(grid.values()) - 1:+.1%} on the best of the grid",
            flush=True,
        )


if __name__ == "__main__":
    main()
