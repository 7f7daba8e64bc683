# What does a larger NVLink domain give an expert layer on 64 GPUs, with each of DeepEP's kernels? Run with `sim sweep`.
topology: {preset: gb200-nvl72, nodes: 16, nodes_per_domain: 2}
collective: [moe_dispatch, moe_combine]
moe: {tokens: 1024, hidden: 7168, experts: 256, top_k: 8}
sweep:
  vary:
    topology.nodes_per_domain: [2, 4, 16]
    moe.kernel: [normal, low_latency]
