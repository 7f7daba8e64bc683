# Which 4,096 GPUs should I buy? `sim sweep` times an expert layer and its gradients on 24 designs, and `--html` draws them.
# The prices are made up; put in your own. A tray's price has its share of the rack's NVLink switches.
topology: {preset: hgx-b200, nodes: 512, fabric: {ports: 64}}
dtype: bfloat16
moe: {tokens: 4096, hidden: 7168, experts: 256, top_k: 8, max_nodes: 4}
workload:
  groups:
    expert: 64
    data: {stride: expert}
  operations:
    dispatch: {collective: moe_dispatch, group: expert}
    experts: {compute: 6ms}
    combine: {collective: moe_combine, group: expert}
    gradients: {collective: all_reduce, size: 128MiB, group: data}
prices: {node: 380000, nic: 1500, switch: 32000, cable: 1400}
sweep:
  points:
    - {name: HGX B200, topology.preset: hgx-b200}
    - {name: HGX B200 with a NIC for two GPUs, topology.network.nics_per_node: 4}
    # With 16 of a rack's 18 trays at work, an expert group lies in one rack.
    - {name: GB200 NVL72, topology.preset: gb200-nvl72, topology.nodes: 1024, topology.nodes_per_domain: 16, prices.node: 230000}
    - {name: GB200 NVL72 with a NIC for two GPUs, topology.preset: gb200-nvl72, topology.nodes: 1024, topology.nodes_per_domain: 16,
       prices.node: 230000, topology.network.nics_per_node: 2}
  vary:
    topology.fabric.oversubscription: [1, 3, 7]
    topology.fabric.planes: [1, 2]
