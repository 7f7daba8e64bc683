"""Runs the scripts of `sim accept`, and the commands of `sim check`, with stand-ins for the launchers."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SIM = str(Path(sys.argv.pop(1)).resolve())
HOSTS = ["n1", "n2", "n3", "n$(>hacked)"]

# Prints a healthy ring of two A100s a node. The second GPU's NIC of n3 is slow, and n2 may be dead.
LAUNCHER = """#!/usr/bin/env python3
import os, sys
words = sys.argv[1:]
listed = words[words.index("-w" if "-w" in words else "-H") + 1]
hosts = list(dict.fromkeys(host.split(":")[0] for host in listed.split(",")))
ranks = int(words[words.index("-n" if "-n" in words else "-np") + 1])
env = dict(word.split("=") for word in words if word.startswith("NCCL_"))
device = int(env.pop("NCCL_TESTS_DEVICE", 0))
if os.environ.get("DEAD") in hosts:
    sys.exit(1)
print("# Collective test starting:", next(word for word in words if word.endswith("_perf")))
print("# nThread 1 nGpus 1 minBytes 8 warmup iters: 5 iters: 20")
each = ranks // len(hosts)
for rank in range(ranks):
    place = f"{hosts[rank // each]} device {device + rank % each}"
    print(f"#  Rank {rank} Group 0 Pid {rank} on {place} [0x1] NVIDIA A100")
for name, value in env.items():
    print(f"{hosts[0]}:1:1 [0] NCCL INFO {name} set by environment to {value}")
size, factor = 1 << 28, (1 + any(w.startswith("all_reduce") for w in words)) * (ranks - 1) / ranks
busbw = 900 if "NCCL_ALGO" not in env else 200 if len(hosts) == 1 else 45 if each > 1 else 22
if "n3" in hosts and len(hosts) > 1 and (device == 1 or each > 1) and "NCCL_ALGO" in env:
    busbw /= 2
half = f"{size * factor / busbw / 1e3:.2f} {busbw / factor:.2f} {busbw:.2f} 0"
blocks = 1 if any(w.startswith("all_reduce") for w in words) else ranks
print(size, size // 4 // blocks, "float sum -1", half, half)
print("# Out of bounds values : 0 OK\\n# Avg bus bandwidth : 1")
"""
SCENARIO = """topology:
  gpu: a100
  nvlink: {switch: 12}
  cpu: rome
  pcie: gen4 x16
  numa_nodes: [{devices: [{switch: [gpu, nic], count: 2}]}]
  network: {kind: infiniband, speed: 200Gb/s}
  nodes: 4
"""


class Acceptance(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        programs = {
            "srun": LAUNCHER,
            "salloc": LAUNCHER,
            "mpirun": LAUNCHER,
            "scontrol": "#!/bin/sh\ncat hosts\n",
        }
        for name, text in {**programs, "hosts": "\n".join(HOSTS), "cluster.yaml": SCENARIO}.items():
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o755)
        self.env = {**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}", "LOGS": "logs"}
        self.env["SLURM_JOB_NODELIST"] = "all"

    def call(self, *command, status=0, inside=".", **env):
        done = subprocess.run(
            command, cwd=self.folder / inside, env=self.env | env, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def check(self, *flags):
        command = [SIM, "check", "logs", "--scenario", "cluster.yaml", "--verdict-only", *flags]
        return json.loads(self.call(*command, "--format", "json", status=3))

    def test_logs_and_next_tests_name_the_nic(self):
        for launcher in ("slurm", "mpirun"):
            with self.subTest(launcher):
                self.call(SIM, "accept", "cluster.yaml", "--launcher", launcher, "-o", "accept.sh")
                self.call("shellcheck", "--severity", "warning", "accept.sh")
                self.call("bash", "accept.sh", "hosts")
                planned = json.loads(self.call(SIM, "accept", "cluster.yaml", "--format", "json"))["runs"]
                first = self.check("--launcher", launcher)
                self.assertEqual(len(first["runs"]), planned)
                self.assertEqual(len(first["suspects"][0]["tied_with"]), 1)
                for test in first["next_tests"]:
                    self.call("bash", "-c", test["command"], inside="logs")
                self.assertEqual([one["name"] for one in self.check()["suspects"]], ["n3/net1"])
                self.assertEqual(list(self.folder.rglob("hacked")), [])
                self.call("bash", "accept.sh", "hosts", status=2)  # It keeps the logs that are there.
                (self.folder / "logs").rename(self.folder / launcher.upper())

    def test_a_host_that_starts_nothing_is_named(self):
        self.call(SIM, "accept", "cluster.yaml", "-o", "accept.sh")
        self.call("bash", "accept.sh", DEAD="n2")
        (self.folder / "logs/notes.txt").write_text("Rack 7, after the new cables\n")
        found = self.check()
        self.assertIn(("host", "n2"), [(one["kind"], one["name"]) for one in found["suspects"]])
        self.assertTrue(all("n2" in run["hosts"] for run in found["runs"] if run["verdict"] == "failed"))
        self.assertIn("notes.txt", " ".join(found["warnings"]))

    def test_a_fleet_is_answered_on_one_screen(self):
        self.call(SIM, "accept", "cluster.yaml", "-o", "accept.sh")
        self.call("bash", "accept.sh")
        command = [SIM, "check", "logs", "--scenario", "cluster.yaml", "--verdict-only"]
        lines = self.call(*command, status=3).splitlines()
        self.assertIn("n3/net1", lines[0])
        self.assertLess(len(lines), 45)
        self.assertGreater(len(self.call(*command, "--detail", status=3).splitlines()), 200)


unittest.main()
