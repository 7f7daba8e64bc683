# What do four GeForce cards reach, with neither NVLink nor peer-to-peer access?
topology: {preset: pcie, gpu: rtx-4090, gpus: 4, pcie_gen: 4}
collective: [all_reduce, all_gather]
sizes: {min: 64KiB, max: 1GiB, factor: 4}
