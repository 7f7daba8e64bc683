# How fast should all-reduce be on two HGX H100 nodes with 400 Gb/s InfiniBand, and what limits each size?
topology: {preset: hgx-h100, nodes: 2}
collective: all_reduce
sizes: {min: 8B, max: 8GiB, factor: 8}
