# Why is all-to-all so much slower than all-reduce on six nodes? It cannot add a node's NICs together: each GPU
# sends five sixths of its buffer through one.
topology: {preset: hgx-h100, nodes: 6}
collective: [all_reduce, alltoall]
sizes: [1536MiB]
