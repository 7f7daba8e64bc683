# On A3 High with TCPX, is a one-way transfer faster with more channels or with more sockets? Run it with `sim sweep`.
# UCCL measured about 3 GB/s for 1x4, 4x1 and 2x2 (channels x sockets) alike. A serial cost of 175 us for each 512 KiB
# request gives just that, whatever the layout. Without it, the channels' threads decide, and then the NIC.
topology: {preset: gcp-a3-high, nodes: 2}
job: {gpus_per_node: 1}
nccl:
  env: {NCCL_SOCKET_NTHREADS: 1, NCCL_NSOCKS_PERTHREAD: 4, NCCL_DYNAMIC_CHUNK_SIZE: 524288}
collective: transfer
transfer: {channels: 1, chunk: 512KiB, window: 16}
sizes: [64MiB]
sweep:
  points:
    - {name: 1x1, transfer.channels: 1, nccl.env.NCCL_NSOCKS_PERTHREAD: 1}
    - {name: 1x4, transfer.channels: 1, nccl.env.NCCL_NSOCKS_PERTHREAD: 4}
    - {name: 4x1, transfer.channels: 4, nccl.env.NCCL_NSOCKS_PERTHREAD: 1}
    - {name: 2x2, transfer.channels: 2, nccl.env.NCCL_NSOCKS_PERTHREAD: 2}
    - {name: 1x8, transfer.channels: 1, nccl.env.NCCL_NSOCKS_PERTHREAD: 8}
    - {name: 2x4, transfer.channels: 2, nccl.env.NCCL_NSOCKS_PERTHREAD: 4}
    - {name: 4x2, transfer.channels: 4, nccl.env.NCCL_NSOCKS_PERTHREAD: 2}
  vary:
    job.gpus_per_node: [1, 2] # The first two GPUs share a NIC.
    transfer.serial_cost: [0us, 175us]
