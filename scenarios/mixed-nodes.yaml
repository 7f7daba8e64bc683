# What do two older nodes do to a job on newer ones? Compare with --set job.nodes=2.
topology:
  preset: hgx-h100
  nodes: 2
  node_types:
    - {preset: hgx-a100, count: 2}
sizes: [1MiB, 1GiB]
