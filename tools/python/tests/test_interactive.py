"""The package in a notebook or at a prompt."""

import re
import signal
import subprocess
import sys

import collsim
import nbclient
import nbformat
from fixtures import ROOT, SMALL, Case, write_traces

# The call takes hours. The other thread can speak only if the call lets go of the interpreter.
LONG_CALL = """
import signal, threading, collsim
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, print, ["running"]).start()
try:
    collsim.{call}
except KeyboardInterrupt:
    print(len(collsim.run({{"topology": "hgx-a100", "sizes": 8}}).to_dict()["results"]), "result")
"""
LONG = {"topology": {"preset": "hgx-a100", "nodes": 16}, "sizes": ["64GiB"], "job": {"iterations": 1000}}


class Interactive(Case):
    def test_ctrl_c_stops_a_call_and_the_next_one_works(self):
        for call in (f"run({LONG}, exact=True)", f"sweep({LONG}, {{'topology.nodes': [8]}}, exact=True)"):
            command = [sys.executable, "-u", "-c", LONG_CALL.format(call=call)]
            with self.subTest(call), subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                try:
                    self.assertEqual(process.stdout.readline(), "running\n")
                    process.send_signal(signal.SIGINT)
                    self.assertEqual(process.communicate(timeout=120)[0], "1 result\n")
                finally:
                    process.kill()

    def test_users_text_stays_text(self):
        name = "<img src=x onerror=alert(1)>"
        scenario = SMALL | {"sweep": {"points": [{"name": name, "topology.nodes": 1}]}}
        page = collsim.sweep(scenario, set={"nccl.env.NCCL_<b>": 1})._repr_html_()
        self.assertIn("<td>&lt;img src=x onerror=alert(1)&gt;</td>", page)
        self.assertNotRegex(page, "<img|<b>")

    def test_the_example_notebook(self):
        notebook = nbformat.read(ROOT / "tools/python/example.ipynb", as_version=4)
        self.assertFalse([cell for cell in notebook.cells if cell.get("outputs")], "it stores outputs")
        # Over Unix sockets, so that no port is opened.
        client = nbclient.NotebookClient(notebook, timeout=300)
        client.km = client.create_kernel_manager()
        client.km.transport, client.km.ip = "ipc", str(self.folder / "kernel")
        client.execute(cleanup_kc=True)
        shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
        self.assertIn("<th>busbw_GBps</th>", shown[0]["text/html"])

    def test_the_manual(self):
        blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.S | re.M)
        self.assertTrue(blocks)
        write_traces(self.folder / "traces")
        command = [sys.executable, "-c", "".join(blocks)]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
