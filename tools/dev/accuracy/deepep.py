"""Sets the predicted times of DeepEP beside the published ones, and fails if they are too far apart.

Usage: deepep.py SIM [FLAG...]. The flags go to `sim run`, as in --exact or --set costs.deepep...
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

PUBLISHED = Path(__file__).resolve().parents[3] / "validate/measured/deepep.json"
MEDIAN_LIMIT = 0.10
WORST_LIMIT = 0.20


def predict(sim: str, preset: str, run: dict[str, Any], flags: list[str]) -> list[dict[str, Any]]:
    command = [sim, "run", "--format", "json", "--collective", "moe_dispatch,moe_combine"]
    keys = {"topology": {"preset": preset, "nodes": run["ranks"] // 8}, "moe": run["moe"]}
    for key, value in keys.items():
        command += ["--set", f"{key}={json.dumps(value)}"]
    output = subprocess.run(command + flags, check=True, stdout=subprocess.PIPE, text=True).stdout
    results: list[dict[str, Any]] = json.loads(output)["results"]
    return results


def published_us(run: dict[str, Any], index: int, result: dict[str, Any]) -> float:
    """For the normal kernels only a bandwidth is published, of the bytes that DeepEP's tests count."""
    if "us" in run:
        return float(run["us"][index])
    moe = result["moe"]
    return float(moe["tokens"] * moe["copies"] * moe["token_bytes"] / run["GBps"][index] / 1e3)


def main(sim: str, flags: list[str]) -> int:
    published = json.loads(PUBLISHED.read_text())
    errors = []
    print("| Kernels | GPUs | Dispatch, us | Predicted | Error | Combine, us | Predicted | Error |")
    print("|---" * 8 + "|")
    for run in published["runs"]:
        cells = [run["moe"]["kernel"], str(run["ranks"])]
        for index, result in enumerate(predict(sim, published["preset"], run, flags)):
            measured = published_us(run, index, result)
            error = result["time_us"] / measured - 1
            errors.append(abs(error))
            cells += [f"{measured:.0f}", f"{result['time_us']:.0f}", f"{error:+.1%}"]
        print(f"| {' | '.join(cells)} |")
    median, worst = statistics.median(errors), max(errors)
    print(f"\nOf {len(errors)} times, the median error is {median:.1%} and the worst {worst:.1%}.")
    return 0 if median <= MEDIAN_LIMIT and worst <= WORST_LIMIT else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
