# How much does a popular expert slow the dispatch of a mixture-of-experts layer? Run with `sim sweep`.
topology: {preset: hgx-h100, nodes: 4}
collective: alltoallv
dtype: bfloat16
sizes: 64MiB  # from each GPU: 4,096 tokens x 2 experts x 4,096 values
traffic: {skew: 1}
sweep:
  vary:
    traffic.skew: [1.5, 2, 4]
