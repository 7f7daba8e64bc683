# Would an all-to-all that packs and forwards blocks beat NCCL's direct sends? Run with `sim sweep`.
topology: {preset: hgx-h100, nodes: 8}
collective: alltoall
sizes: [16KiB, 1MiB, 64MiB]
sweep:
  vary:
    algorithm: [hierarchical, bruck, ring]
