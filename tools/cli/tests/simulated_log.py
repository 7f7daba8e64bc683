#!/usr/bin/env python3
"""Prints what nccl-tests would for an all-reduce that runs as predicted.

Usage: simulated_log.py GPU_NAME FLAGS_OF_SIM_RUN...
"""

import json
import subprocess
import sys

GPUS_PER_NODE = 8

run = json.loads(subprocess.check_output(["sim", "run", *sys.argv[2:], "--format", "json"]))
print("# Collective test starting: all_reduce_perf")
print("# nThread 1 nGpus 1 warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0")
for rank in range(run["ranks"]):
    node, device = divmod(rank, GPUS_PER_NODE)
    print(
        f"#  Rank {rank} Group 0 Pid {100 + rank} on node{node} device {device} [0x1{device}] {sys.argv[1]}"
    )
for result in run["results"]:
    size = result["size_bytes"]
    figures = " ".join(f"{result[field]:.2f}" for field in ("time_us", "algbw_GBps", "busbw_GBps"))
    print(f"{size} {size // 4} float sum -1 {figures} 0 {figures} 0")
