"""Opens each command's page in headless Chromium. Usage: pages.py SIM [TEST...]

Exits with 77, which ctest shows as skipped, where there is no Chromium.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from browser import Browser, find_chromium
from made_traces import write_traces

SIM = sys.argv.pop(1)
AWKWARD = "</script><b>\"x'\\ <!-- &amp; <img src=x> =1+1"
TWO_NODES = "--topology hgx-h100 --nodes 2 -b 1K -e 64M -f 16"


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser(CHROMIUM)
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.page = self.folder / "page.html"

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def show(self, line, *more, status=0):
        """Opens a command's page, tries everything on it, and returns the command's JSON."""
        arguments = [SIM, *line.split(), *more, "--format", "json", "--html", self.page]
        outcome = subprocess.run(arguments, capture_output=True, text=True, check=False)
        self.assertEqual(outcome.returncode, status, outcome.stderr)
        document = json.loads(outcome.stdout)
        self.browser.open(self.page, width=360, scheme="dark")
        self.unfold()
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)
        self.check_drawing()
        for menu in range(self.count("select")):
            self.browser.evaluate(
                f"""(menu => {{
                  if (!menu) return;
                  menu.selectedIndex = menu.length - 1;
                  menu.dispatchEvent(new Event("change"));
                }})(document.querySelectorAll("select")[{menu}])"""
            )
        self.check_drawing()
        self.browser.open(self.page)
        self.unfold()
        self.check_drawing()
        self.assertEqual(self.texts(".warnings li"), document["warnings"])
        return document

    def unfold(self):
        self.browser.evaluate("document.querySelectorAll('.folded').forEach((part) => { part.open = true; })")
        self.browser.settle()
        self.browser.settle()

    def check_drawing(self):
        self.browser.settle()
        # Some 300 marks, spread over the page, are asked for their figures.
        tips = self.browser.evaluate(
            """[...document.querySelectorAll(".mark")]
              .filter((_, i, all) => i % Math.ceil(all.length / 300) === 0)
              .map((mark) => {
                mark.dispatchEvent(new PointerEvent("pointermove", { bubbles: true }));
                return document.querySelector("#tip:not([hidden])")?.textContent;
              })"""
        )
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown", "Log.entryAdded"), [])
        requests = [event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual([url for url in requests if url != "data:,"], [self.page.resolve().as_uri()])
        self.assertTrue(all(tips))
        self.assertEqual(self.count(".frame:empty"), 0)
        drawn = self.browser.evaluate("document.querySelector('article').innerHTML") + "".join(tips)
        for slip in ("NaN", "undefined", "Infinity", "[object"):
            self.assertFalse(slip in drawn, drawn[max(drawn.find(slip) - 200, 0) :][:300])

    def texts(self, selector):
        return self.browser.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        )

    def count(self, selector):
        return self.browser.evaluate(f"document.querySelectorAll({json.dumps(selector)}).length")

    def tip(self):
        return "".join(self.texts("#tip:not([hidden])"))

    def tip_at(self, selector, index=0):
        self.browser.hover(selector, index)
        return self.tip()

    def test_run(self):
        results = self.show(f"run {TWO_NODES}")["results"]
        self.assertEqual(self.count(".figures tbody tr"), len(results))
        self.assertIn(f"{results[-1]['busbw_GBps']:.0f} GB/s", self.texts("h1")[0])
        choices = [[result[key] for result in results] for key in ("algorithm", "protocol")]
        switches = sum(a != b for row in choices for a, b in zip(row, row[1:], strict=False))
        self.assertEqual(self.count(".change"), 2 * switches)
        self.assertEqual(self.count(".band"), 2)
        self.assertIn(f"{results[0]['time_us']:.1f} µs", self.tip_at(".column"))
        self.assertRegex(self.tip_at(".wire .head"), r"\d% busy.* GB/s of ")
        self.assertIn("rank 0, channel", self.tip_at(".span"))
        self.assertEqual(self.tip_at("h1"), "")

    def test_keyboard(self):
        self.show(f"run {TWO_NODES}")
        for _ in range(4):  # past the three colour schemes
            self.browser.press("Tab", 9)
        self.assertIn("all_reduce, 1 KiB", self.tip())
        self.browser.press("ArrowRight", 39)
        self.assertIn("all_reduce, 16 KiB", self.tip())
        self.browser.press("Escape", 27)
        self.assertEqual(self.tip(), "")

    def test_colours_follow_the_system_until_switched(self):
        def is_dark():
            colour = self.browser.evaluate("getComputedStyle(document.body).backgroundColor")
            return int(colour.removeprefix("rgb(").split(",")[0]) < 128

        self.show("run --topology pcie --set topology.gpus=2 --set sizes=[0]")
        for scheme in ("light", "dark"):
            self.browser.open(self.page, scheme=scheme)
            self.assertEqual(is_dark(), scheme == "dark")
            for button, dark in ((1, False), (2, True), (0, scheme == "dark")):
                self.browser.evaluate(f"document.querySelectorAll('.themes button')[{button}].click()")
                self.assertEqual(is_dark(), dark)
        self.browser.call("Emulation.setEmulatedMedia", media="print")
        self.assertEqual(self.browser.evaluate("getComputedStyle(document.body).colorScheme"), "light")

    def test_topologies(self):
        self.show("run --topology gb200-nvl72 --nodes 18 -b 1M -e 1M")
        self.assertEqual(self.count(".topology .part.gpu"), 72 + 4)
        self.show("run --topology dgx1-v100 -b 16M -e 16M")
        self.assertEqual(self.count(".topology .stroke:not(.idle)"), 16)  # the edges of the cube mesh
        fabric = "topology.fabric={nodes_per_leaf: 2, routing: ecmp, seeds: 2}"
        self.show("run --topology hgx-h100 --nodes 4 --collective alltoall -b 1M -e 2M --set", fabric)
        # Each two nodes have a leaf for each of their 8 rails, with 2 links down and 2 up.
        rows = ["2 spine switches", "32 links of 400Gb/s", "16 leaf switches", "32 links of 400Gb/s"]
        self.assertEqual(self.texts(".tiers strong"), [*rows, "4 nodes, 32 GPUs"])
        self.assertRegex(self.tip_at(".tiers .links"), r"spine\d.*\d% busy")
        self.choose(0, 1, ".card select")
        self.assertEqual(sum(name.startswith("leaf") for name in self.texts(".part.fabric")), 16)
        self.assertTrue(any(text.startswith("fabric: ") for text in self.texts(".bars li")))
        self.show("run scenarios/which-fault-first.yaml --plan-only")
        self.assertGreater(self.count(".faulty"), 0)

    def test_workload_and_startup(self):
        workload = self.show("run scenarios/gradient-buckets.yaml --nodes 1")["workload"]
        self.assertEqual(self.count(".span"), len(workload["timeline"]))
        self.assertIn("forward", self.tip_at(".span"))
        self.assertIn("backward, run 4Starts", self.tip_at(".span", 4))
        startup = self.show("run --topology gh200-4 --nodes 2 --startup")["startup"]
        self.assertEqual(self.count(".bars li"), len(startup["phases_us"]))

    def choose(self, menu, option, menus=".controls select"):
        self.browser.evaluate(
            f"""(menu => {{
              menu.selectedIndex = {option};
              menu.dispatchEvent(new Event("change"));
            }})(document.querySelectorAll("{menus}")[{menu}])"""
        )
        self.browser.settle()

    def boxes(self, selector):
        """The left edge and the width of each."""
        return self.browser.evaluate(
            f"""[...document.querySelectorAll({json.dumps(selector)})]
              .map((e) => e.getBoundingClientRect()).map((box) => [box.x, box.width])"""
        )

    def test_traced_workload(self):
        workload = self.show("run", str(write_traces(self.folder / "traces", group=AWKWARD)))["workload"]
        self.assertIn("(10.0 ms recorded)", self.texts("h1")[0])
        self.assertEqual(len(self.texts(".remarks li")), len(workload["recorded"]["assumptions"]))
        self.assertIn("Rank 1 waits far less", "".join(self.texts(".note")))
        self.assertRegex(self.tip_at(".stack"), "Rank 0, recorded.*waiting for other ranks2.00 ms")
        lanes = [text for text in self.texts(".timelines text") if text.startswith("stream")]
        self.assertEqual(lanes, ["stream 7", "stream 20"] * 2 + ["stream 7", "stream 21"] * 2)
        self.assertIn(AWKWARD, self.tip_at(".spin"))
        self.assertEqual(self.count("img, b:not(nav b)"), 0)

        self.choose(0, 3)  # all steps
        self.assertEqual(self.count(".span"), 2 * len(workload["timeline"]))
        self.assertEqual(self.count(".spin"), 2 * 3)
        self.choose(0, 1)
        self.choose(1, 1)  # rank 0
        self.assertEqual(self.count(".span:not(.elsewhen)"), 2 * 3)
        self.assertRegex(self.tip_at(".spin"), "Waits, recorded2.00 ms.*Works, recorded500 µs.*step 2")

    def test_zoom(self):
        self.show("run", str(write_traces(self.folder / "traces")))
        whole = self.boxes(".spin")
        self.browser.hover(".spin")
        left, width = whole[0]
        y = self.browser.evaluate("document.querySelector('.spin').getBoundingClientRect().y")
        for kind, x in (
            ("mousePressed", left),
            ("mouseMoved", left + width),
            ("mouseReleased", left + width),
        ):
            self.browser.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left")
        self.assertAlmostEqual(self.boxes(".spin")[0][1], self.boxes(".strip")[0][1] * 0.9, delta=40)
        self.browser.evaluate("document.querySelector('.zoom :last-child').click()")
        self.assertEqual(self.boxes(".spin"), whole)

    def test_large_traces_are_cut(self):
        for steps, calls, note in ((6, 2000, "first 2 of 6 steps"), (1, 12000, "Left out are 14,004 short")):
            traces = write_traces(self.folder / f"traces{steps}", steps, calls)
            subprocess.run([SIM, "run", traces, "--html", self.page], capture_output=True, check=True)
            self.assertLess(self.page.stat().st_size, 4e6)
            self.browser.open(self.page)
            self.assertIn(note, self.texts(".note")[0])
            self.assertEqual(self.count(".span.compute:not(.elsewhen)"), 4)

    def test_the_late_rank_is_drawn_among_many(self):
        self.show("run", str(write_traces(self.folder / "traces", ranks=64)))
        drawn = self.texts(".timelines .strong")
        self.assertEqual((len(drawn), drawn[0], drawn[-1]), (16, "Rank 1", "Rank 63"))
        self.assertIn("Only 16 of 64 ranks", self.texts(".note")[0])

    def test_sweep_of_traces(self):
        traces = str(write_traces(self.folder / "traces"))
        self.show("sweep", traces, "--vary", "nccl.env.NCCL_PROTO=LL,Simple")
        self.assertIn("The recorded step took 10.0 ms", "".join(self.texts(".note")))
        self.assertIn("What was assumed", self.texts("h2"))
        self.assertIn("Idle", self.texts(".figures th"))

    def test_sweeps(self):
        line = "sweep --topology hgx-a100 -b 64K -e 4M -f 64 --vary nccl.env.NCCL_ALGO=Ring,Tree,NVLS"
        points = self.show(line)["points"]
        gains = [f"{result['gain']:.2f}×" for point in points[:2] for result in point["results"]]
        self.assertEqual(self.texts(".heat td"), [*gains, "–", "–"])
        self.assertIn("Cannot run", self.tip_at(".heat td", -1))
        for more in ("nccl.env.NCCL_PROTO=LL,Simple", "job.gpus_per_node=4,8"):
            line += f" --vary {more}"
            points = self.show(line)["points"]
            gains = [
                f"{point['mean_gain']:.2f}×{'' if point['same_work'] else '*'}" if point["mean_gain"] else "–"
                for point in points
            ]
            self.assertCountEqual(self.texts(".heat td"), gains)
        # With three keys the longest runs across, so the second cell is Tree's first point.
        self.assertEqual(self.texts(".heat td")[1], gains[4])

    def test_sweep_of_other_work(self):
        line = "sweep --topology hgx-a100 --nodes 2 -b 1M -e 1M --collective all_reduce,broadcast"
        self.show(f"{line} --vary topology.nodes=1")
        self.assertIn("other work", self.texts("h1")[0])
        self.assertIn("ranks: 16 -> 8", self.texts(".figures td"))
        self.assertIn("Gain of broadcast", self.texts(".figures th"))

    def test_sweep_leads_with_the_finding_in_plain_words(self):
        self.show("sweep --topology hgx-h100 --nodes 2 -b 1G -e 1G --vary topology.network.nics_per_node=1,4")
        self.assertRegex(self.texts("h1")[0], '^The baseline is fastest: the next best, "4 NICs a node"')
        self.assertEqual(self.texts(".ranking td.named"), ["the baseline", "4 NICs a node", "1 NIC a node"])
        self.assertEqual(self.count(".design"), 0)

    def test_sweep_with_prices(self):
        scenario = {
            "topology": {"preset": "hgx-a100-4", "nodes": 8, "fabric": {"ports": 16}},
            "collective": "alltoall",
            "sizes": ["16MiB"],
            "prices": {"node": 90000, "nic": 1000, "switch": 9000, "cable": 100},
            "sweep": {
                "points": [{"name": AWKWARD}, {"name": "dearer", "prices.node": 95000}],
                "vary": {
                    "topology.network.nics_per_node": [1, 2, 4],
                    "topology.fabric.oversubscription": [1, 3],
                    "topology.fabric.routing": ["adaptive", "static", "ecmp"],
                },
            },
        }
        document = self.show("sweep", self.write("s.json", json.dumps(scenario)))
        points, comparison = [document["baseline"], *document["points"]], document["comparisons"][0]
        shortlist = [points[number] for number in (comparison["choice"], *comparison["steps_down"])]
        self.assertEqual(self.texts("h1"), [comparison["headline"]])
        self.assertEqual((self.count(".design"), self.count(".ranking tbody tr")), (36, 36))
        self.assertEqual(self.count(".design:not(.pale)"), sum(point["unbeaten"] for point in points[1:]))
        self.assertEqual(self.texts("td.named")[: len(shortlist)], [point["label"] for point in shortlist])
        # No. 1 is drawn last. The step down lies to its left, and higher.
        self.assertIn(AWKWARD, shortlist[0]["label"])
        self.assertIn(shortlist[0]["label"], self.tip_at(".design", -1))
        step, first = self.browser.evaluate(
            "[...document.querySelectorAll('.design circle')].slice(-2)"
            ".map((dot) => [dot.cx.baseVal.value, dot.cy.baseVal.value])"
        )
        self.assertTrue(step[0] < first[0] and step[1] < first[1])
        self.assertIn(str(shortlist[0]["parts"]["cables"]), self.texts(".makeup td"))
        self.assertEqual(self.count("img, b:not(nav b)"), 0)

    def test_planes_and_sites_are_drawn(self):
        fabric = "topology.fabric={ports: 16, planes: 2, sites: {count: 2, distance: 10km, links: 8}}"
        self.show("run --topology hgx-h100 --nodes 16 -b 1M -e 1M --set", fabric)
        self.assertEqual(self.texts(".tiers strong")[0], "8 links of 400Gb/s between 2 sites, 10km apart")
        self.assertIn("13% of the nodes' bandwidth", self.texts(".tiers p")[0])  # 8 links for 64 ports
        self.assertEqual((self.count(".of-nodes"), self.count(".of-switches")), (2, 2 * 4))

    def test_validate(self):
        cases = self.show("validate sockets --collective transfer --sizes 1K,64K --duration 10ms")["cases"]
        self.assertEqual(self.count(".dot"), len(cases))
        self.assertRegex(self.tip_at(".dot", -1), "64 KiB.*Measured.*Predicted")

    def test_check(self):
        predicted = self.show(f"run {TWO_NODES}")["results"]

        def log(name, slowdown):
            lines = ["# nThread 1 nGpus 1 minBytes 1024 warmup iters: 5 iters: 20 validation: 1"]
            for rank in range(16):
                lines.append(
                    f"#  Rank {rank} Pid 9 on h{rank // 8} device {rank % 8} [0x10] NVIDIA H100 80GB HBM3"
                )
            for result in predicted:
                size, time = result["size_bytes"], result["time_us"] * slowdown
                figures = f"{time:.2f} {size / time / 1e3:.2f} {size / time / 1e3 * 15 / 8:.2f} 0"
                lines.append(f"{size} {size // 4} float sum -1 {figures} {figures}")
            return self.write(name, "\n".join(lines) + "\n")

        normal, slow = log("<b>normal.log", 1), log("slow.log", 3)
        self.show("check", normal)
        self.assertIn("is normal", self.texts("h1")[0])
        self.assertEqual(self.count(".band"), 2)
        self.assertEqual(self.count(".frame .marker.points"), 2 * len(predicted))
        self.assertRegex(self.tip_at(".column"), "Measured.*Expected busbw")
        causes = self.show("check", normal, slow, status=3)["runs"][1]["causes"]
        self.assertEqual(self.texts("h1"), ["1 of 2 runs is slow"])
        self.assertEqual(self.texts("ol.remarks b"), [cause["cause"] for cause in causes])
        self.show("check", normal, self.write("died.log", ""), status=3)
        self.assertIn("failed", self.texts("h1")[0])
        unmodelled = Path(normal).read_text().replace("NVIDIA H100 80GB HBM3", "AMD Instinct MI300X")
        self.assertEqual(
            self.show("check", self.write("amd.log", unmodelled), status=4)["runs"][0]["verdict"], "unknown"
        )

    def test_fleet(self):
        scenario = self.write("cluster.yaml", "topology: {preset: hgx-h100, nodes: 40}")
        maker = [Path(__file__).with_name("simulated_fleet.py"), scenario, self.folder / "logs"]
        path = f"{Path(SIM).resolve().parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run([*maker, "37:nvlink: gpu2, speed: 50%"], env=os.environ | {"PATH": path}, check=True)
        for log in (self.folder / "logs").iterdir():
            log.write_text(log.read_text().replace("gpu37", "<i>37"))
        self.show("check --verdict-only", str(self.folder / "logs"), status=3)
        self.assertEqual(self.texts("h1"), ["The fault is in host <i>37"])
        hosts = self.texts(".by-test th[scope=row]")
        self.assertEqual((hosts[0], len(hosts)), ("<i>37", 32))
        self.assertEqual(self.count(".by-test tbody tr:first-child td"), 10)
        self.assertEqual(self.count("i"), 0)

    def test_names_stay_text(self):
        devices = [{"gpu": None, "name": AWKWARD}, "gpu"]
        topology = {"name": AWKWARD, "gpu": "l4", "numa_nodes": [{"devices": devices}]}
        operations = {"op": {"collective": "all_reduce", "size": "1MiB", "stream": AWKWARD}}
        points = [{"name": AWKWARD, "nccl.env.NCCL_PROTO": "LL"}]
        for command, keys, selector in (
            ("run", {"sizes": ["1MiB"], "nccl": {"env": {"NCCL_<b>": AWKWARD}}}, ".part.gpu"),
            ("run", {"workload": {"operations": operations}}, ".span"),
            ("sweep", {"sizes": ["1MiB"], "sweep": {"points": points}}, ".heat td"),
        ):
            self.show(command, self.write("s.json", json.dumps({"topology": topology, **keys})))
            self.assertIn(AWKWARD, "".join(self.texts("header p")))
            self.assertIn(AWKWARD, self.tip_at(selector))
            self.assertEqual(self.count("img, b:not(nav b)"), 0)


if __name__ == "__main__":
    CHROMIUM = find_chromium()
    if CHROMIUM is None:
        print("skipped: Chromium is not installed")
        sys.exit(77)
    unittest.main()
