# What does 100 km between two halves of a job cost, and which settings win it back? Try `sim explain` and `sim tune`.
topology:
  preset: hgx-h100
  nodes: 4
  fabric:
    sites: {count: 2, distance: 100km, links: 8}
job: {placement: scattered}
collective: all_gather
sizes: 8GiB
