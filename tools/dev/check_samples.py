"""Checks `sim topo` and `sim check` on a folder of users' files, which are not part of the project.

Usage: check_samples.py SIM FOLDER

Each file must be read and agree with the folder's expected.json or logged-plans.json. Setting the key of each
assumption to the value shown must then take it off the list, and change nothing else.
Output of nccl-tests must get a verdict on as many ranks as it lists, unless it has no complete row.
A folder of PyTorch traces has its figures under "files" in expected.json, and each file must give those.
"""

import json
import math
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

FOLDERS = ("nccl-xml", "nvidia-smi-topo", "nccl-log", "slurm", "nccl-tests")
COUNTS = ("gpus", "nics", "numa_nodes", "nvlinks_per_gpu", "hosts")
TRACE_FACTS = ("rank", "world_size", "gpu", "nccl_version", "nccl_kernels", "kernels_without_launch")
TRACE_TIMES = ("nccl_kernel_time_us", "nccl_busy_us", "compute_busy_us", "exposed_us")
Json = dict[str, Any]


class Mismatch(Exception):
    pass


def run(sim: str, *arguments: str) -> str:
    done = subprocess.run([sim, *arguments], capture_output=True, text=True, timeout=120, check=False)
    if done.returncode != 0:
        raise Mismatch(done.stderr.strip())
    return done.stdout


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise Mismatch(f"{what} is {found}, expected {expected}")


def check_overrides(sim: str, path: Path, shown: Json) -> None:
    flags = [f"--set={assumed['key']}={assumed['value']}" for assumed in shown["assumed"]]
    if not flags:
        return
    still = json.loads(run(sim, "topo", str(path), "--format=json", *flags))["assumed"]
    expect("what is assumed once every key is set", still, [])
    before, after = (run(sim, "topo", str(path), "--format=yaml", *more).splitlines() for more in ([], flags))
    changed = [line for line in set(before) ^ set(after) if not line.startswith("#")]
    expect("what setting those keys changes", changed, [])


def check_log(sim: str, path: Path, shown: Json, logged: Json) -> None:
    expect("nodes", shown["nodes"], logged["nodes"])
    planned = json.loads(
        run(sim, "run", f"--topology={path}", "--plan-only", "-b1M", "-e1M", "--format=json")
    )
    expect("ranks", planned["ranks"], logged["ranks"])
    channels = logged["coll_channels"] or planned["plan"]["channels"]
    warned = any("differs in the channels" in warning for warning in planned["warnings"])
    expect("the warning that the channels differ", warned, channels != planned["plan"]["channels"])


def check_result(sim: str, path: Path) -> None:
    done = subprocess.run(
        [sim, "check", str(path), "--format=json"], capture_output=True, text=True, timeout=120, check=False
    )
    if done.returncode not in ((3,) if path.name.startswith(("failed", "truncated")) else (0, 3, 4)):
        raise Mismatch(done.stderr.strip())
    listed = set(re.findall(r"Rank +(\d+) .*Pid", path.read_text()))
    for checked in json.loads(done.stdout)["runs"] if listed else []:
        expect("ranks", checked["ranks"], len(listed))


def check_trace(sim: str, path: Path, expected: Json) -> None:
    machine = [] if expected["gpu"] else ["--topology=hgx-a100"]
    step = json.loads(run(sim, "run", str(path), "--format=json", *machine))["workload"]
    (read,) = step["recorded"]["files"]
    for fact in TRACE_FACTS:
        expect(fact, read[fact], expected[fact])
    for time in TRACE_TIMES:
        if not math.isclose(read[time], expected[time], rel_tol=1e-4, abs_tol=1):
            expect(time, read[time], expected[time])
    checked = subprocess.run(
        [sim, "check", str(path), *machine], capture_output=True, timeout=120, check=False
    )
    expect("the exit status of a check of one rank", checked.returncode, 4)


def check(sim: str, path: Path, expected: Json, logged: Json | None) -> None:
    if expected.get("format") == "kineto":
        check_trace(sim, path, expected)
        return
    if path.parent.name == "nccl-tests":
        check_result(sim, path)
        return
    shown = json.loads(run(sim, "topo", str(path), "--format=json"))
    for count in COUNTS:
        if count in expected:
            expect(count, shown[count], expected[count])
    check_overrides(sim, path, shown)
    if logged is not None:
        check_log(sim, path, shown, logged)


def main() -> int:
    sim, root = sys.argv[1], Path(sys.argv[2])
    expected = json.loads((root / "expected.json").read_text())
    plans = {}
    if "files" in expected:
        expected = expected["files"]
        paths = [root / name for name in expected]
    else:
        plans = {plan["file"]: plan for plan in json.loads((root / "logged-plans.json").read_text())["plans"]}
        paths = [
            path for folder in FOLDERS for path in sorted((root / folder).iterdir()) if path.suffix != ".tsv"
        ]
    failures = 0
    for path in paths:
        name = path.relative_to(root).as_posix()
        try:
            check(sim, path, expected.get(name, {}), plans.get(name))
        except Mismatch as mismatch:
            failures += 1
            print(f"{name}: {mismatch}")
    print(f"{len(paths) - failures} of {len(paths)} samples agree")
    return 1 if failures or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
