"""Tests `sim keys`, and the schemas and the reference page that it writes. Usage: schemas.py SIM [TEST...]"""

import copy
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft7Validator
from markdown import PAGES, ROOT, blocks

Json = Any
KeyPath = tuple[str, ...]

SIM = Path(sys.argv.pop(1)).resolve()
STORED = ROOT / "tools/cli/tests/format1"
SCHEMAS = {
    kind: json.loads((ROOT / f"docs/schemas/{kind}.schema.json").read_text())
    for kind in ("scenario", "topology", "profile")
}

# Whether sim takes it, a key, and its values.
SPELLINGS: list[tuple[bool, str, list[Json]]] = [
    (True, "collective", ["AllReduce", "all-gather", "all_to_all", ["Broadcast"]]),
    (False, "collective", ["allreduse", 3]),
    (True, "sizes", [8, "8", "8B", "64k", "1.5GB", "8 GiB", "4Mi", "2gib", "1e3", None]),
    (False, "sizes", [-1, "8Gb", "8 bytes", "1PB"]),
    (True, "topology.preset", ["HGX-H100", "hgx_a100"]),
    (True, "topology.gpu", ["H100", "RTX 4090"]),
    (True, "topology.network.kind", ["InfiniBand", "RoCE"]),
    (True, "topology.network.speed", ["400 Gbps", "100Gbit/s", "12.5GB/s", "10GiB/sec"]),
    (False, "topology.network.speed", [400, "400G", "400Gb", "400GbE"]),
    (True, "topology.network.rtt", ["60us", "0.06 ms", "60µs", "6e4ns"]),
    (False, "topology.network.rtt", [60, "60US", "1min"]),
    (True, "topology.network.gdr", [False, "off", "Yes", 1]),
    (False, "topology.network.gdr", [2, "maybe"]),
    (True, "topology.network.flow_cap", ["none", "None"]),
    (True, "topology.pcie", ["Gen4 x8", "gen4x16", "x8"]),
    (False, "topology.pcie", [4, "4.0", "x8 gen4"]),
    (True, "topology.nvlink", ["none", {"mesh": 1}, {"pairs": {"0-switch": 2}}]),
    (False, "topology.nvlink", [18, {"pairs": {"gpu0-gpu1": 2}}]),
    (True, "topology.fabric", ["none"]),
    (True, "job", [None]),
    (True, "job.placement", ["Packed", 0, "0-0", [0]]),
    (True, "nccl.version", [2.27, "2.27.3"]),
    (True, "nccl.env", [None, {"NCCL_DEBUG": "INFO", "NCCL_ALGO": None}]),
    (True, "startup", [True, False]),
    (True, "job.iterations", [1, 100000]),
    (False, "job.iterations", [0, 100001, 1.5]),
    (False, "job.iteration", [1]),
    (True, "costs.gpu.hopper.ll.hop", ["1us"]),
    (False, "costs.gpu.hopper.ll.hop", [1]),
    (False, "costs.pcie.efficiency", [1.1]),
    (False, "costs.network.tcp.flush", ["1us"]),
    (True, "faults", [[{"pcie": "gpu0", "width": 8}]]),
    (False, "faults", [[{"pcie": "gpu0", "links_down": 1}]]),
]


def problems(document: Json, kind: str) -> list[str]:
    errors = Draft7Validator(SCHEMAS[kind]).iter_errors(document)
    return [f"{'.'.join(map(str, error.path))}: {error.message}" for error in errors]


def load(text: str) -> Json:
    """As JSON has it, where keys are text."""
    return json.loads(json.dumps(yaml.safe_load(text)))


def changed(document: Json, path: KeyPath, value: Json) -> Json:
    result = inner = copy.deepcopy(document)
    for step in path[:-1]:
        inner = inner.setdefault(step, {})
    inner[path[-1]] = value
    return result


def sim(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([SIM, *arguments], capture_output=True, text=True)


class Schemas(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def read(self, document: Json) -> subprocess.CompletedProcess[str]:
        (self.folder / "tried.yaml").write_text(json.dumps(document, ensure_ascii=False))
        return sim(
            "run", str(self.folder / "tried.yaml"), *([] if "startup" in document else ["--plan-only"])
        )

    def test_the_files_are_current(self) -> None:
        files = {f"docs/schemas/{kind}.schema.json": f"--schema {kind}" for kind in SCHEMAS}
        for path, flags in (files | {"docs/reference.md": "--markdown"}).items():
            written = sim("keys", *flags.split()).stdout
            self.assertTrue((ROOT / path).read_text() == written, f"run `sim keys {flags} > {path}`")
        for schema in SCHEMAS.values():
            Draft7Validator.check_schema(schema)

    def test_a_prefix_picks_keys(self) -> None:
        listed = sim("keys", "job.iter").stdout
        self.assertIn("job.iterations: integer; 1 to 100000; default: 20", listed)
        self.assertNotIn("job.nodes", listed)
        self.assertIn("costs.gpu.hopper.ll.hop: time", sim("keys", "costs.gpu.hopper").stdout)

    def test_a_slip_in_a_dotted_key_gets_the_key_that_was_meant(self) -> None:
        slips = {"job.iteratons": "iterations", "nodes": "topology.nodes", "NCCL_ALGO": "nccl.env.NCCL_ALGO"}
        for slip, meant in slips.items():
            for command in (
                f"keys {slip}",
                f"run --topology pcie --set {slip}=1",
                f"sweep --topology pcie --vary {slip}=1,2",
            ):
                outcome = sim(*command.split())
                self.assertEqual(outcome.returncode, 2, command)
                self.assertIn(f"Did you mean '{meant}'?", outcome.stderr, command)

    def test_both_take_the_same_spellings(self) -> None:
        base = {"topology": {"preset": "pcie", "gpus": 2}, "sizes": 1024}
        for taken, key, values in SPELLINGS:
            for value in values:
                start = {"topology": {"preset": "pcie"}} if key == "topology.preset" else base
                document = changed(start, tuple(key.split(".")), value)
                with self.subTest(key=key, value=value):
                    outcome = self.read(document)
                    self.assertEqual(outcome.returncode, 0 if taken else 2, outcome.stderr)
                    self.assertEqual(not problems(document, "scenario"), taken)

    def test_the_files_of_the_project_are_valid(self) -> None:
        patterns = {
            "scenario": ["scenarios/*.yaml", "tools/cli/tests/format1/scenario*.yaml"],
            "topology": ["topologies/*.yaml", "tools/cli/tests/format1/topology*.yaml"],
            "profile": ["topologies/costs/*.yaml", "tools/cli/tests/format1/profile*.yaml"],
        }
        for kind, listed in patterns.items():
            for path in (path for pattern in listed for path in ROOT.glob(pattern)):
                self.assertEqual(problems(load(path.read_text()), kind), [], path)

    def test_the_topologies_that_sim_writes_are_valid(self) -> None:
        for preset in ("aws-p5", "dgx1-v100", "gb200-nvl72", "h100-loopback", "scenario-faults.yaml"):
            written = subprocess.check_output(
                [SIM, "topo", preset, "--format", "yaml"], cwd=STORED, text=True
            )
            self.assertEqual(problems(load(written), "topology"), [], preset)

    def test_the_snippets_of_the_manual_are_valid(self) -> None:
        for block in (block for page in PAGES for block in blocks(page) if block.language == "yaml"):
            found = [problems(load(block.text), kind) for kind in SCHEMAS]
            self.assertIn([], found, block.where)


if __name__ == "__main__":
    unittest.main()
