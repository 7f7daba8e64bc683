topology: {file: topology.yaml}
collective: [alltoallv]
traffic: {skew: 2, seed: 7, transpose: true}
sizes: [4096, 1MiB]
