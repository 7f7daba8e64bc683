# What does an oversubscribed fabric cost, and does placement matter? Run with `sim sweep`.
topology:
  preset: hgx-h100
  nodes: 8
  fabric: {nodes_per_leaf: 4}
collective: all_gather
sizes: [1GiB]
sweep:
  vary:
    topology.fabric.oversubscription: [2, 4]
    job.placement: [packed, scattered]
