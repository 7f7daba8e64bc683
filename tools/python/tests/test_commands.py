"""Each function answers as the command of the same name does."""

import csv
import io
import json

import collsim
import pandas
from fixtures import LOG, SMALL, Case, built_sim


class Commands(Case):
    def setUp(self):
        super().setUp()
        self.scenario = self.write("small.yaml", json.dumps(SMALL))

    def assert_as_program(self, result, *arguments):
        self.assertEqual(result.to_dict(), json.loads(built_sim(*arguments, "--format", "json").stdout))
        self.assertEqual(f"{result}\n", built_sim(*arguments).stdout)

        headings, *rows = csv.reader(io.StringIO(built_sim(*arguments, "--format", "csv").stdout))
        frame = result.to_pandas()
        self.assertEqual(list(frame.columns), headings)
        self.assertTrue(rows)
        for cells, values in zip(rows, frame.astype(object).values.tolist(), strict=True):
            for cell, value in zip(cells, values, strict=True):
                if isinstance(value, str):
                    self.assertIn(cell, (value, "'" + value))  # The CSV guards spreadsheets from formulas.
                elif cell:
                    self.assertEqual(json.loads(cell), value)
                else:
                    self.assertTrue(pandas.isna(value))

    def test_run(self):
        self.assert_as_program(collsim.run(SMALL), "run", self.scenario)
        self.assert_as_program(
            collsim.run(self.scenario, plan_only=True), "run", self.scenario, "--plan-only"
        )
        result = collsim.run(str(self.scenario), set={"nccl.env.NCCL_ALGO": "Ring"}, exact=True, jobs=1)
        self.assert_as_program(result, "run", self.scenario, "--set", "nccl.env.NCCL_ALGO=Ring", "--exact")

    def test_expert_layer(self):
        layer = {"topology": "hgx-h800", "collective": ["moe_dispatch", "alltoall"], "moe": {"tokens": 1024}}
        self.assert_as_program(collsim.run(layer), "run", self.write("layer.yaml", json.dumps(layer)))

    def test_sweep(self):
        result = collsim.sweep(SMALL, vary={"topology.nodes": [1, 3], "nccl.version": ["2.21", "2.30"]})
        flags = ("--vary", "topology.nodes=1,3", "--vary", "nccl.version=2.21,2.30")
        self.assert_as_program(result, "sweep", self.scenario, *flags)

    def test_tune(self):
        conf = self.folder / "nccl.conf"
        result = collsim.tune(SMALL, set={"sizes": 1024}, other_calls="none", max_channels=2, conf=conf)
        written = conf.read_text()
        flags = ("--set", "sizes=1024", "--other-calls", "none", "--max-channels", 2, "--conf", conf)
        self.assert_as_program(result, "tune", self.scenario, *flags)
        self.assertEqual(written, conf.read_text())

    def test_explain(self):
        self.assert_as_program(
            collsim.explain(self.scenario, size="1KiB"), "explain", self.scenario, "--size", "1KiB"
        )

    def test_topo(self):
        self.assert_as_program(collsim.topo(), "topo")
        expected = collsim.topo("hgx-a100", set={"nodes": 2})
        self.assert_as_program(expected, "topo", "hgx-a100", "--set", "nodes=2")
        self.assertEqual(collsim.topo(SMALL).to_dict(), expected.to_dict())
        self.assertEqual(collsim.topo(SMALL["topology"]).to_dict(), expected.to_dict())
        priced = SMALL | {"prices": {"node": 1000, "nic": 0, "switch": 100, "cable": 1}}
        self.assertEqual(collsim.topo(priced).to_dict()["cost"], 2 * 1000 + 100 + 16)
        swept = collsim.sweep(priced, {"prices.node": [500]})
        self.assertEqual(swept.to_dict()["points"][0]["cost"], 2 * 500 + 100 + 16)

    def test_check(self):
        self.assert_as_program(collsim.check(LOG), "check", LOG)
        result = collsim.check([LOG], {"topology": "hgx-h200"}, verdict_only=True)
        self.assert_as_program(result, "check", LOG, "--topology", "hgx-h200", "--verdict-only")

    def test_check_of_traces(self):
        calls = LOG.with_name("calls.log")
        result = collsim.check(calls, {"topology": "hgx-h100"})
        self.assert_as_program(result, "check", calls, "--topology", "hgx-h100")
        self.assertEqual(result.to_dict()["trace"]["recorded_ranks"], 4)

    def test_calibrate(self):
        profile = self.folder / "profile.yaml"
        arguments = ("calibrate", "--measured", LOG, "--topology", "hgx-h100", "--hold-out", 0)
        self.assert_as_program(collsim.calibrate(LOG, {"topology": "hgx-h100"}, hold_out=0), *arguments)
        collsim.calibrate([LOG], {"topology": "hgx-h100"}, hold_out=0, output=profile)
        built_sim(*arguments, "-o", self.folder / "expected.yaml")
        self.assertEqual(profile.read_text(), (self.folder / "expected.yaml").read_text())

    def test_warnings_are_shown(self):
        with self.assertWarnsRegex(collsim.ResultWarning, "NCCL_NO_SUCH_THING") as caught:
            result = collsim.run(SMALL, set={"nccl.env.NCCL_NO_SUCH_THING": 1})
        self.assertEqual(caught.filename, __file__)
        self.assertIn(str(caught.warning), result.warnings)
