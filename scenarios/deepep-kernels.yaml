# From how many tokens a rank do DeepEP's normal kernels beat its low-latency ones? Run with `sim sweep`.
topology: {preset: hgx-h800, nodes: 8}
collective: [moe_dispatch, moe_combine]
moe: {tokens: 16, hidden: 7168, experts: 256, top_k: 8}
sweep:
  vary:
    moe.tokens: [16, 128, 1024]
    moe.kernel: [normal, low_latency]
