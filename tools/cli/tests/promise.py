"""Holds sim to the promise of docs/formats.md. Usage: promise.py SIM [--record | TEST...]

format1/ has files as the first release read and wrote them, which are never changed, and in interface.yaml
the flags, keys, words and JSON fields of all releases. --record rewrites that list from this build: run it
for a release, and see that it only adds.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[3]
STORED = ROOT / "tools/cli/tests/format1"
SIM = Path(sys.argv.pop(1)).resolve()

COMMANDS = "run,explain,sweep,tune,topo,check,calibrate,validate sockets,validate kernels,validate nccl"
SCRIPTS = {
    "run": [f"run {path.name}" for path in sorted(STORED.glob("scenario*.yaml"))],
    "explain": ["explain --topology hgx-a100 --nodes 2 --set topology.network.gdr=false -n 1 -b 16M -e 16M"],
    "sweep": ["sweep scenario-tcp.yaml"],
    "tune": ["tune --topology hgx-a100-4 -n 1 -b 1M -e 1M"],
    "topo": ["topo", "topo topology.yaml", "topo topology-written.yaml", "topo scenario-faults.yaml"],
    "check": ["check slow.log"],
    "validate": [
        "validate sockets --collective transfer --channels 1 --threads 1 --sizes 1M --duration 10ms"
    ],
    "calibrate": ["calibrate --measured measured.json -o fitted.yaml"],
}
# The keys of these maps are data.
OPEN_MAPS = {"set", "env", "settings", "hardware", "parts"}
TYPES = {bool: "boolean", int: "number", float: "number", str: "text", list: "list", dict: "map"}


def sim(folder: Path, line: str) -> str:
    done = subprocess.run([SIM, *line.split()], cwd=folder, capture_output=True, text=True)
    if done.returncode != (3 if line.startswith("check slow.log") else 0):
        raise AssertionError(f"`sim {line}` ended with {done.returncode}: {done.stderr}")
    return done.stdout


def fields(value: Any, path: str = "") -> Iterator[str]:
    """The dotted path and type of each field. `*` stands for the items of a list."""
    is_open = path.split(".")[-1] in OPEN_MAPS
    if isinstance(value, dict) and not is_open:
        for key, entry in value.items():
            yield from fields(entry, f"{path}.{key}" if path else key)
    elif value is not None and not path.endswith("*"):
        yield f"{path}={TYPES[type(value)]}"
    for item in value if isinstance(value, list) else []:
        yield from fields(item, path + ".*")


def vocabulary(schema: Any, root: Any, path: str, within: tuple[str, ...] = ()) -> Iterator[str]:
    """The keys and words of a schema, by their dotted paths. Each definition is followed once on a path."""
    if not isinstance(schema, dict):
        return
    if (name := schema.get("$ref", "").split("/")[-1]) and name not in within:
        yield from vocabulary(root["definitions"][name], root, path, (*within, name))
    yield from (f"{path}={word}" for word in schema.get("enum", []))
    for inner in (*schema.get("anyOf", []), schema.get("items"), schema.get("additionalProperties")):
        yield from vocabulary(inner, root, path, within)
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from vocabulary(inner, root, f"{path}.{key}", within)


def last_two(path: str) -> str:
    """Enough to tell a key from others of its name, without repeating it for each place that has its map."""
    return ".".join(path.split(".")[-1 if "=" in path else -2 :])


def retired_costs() -> Iterator[str]:
    """They have no built-in value, and are still accepted."""
    schema = json.loads((ROOT / "docs/schemas/profile.schema.json").read_text())
    for part, keys in schema["definitions"]["costs"]["properties"].items():
        for key, entry in keys["properties"].items():
            if "deprecationMessage" in entry:
                yield f"{part}.{key}"


def interface(folder: Path) -> dict[str, set[str]]:
    found = {}
    for command in COMMANDS.split(","):
        names = re.findall(r"^ +(-[\w-]+(?:, *-[\w-]+)*)", sim(folder, f"{command} --help"), re.MULTILINE)
        found[f"flags of {command}"] = set(re.findall(r"-[\w-]+", " ".join(names)))
    for command, lines in SCRIPTS.items():
        documents = [json.loads(sim(folder, f"{line} --format json")) for line in lines]
        found[f"fields of {command}"] = {field for document in documents for field in fields(document)}
    # schemas.py holds the schemas to the key table, which the readers use.
    for kind in ("scenario", "profile"):
        schema = json.loads((ROOT / f"docs/schemas/{kind}.schema.json").read_text())
        found[f"keys of a {kind}"] = set(map(last_two, vocabulary(schema, schema, kind)))
    costs = [yaml.safe_load(path.read_text())["costs"] for path in ROOT.glob("topologies/costs/*.yaml")]
    found["keys of costs"] = {last_two(field.split("=")[0]) for part in costs for field in fields(part)}
    found["keys of costs"] |= set(retired_costs())
    return found


class Promise(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(shutil.copytree(STORED, f"{folder.name}/files"))

    def test_stored_files_open_and_nothing_is_lost_from_the_interface(self) -> None:
        found = interface(self.folder)
        for part, promised in yaml.safe_load((STORED / "interface.yaml").read_text()).items():
            with self.subTest(part):
                lost = sorted(set(promised) - found[part])
                self.assertFalse(lost, "promised, and no longer there")

    def test_stored_profiles_change_the_prediction(self) -> None:
        line = "run --topology hgx-h100 --nodes 2 -b 1M -e 1M --format csv"
        self.assertNotEqual(sim(self.folder, f"{line} --calibration profile.yaml"), sim(self.folder, line))
        for profile in STORED.glob("profile-*.yaml"):
            sim(self.folder, f"{line} --calibration {profile.name}")

    def test_a_stored_journal_is_added_to(self) -> None:
        line = "sweep scenario-tcp.yaml --format json"
        self.assertEqual(sim(self.folder, f"{line} -o points.jsonl"), sim(self.folder, line))
        stored = (STORED / "points.jsonl").read_text()
        self.assertEqual((self.folder / "points.jsonl").read_text()[: len(stored)], stored)


def record() -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = interface(Path(shutil.copytree(STORED, f"{folder}/files")))
    listed = {part: sorted(entries) for part, entries in found.items()}
    text = yaml.safe_dump(listed, default_flow_style=None, width=110)
    (STORED / "interface.yaml").write_text("# Written by tools/cli/tests/promise.py --record.\n" + text)


if __name__ == "__main__":
    if sys.argv[1:] == ["--record"]:
        record()
    else:
        unittest.main()
