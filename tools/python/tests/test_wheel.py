"""What the wheel installs."""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import collsim
from fixtures import ROOT, Case, built_sim

PACKAGE = Path(collsim.__file__).parent
SIM = Path(sys.prefix, "bin/sim")
# The C and C++ runtimes
PLAIN_LINUX = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so\.\d+")


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Wheel(Case):
    def test_it_needs_only_a_plain_linux(self):
        binaries = [
            path for path in PACKAGE.iterdir() if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"
        ]
        self.assertGreaterEqual(len(binaries), 3)
        for binary in binaries:
            for name, path in re.findall(r"(\S+) => (.*)", output_of("ldd", binary)):
                self.assertTrue(PLAIN_LINUX.fullmatch(name) or path.startswith(f"{PACKAGE}/"), (binary, name))

    def test_it_has_types_and_the_version_of_the_program(self):
        self.assertTrue((PACKAGE / "py.typed").exists() and (PACKAGE / "_core.pyi").exists())
        self.assertEqual(output_of(SIM, "--version"), f"collsim {importlib.metadata.version('collsim')}\n")

    def test_sim_is_the_program(self):
        arguments = ("run", ROOT / "scenarios/hgx-h100-all-reduce.yaml", "-e", "1M")
        self.assertEqual(output_of(SIM, *arguments), built_sim(*arguments).stdout)
        self.assertEqual(subprocess.run([SIM, "run", "none.yaml"], capture_output=True).returncode, 2)

    def test_sim_can_start_itself_again(self):
        """`sim validate` starts /proc/self/exe, which must not be Python."""
        fifo = self.folder / "scenario.yaml"
        output_of("mkfifo", fifo)
        with (
            subprocess.Popen([SIM, "run", fifo], stdout=subprocess.DEVNULL) as process,
            fifo.open("w") as scenario,
        ):
            version = output_of(f"/proc/{process.pid}/exe", "--version")
            scenario.write("{topology: hgx-a100, sizes: 8}")
        self.assertEqual(version, built_sim("--version").stdout)

    def test_a_sweep_reuses_no_point_of_another_build(self):
        """Builds differ in libcollsim.so, and not in the program that calls it."""
        other = Path(shutil.copytree(PACKAGE, self.folder / "other"))
        with (other / "libcollsim.so").open("ab") as library:
            library.write(b"\0")
        points = self.folder / "points.jsonl"

        def inputs_after(sim):
            output_of(
                sim, "sweep", "--topology", "hgx-a100", "-e", "8", "--vary", "root=1", "--output", points
            )
            return {json.loads(line).get("inputs") for line in points.read_text().splitlines()}

        first = inputs_after(SIM)
        self.assertEqual(inputs_after(SIM), first)
        self.assertNotEqual(inputs_after(other / "sim"), first)
