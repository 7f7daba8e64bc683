"""What a scenario may hold, and how bad input is refused."""

import itertools
import os
import shutil

import collsim
import numpy
from fixtures import LOG, ROOT, SMALL, Case, built_sim


class Input(Case):
    def test_numpy_tuples_and_paths(self):
        conf = self.write("nccl.conf", "NCCL_ALGO=Ring\n")
        plain = {
            "topology": {"preset": "hgx-a100", "nodes": 2},
            "job": {"gpus": [0, 2]},
            "sizes": [1024, 1048576],
            "nccl": {"file": str(conf), "env": {"NCCL_MAX_NCHANNELS": 2, "NCCL_P2P_DISABLE": 1}},
        }
        exotic = {
            "topology": {"preset": numpy.str_("hgx-a100"), "nodes": numpy.int32(2)},
            "job": {"gpus": (0, 2)},
            "sizes": numpy.logspace(10, 20, 2, base=2),
            "nccl": {"file": conf, "env": {"NCCL_MAX_NCHANNELS": numpy.float32(2), "NCCL_P2P_DISABLE": 1}},
        }
        self.assertEqual(
            collsim.run(exotic, exact=numpy.True_).to_dict(), collsim.run(plain, exact=True).to_dict()
        )
        self.assertEqual(len(collsim.sweep(SMALL, {"topology.nodes": range(1, 4)}).to_dict()["points"]), 3)

    def test_a_file_name_that_is_not_utf8(self):
        path = self.folder / os.fsdecode(b"caf\xe9.yaml")
        with self.assertRaisesRegex(collsim.InputError, "caf"):
            collsim.run(path)
        path.write_text("{topology: hgx-a100, sizes: 8}")
        self.assertEqual(len(collsim.run(path).to_pandas()), 1)

    def test_the_message_is_the_programs(self):
        path = self.write("bad.yaml", "topology: {preset: hgx-a100, node: 2}\n")
        for call, arguments in [
            (lambda: collsim.run(path), ["run", path]),
            (lambda: collsim.run(self.folder / "none.yaml"), ["run", self.folder / "none.yaml"]),
            (lambda: collsim.run(SMALL, jobs=0), ["run", "--topology", "hgx-a100", "--jobs", 0]),
            (lambda: collsim.check(path), ["check", path]),
            (lambda: collsim.topo("hgx-a10"), ["topo", "hgx-a10"]),
        ]:
            with self.subTest(arguments), self.assertRaises(collsim.InputError) as caught:
                call()
            self.assertEqual(f"error: {caught.exception}\n", built_sim(*arguments).stderr)

    def test_a_mistake_in_a_dict_is_named_by_its_key(self):
        for nodes in (0, 2.5, float("nan"), {2}, b"2", object()):
            with self.subTest(nodes), self.assertRaisesRegex(collsim.InputError, r"^topology\.nodes: found"):
                collsim.run({"topology": {"preset": "hgx-a100", "nodes": nodes}})

    def test_endless_input(self):
        loop = {}
        loop["topology"] = loop
        for scenario in (loop, {"sizes": itertools.count()}):
            with self.assertRaisesRegex(collsim.InputError, "past the limit"):
                collsim.run(scenario)

    def test_a_sweep_with_no_point_says_why(self):
        with self.assertRaisesRegex(collsim.InputError, "(?s)no point.*NVLS"):
            collsim.sweep(SMALL, {"nccl.env.NCCL_ALGO": ["NVLS"]})

    def test_a_pattern_that_finds_no_log_does_not_pass_for_healthy(self):
        with self.assertRaisesRegex(collsim.InputError, "empty"):
            collsim.check(self.folder.glob("*.log"))

    def test_no_input_is_overwritten(self):
        log = shutil.copy(LOG, self.folder)
        with self.assertRaises(collsim.InputError):
            collsim.calibrate(log, {"topology": "hgx-h100"}, output=log)
        self.assertEqual((self.folder / LOG.name).read_bytes(), LOG.read_bytes())
        with self.assertRaisesRegex(collsim.InputError, "same file"):
            collsim.tune(ROOT / "scenarios/tune-ethernet.yaml", conf=log, tuner_table=log)
