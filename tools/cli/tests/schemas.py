"""Keeps docs/schemas in step with sim's readers. Usage: schemas.py SIM [TEST...]

A reader lists the keys or words that it takes when it meets another. So each map and each word of a valid
document is spoilt in turn, and that list is compared with the schema's.
"""

import copy
import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft7Validator
from markdown import PAGES, ROOT, blocks

Json = Any
KeyPath = tuple[str | int, ...]

SIM = Path(sys.argv.pop(1)).resolve()
STORED = ROOT / "tools/cli/tests/format1"
SCHEMAS = {
    kind: json.loads((ROOT / f"docs/schemas/{kind}.schema.json").read_text())
    for kind in ("scenario", "topology", "profile")
}
NONSENSE = "zzzzzz"
# These keys take names that the document itself gives, or a list in NCCL's own syntax.
FREE_KEYS = {"nic", "cable", "pcie", "nvlink", "group", "after", "switches", "NCCL_ALGO"}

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
]


def problems(document: Json, kind: str) -> list[str]:
    errors = Draft7Validator(SCHEMAS[kind]).iter_errors(document)
    return [f"{'.'.join(map(str, error.path))}: {error.message}" for error in errors]


def load(text: str) -> Json:
    """As JSON has it, where keys are text."""
    return json.loads(json.dumps(yaml.safe_load(text)))


def nodes(schema: Json) -> Iterator[Json]:
    if isinstance(schema, dict):
        yield schema
    if isinstance(schema, dict | list):
        for inner in schema.values() if isinstance(schema, dict) else schema:
            yield from nodes(inner)


def fits(value: Json, schema: Json, root: Json) -> bool:
    return bool(Draft7Validator({**schema, "definitions": root["definitions"]}).is_valid(value))


def places(value: Json, schema: Json, root: Json, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Json, Json]]:
    """Each value in a document, with each part of the schema that describes it."""
    yield path, value, schema
    if "$ref" in schema:
        yield from places(value, root["definitions"][schema["$ref"].split("/")[-1]], root, path)
    for branch in schema.get("anyOf", []):
        if fits(value, branch, root):
            yield from places(value, branch, root, path)
    if isinstance(value, list) and "items" in schema:
        for index, item in enumerate(value):
            yield from places(item, schema["items"], root, (*path, index))
    for key, entry in value.items() if isinstance(value, dict) else []:
        if inner := schema.get("properties", {}).get(key, schema.get("additionalProperties")):
            yield from places(entry, inner, root, (*path, key))


def changed(document: Json, path: KeyPath, value: Json) -> Json:
    result = inner = copy.deepcopy(document)
    for step in path[:-1]:
        inner = inner[step] if isinstance(step, int) else inner.setdefault(step, {})
    inner[path[-1]] = value
    return result


def offered(schema: Json) -> set[str]:
    closed = schema.get("additionalProperties") is False
    return set(schema["properties"] if closed else schema.get("enum", []))


class Schemas(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(shutil.copytree(STORED, f"{folder.name}/files"))

    def read(self, document: Json, kind: str = "scenario") -> subprocess.CompletedProcess[str]:
        (self.folder / "tried.yaml").write_text(json.dumps(document, ensure_ascii=False))
        command = ["sweep"] if "sweep" in document else ["run"]
        if not document.keys() & {"sweep", "startup", "workload"}:
            command.append("--plan-only")
        if kind == "profile":
            command += ["--topology", "pcie", "--calibration"]
        return subprocess.run([SIM, *command, "tried.yaml"], cwd=self.folder, capture_output=True, text=True)

    def listed(self, document: Json, kind: str) -> set[str]:
        """What sim says that it takes in place of the nonsense."""
        message = self.read(document, kind).stderr
        found = re.search(
            rf"'{NONSENSE}', expected (?:one of )?([\w-]+(?:, [\w-]+)*)$", message, re.MULTILINE
        )
        return set(found[1].split(", ")) if found else set()

    def compare_with_reader(self, kind: str, documents: list[Json]) -> None:
        root = SCHEMAS[kind]
        taken: dict[int, set[str]] = defaultdict(set)
        tried = set()
        for document in documents:
            for path, value, schema in places(document, root, root):
                # The keys that a device, a fault or an operation takes depend on those that it has.
                case = (id(schema), frozenset(value) if isinstance(value, dict) else None)
                key = next((step for step in reversed(path) if isinstance(step, str)), "")
                if case in tried or value is None:
                    continue
                tried.add(case)
                if offered(schema):
                    at = (*path, NONSENSE) if "properties" in schema else path
                    taken[id(schema)] |= self.listed(changed(document, at, NONSENSE), kind)
                elif isinstance(value, str) and key not in FREE_KEYS and fits(NONSENSE, schema, root):
                    words = self.listed(changed(document, path, NONSENSE), kind)
                    self.assertFalse(words, f"the schema lacks the words of {path}")
        for schema in filter(offered, nodes(root)):
            with self.subTest(", ".join(sorted(offered(schema)))):
                self.assertIn(id(schema), taken, f"no file in {STORED} has this")
                # The reader lists a bare `switch` among the devices, and then asks what is below it.
                bare = {"switch"} if schema.get("enum") == ["gpu", "nic"] else set()
                self.assertEqual(offered(schema) | bare, taken[id(schema)])

    def test_the_files_are_current(self) -> None:
        subprocess.run([sys.executable, "-B", ROOT / "tools/dev/schema/write.py", self.folder], check=True)
        for kind, schema in SCHEMAS.items():
            Draft7Validator.check_schema(schema)
            written = json.loads((self.folder / f"{kind}.schema.json").read_text())
            self.assertTrue(schema == written, "run tools/dev/schema/write.py")

    def test_scenarios_and_topologies_have_the_keys_and_words_of_the_readers(self) -> None:
        documents = [load(path.read_text()) for path in sorted(STORED.glob("scenario*.yaml"))]
        documents.append({"topology": load((STORED / "topology.yaml").read_text())})
        self.compare_with_reader("scenario", documents)

    def test_profiles_have_the_keys_and_words_of_the_reader(self) -> None:
        self.compare_with_reader("profile", [load(path.read_text()) for path in STORED.glob("profile*.yaml")])

    def test_the_variables_that_are_offered_are_modelled(self) -> None:
        variables = SCHEMAS["scenario"]["properties"]["nccl"]["properties"]["env"]["properties"]
        self.assertIn("NCCL_ALGO", variables)
        outcome = self.read({"topology": "pcie", "nccl": {"env": dict.fromkeys(variables)}})
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.assertNotIn("NCCL_", outcome.stderr)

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
