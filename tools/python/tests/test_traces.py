"""PyTorch's traces as a scenario, and the pages and Perfetto files that a run writes."""

import itertools
import json
from collections import Counter, defaultdict

import collsim
from fixtures import SMALL, Case, built_sim, write_traces

PIPELINE = {
    "topology": "hgx-a100",
    "job": {"gpus_per_node": 2},
    "workload": {
        "groups": {"pipe": {"size": 2}},
        "stages": "pipe",
        "operations": {
            "take": {"receive": "previous", "stream": "in"},
            "forward": {"compute": "1ms", "after": "take"},
            "give": {"send": "next", "size": "1MiB", "stream": "out", "after": "forward"},
        },
    },
}


class Traces(Case):
    def setUp(self):
        super().setUp()
        self.traces = write_traces(self.folder / "traces", group="<b>")

    def perfetto(self, scenario):
        """Its slices by process and thread, the ends of its arrows, and its notes."""
        collsim.run(scenario, trace=self.folder / "out.json")
        trace = json.loads((self.folder / "out.json").read_text())
        events = trace["traceEvents"]
        names = {e.get("tid", e["pid"]): e["args"]["name"] for e in events if e["name"].endswith("_name")}
        tracks, arrows = defaultdict(list), []
        for event in events:
            self.assertGreaterEqual(event.get("ts", 0), 0)
            if event["ph"] == "M" or not names[event["pid"]].startswith("rank"):
                continue
            track = names[event["pid"]], names[event["tid"]]
            if event["ph"] == "X":
                tracks[track].append(event)
            else:
                arrows.append((event["ph"], track, event["ts"]))
        for slices in tracks.values():
            for one, following in itertools.pairwise(slices):
                self.assertLessEqual(one["ts"] + one["dur"], following["ts"])
        return tracks, arrows, trace["otherData"]["notes"]

    def test_every_way_to_name_them(self):
        expected = json.loads(built_sim("run", self.traces, "--format", "json").stdout)
        for path in (self.traces, str(self.traces)):
            self.assertEqual(collsim.run(path).to_dict(), expected)
            self.assertEqual(collsim.run({"workload": {"trace": path}}).to_dict(), expected)
        files = sorted(self.traces.iterdir())
        self.assertEqual(collsim.run({"workload": {"trace": files}}).to_dict(), expected)

    def test_rows_and_display(self):
        result = collsim.run(self.traces)
        self.assertIn("all_reduce 16MiB", list(result.to_pandas()["name"]))
        swept = collsim.sweep({"workload": {"trace": self.traces}}, {"nccl.env.NCCL_PROTO": ["LL", "Simple"]})
        frame = swept.to_pandas()
        self.assertGreater(*frame["workload_exposed_us"])
        self.assertNotIn("workload_ranks", frame.columns)
        self.assertIn("# assumed: ", str(swept))
        for shown in (result._repr_html_(), swept._repr_html_()):
            self.assertIn("<p>The recorded step took 10000.00 us.</p><p>Assumed: ", shown)
            self.assertNotIn("<b>", shown)

    def test_a_sweep_that_resizes(self):
        scenario = {
            "topology": "hgx-h100",
            "job": {"gpus_per_node": 2},
            "workload": {"trace": self.traces, "resize": "0"},
        }
        swept = collsim.sweep(scenario, {"topology.nodes": [1, 4]}).to_dict()
        self.assertEqual([point["ranks"] for point in swept["points"]], [2, 8])
        grown = swept["points"][1]
        alone = collsim.run(scenario, set={"topology.nodes": 4}).to_dict()["workload"]
        baseline = swept["baseline"]["workload"]
        self.assertEqual(grown["workload"]["exposed_us"], alone["exposed_us"])
        self.assertGreater(alone["exposed_us"], baseline["exposed_us"])
        self.assertAlmostEqual(grown["mean_gain"], baseline["time_us"] / alone["time_us"])
        self.assertEqual(grown["work_changes"], ["ranks: 2 -> 8"])

    def test_files_are_the_programs(self):
        small = self.write("small.yaml", json.dumps(SMALL))
        ours, theirs = self.folder / "ours", self.folder / "theirs"
        for scenario, flag in itertools.product((self.traces, small), ("html", "trace")):
            collsim.run(scenario, **{flag: ours})
            built_sim("run", scenario, f"--{flag}", theirs)
            self.assertEqual(ours.read_text(), theirs.read_text())
            theirs.unlink()
        collsim.sweep(self.traces, {"nccl.env.NCCL_PROTO": ["LL"]}, html=ours)
        built_sim("sweep", self.traces, "--vary", "nccl.env.NCCL_PROTO=LL", "--html", theirs)
        self.assertEqual(ours.read_text(), theirs.read_text())

    def test_outputs_that_are_refused(self):
        out = self.folder / "out"
        for message, arguments in (
            ("same file", {"html": out, "trace": out}),
            ("nothing to trace", {"plan_only": True, "trace": out}),
            ("rank0.json", {"trace": self.traces / "rank0.json"}),
        ):
            with self.assertRaisesRegex(collsim.InputError, message):
                collsim.run(self.traces, **arguments)

    def test_each_rank_has_its_own_streams(self):
        tracks, arrows, notes = self.perfetto(self.traces)
        lanes = [(0, 7), (0, 20), (1, 7), (1, 21)]
        self.assertEqual(list(tracks), [(f"rank {rank}", f"stream {stream}") for rank, stream in lanes])
        waiting, call = tracks["rank 0", "stream 20"][:2]
        self.assertEqual((waiting["name"], call["name"]), ("waiting for other ranks", "all_reduce 16MiB"))
        self.assertAlmostEqual(waiting["dur"], 2000, delta=5)
        self.assertEqual((arrows, notes), ([], []))

    def test_an_arrow_joins_a_send_to_its_receive(self):
        tracks, arrows, _ = self.perfetto(PIPELINE)
        ends = [
            (kind, track[0], one["name"])
            for kind, track, at in arrows
            for one in tracks[track]
            if one["ts"] <= at <= one["ts"] + one["dur"]
        ]
        self.assertEqual(ends, [("s", "rank 0", "give"), ("f", "rank 1", "take")])

    def test_the_cap_is_shared_among_ranks_and_steps(self):
        tracks, _, notes = self.perfetto(write_traces(self.folder / "large", steps=4, small_calls=6000))
        self.assertIn("of 48016 runs", notes[0])
        self.assertLessEqual(sum(map(len, tracks.values())), 40_000)
        for rank in range(2):
            self.assertEqual(len(tracks[f"rank {rank}", "stream 7"]), 4)
            steps = Counter(one["args"].get("step") for one in tracks[f"rank {rank}", f"stream {20 + rank}"])
            self.assertGreater(min(steps[step] for step in range(4)), 2000)
