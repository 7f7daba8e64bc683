"""Measures on one GPU how channels and compute slow each other, and prints a line of JSON for each pair.

nvcc -O3 -arch=native -shared -Xcompiler -fPIC channels.cu -o channels.so && python3 overlap.py ./channels.so
"""

import ctypes
import json
import math
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import-not-found]

WINDOW_NS = 60_000_000
PACES_NS = {"waiting": -1, "network": 400_000, "nvlink": 66_000, "unpaced": 0}  # for 1 MiB on one channel


def kernels() -> dict[str, Callable[[], object]]:
    def random(*shape: int) -> Any:
        return torch.randn(*shape, device="cuda", dtype=torch.bfloat16)

    tokens, weight, square, wide = (
        random(8192, 4096),
        random(4096, 4096),
        random(2048, 2048),
        random(32768, 4096),
    )
    heads, single = random(8, 16, 2048, 128), tokens[:4096].float()
    functions = torch.nn.functional
    return {
        "matrix product": lambda: tokens @ weight,
        "small matrix product": lambda: square @ square,
        "tall matrix product": lambda: wide @ weight,
        "float32 matrix product": lambda: single @ single,
        "attention": lambda: functions.scaled_dot_product_attention(heads, heads, heads),
        "sum of tensors": lambda: wide + wide,
        "gelu": lambda: functions.gelu(wide),
        "layer norm": lambda: functions.layer_norm(wide, [4096]),
        "softmax": lambda: wide.softmax(-1),
    }


def time_us(kernel: Callable[[], object], runs: int) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(runs):
        kernel()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1e3 / runs


def launch_of(kernel: Callable[[], object]) -> dict[str, object]:
    """The longest kernel's launch, as a trace shows it."""
    with torch.profiler.profile() as profile:
        time_us(kernel, 1)
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        profile.export_chrome_trace(file.name)
        with open(file.name) as written:
            events = [event for event in json.load(written)["traceEvents"] if event.get("cat") == "kernel"]
    longest = max(events, key=lambda event: event["dur"])["args"]
    return {key: longest[key] for key in ("grid", "block", "registers per thread", "shared memory")}


def main() -> None:
    library = ctypes.CDLL(sys.argv[1])
    side = torch.cuda.Stream(priority=-1)
    source, target = (torch.zeros(1 << 30, device="cuda", dtype=torch.int8) for _ in range(2))
    copied = torch.zeros(1, device="cuda", dtype=torch.int64)

    def beside(channels: int, pace: int, work: Callable[[], float]) -> tuple[float, float]:
        """What `work` returns, and the channels' GB/s."""
        copied.zero_()
        torch.cuda.synchronize()
        numbers = (side.cuda_stream, channels, source.data_ptr(), target.data_ptr(), 1 << 26, pace, WINDOW_NS)
        library.run_channels(*map(ctypes.c_int64, (*numbers, copied.data_ptr())))
        time.sleep(0.001)
        result = work()
        torch.cuda.synchronize()
        return result, int(copied.item()) / WINDOW_NS

    print(json.dumps({"gpu": torch.cuda.get_device_name()}))
    for name, kernel in kernels().items():
        time_us(kernel, 20)
        runs = math.ceil(WINDOW_NS / 2500 / time_us(kernel, 20))  # At half speed, they end within the window.
        launch = launch_of(kernel)
        for channels in (2, 8, 16, 24, 32):
            for label, pace in PACES_NS.items():
                _, rate_alone = beside(channels, pace, lambda: 0)
                alone = time_us(kernel, runs)
                slowed, _ = beside(channels, pace, lambda: time_us(kernel, runs))  # noqa: B023
                _, rate = beside(channels, pace, lambda: time_us(kernel, 3 * runs))  # noqa: B023
                case = {"kernel": name, **launch, "channels": channels, "pace": label}
                times = {"alone_us": alone, "beside_us": slowed, "rate_alone": rate_alone, "rate": rate}
                print(json.dumps(case | times), flush=True)


if __name__ == "__main__":
    main()
