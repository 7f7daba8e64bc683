# Laid out as a Lenovo SD665-N V3, where each GPU sits behind the switch inside its ConnectX-7.
# Source: github.com/tssala23/moc-training-scripts, testing-tcp-rdma-gdrdma/augtests/logs/RDMA/topo.xml.
format: 1
description: "4 H100 in an NVLink mesh, 4 x 400 Gb/s InfiniBand"
gpu: h100
nvlink: {mesh: 6}
cpu: genoa
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, nic], count: 2}
network: {kind: infiniband, speed: 400Gb/s}
