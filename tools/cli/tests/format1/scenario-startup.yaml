topology:
  gpu: gb200
  nodes: 2
  nvlink: {switch: 18}
  hosts:
    - numa_nodes: [{devices: [gpu, gpu, nic]}]
    - numa_nodes: [{devices: [gpu, nic]}]
  network: {speed: 400Gb/s}
startup: {roots: 2}
