"""The schema of a topology."""

from costs import COSTS
from values import (
    DECIMAL,
    FORMAT,
    NETWORK_KIND,
    NONE,
    PATH,
    PCIE,
    RANGES,
    RATE,
    ROOT,
    SIZE,
    SWITCH,
    TEXT,
    TIME,
    define,
    either,
    keys,
    list_of,
    matching,
    named,
    number,
    one_or_more,
    ref,
    whole,
    words,
)

PRESET_NAMES = sorted(path.stem for path in (ROOT / "topologies").glob("*.yaml"))
PRESET = define("preset", words(" ".join(PRESET_NAMES)))

GPU_MODEL = define(
    "gpu_model",
    words(
        "p100 v100 t4 a100 a800 a10 a10g a40 rtx-a6000 rtx-3090 l4 l20 l40 l40s rtx-6000-ada rtx-4090 "
        "h100 h20 h200 h800 gh200 b200 gb200 b300 gb300 rtx-5090 rtx-pro-6000"
    ),
)
GPU_KEYS = keys(
    model=(GPU_MODEL, "The GPU's model"),
    compute_capability=(whole(30), "For any other GPU, in place of `model`: 90 is Hopper"),
    gdr=(SWITCH, "Whether it supports GPUDirect RDMA. True except for GeForce cards"),
    c2c=(RATE, "The rate of a C2C link to its CPU"),
)
GPU = define("gpu", either(GPU_MODEL, GPU_KEYS))

CPU_MODEL = define(
    "cpu_model",
    words(
        "broadwell skylake ice-lake sapphire-rapids emerald-rapids granite-rapids rome milan genoa turin "
        "grace power9 kh-40000"
    ),
)
CPU_KEYS = keys(
    model=(CPU_MODEL, "A typical socket of this generation"),
    numa_per_socket=(whole(), "Divides the model's threads and memory among so many NUMA nodes"),
    cores=(whole(), "Hardware threads of one NUMA node"),
    memory=(RATE, "Memory rate of one NUMA node, reads and writes together"),
    link=(RATE, "Rate to each other NUMA node"),
    vendor=(words("intel amd arm power zhaoxin"), "The vendor that NCCL sees"),
    family_id=(whole(0), "The CPU family that NCCL sees"),
    model_id=(whole(0), "The model number that NCCL sees"),
)
CPU = define("cpu", either(CPU_MODEL, CPU_KEYS))

PAIRS = named(whole()) | {"propertyNames": {"pattern": "^[0-9]+ *- *[0-9]+$|^[0-9]+-switch$"}}
NVLINK_KEYS = keys(
    switch=(whole(), "So many links from every GPU to the NVSwitch"),
    mesh=(whole(), "So many links between every pair of GPUs"),
    pairs=(PAIRS, "Links between GPUs by rank, or to the switch, as in {0-1: 2, 2-switch: 9}"),
    rate=(RATE, "The rate of one link. Default: the GPU's"),
)
NVLINK = define("nvlink", either(NONE, NVLINK_KEYS))

COUNT = (whole(), "Repeats this item")
NAME = (TEXT, "Shown in reports")
PORT_KEYS = {
    "name": NAME,
    "speed": (RATE, "The port's speed. Default: network.speed"),
    "gdr": (SWITCH, "Whether the port supports GPUDirect. Default: network.gdr"),
    "index": (whole(0), "The device's number on its host. Default: its place in the file"),
    "port": (whole(0), "The port's number on its card"),
    "guid": (TEXT, "The card's GUID"),
    "latency": (TIME, "What the network plugin reports, which steers NCCL's choices only"),
}
DEVICES = define("devices", one_or_more(ref("device")))
DEVICE_KEYS = keys(
    gpu=(GPU, "Makes this device a GPU. A value refines the top-level `gpu`"),
    nic=({"type": "null"}, "Makes this device a NIC, as in {nic, speed: 400Gb/s}"),
    switch=(DEVICES, "Makes this device a PCIe switch, with these devices below it"),
    count=COUNT,
    pcie=(either(PCIE, NONE), "The link to its parent. `none` makes a NIC a virtual interface"),
    rank=(whole(0), "The GPU's place in a job. Default: its index"),
    ports=(one_or_more(define("port", keys(**PORT_KEYS))), "The ports that share the NIC's PCIe link"),
    **PORT_KEYS,
)
define("device", either(words("gpu nic"), DEVICE_KEYS))

NUMA_NODE = define(
    "numa_node",
    keys(
        devices=(DEVICES, "What its root ports lead to, as in [gpu, nic, {switch: [gpu, gpu]}]"),
        count=COUNT,
        name=NAME,
        id=(whole(-1), "Its number on the host"),
        cpu=(CPU, "Refines the top-level `cpu`"),
    ),
)
HOST_KEYS = {
    "numa_nodes": (one_or_more(NUMA_NODE), "The tree of devices, one item for each NUMA node"),
    "side_links": (list_of(list_of(TEXT)), "Direct links between named PCIe switches, as in [[left, right]]"),
}
HOST = define("host", keys(**HOST_KEYS))

NIC_KEYS = {
    "kind": (NETWORK_KIND, "The kind of network. Default: infiniband"),
    "nics_per_node": (whole(0), "Replaces the NICs. With fewer than GPUs, neighbouring GPUs share one"),
    "speed": (RATE, "The speed of each port: 400Gb/s is bits, and 50GB/s bytes"),
    "gdr": (SWITCH, "Whether the NICs support GPUDirect. Default: false for tcp, else true"),
    "slot": (words("switch cpu"), "Moves the NICs to their GPUs' PCIe switches, or to root ports"),
    "pcie": (PCIE, "The NICs' PCIe link. Default: the top-level `pcie`"),
    "fuse": (SWITCH, "The network plugin presents the NICs beside one GPU as one device"),
}
NETWORK = keys(
    **NIC_KEYS,
    plugin=(TEXT, "The vendor's network plugin, or `none`. Default: by the network and the hardware"),
    plugin_version=({"type": ["string", "number"]}, "Its release. Default: as old as NCCL"),
    vendor=(words("other amazon google"), "The NICs' vendor, which sets NCCL's default socket threads"),
    sharp=(SWITCH, "Whether the InfiniBand switches can reduce. Default: false"),
    rtt=(TIME, "The round trip between two hosts' programs, as ping shows it across one switch"),
    mtu=(whole(576), "TCP: the packet size in bytes. Default: 1500"),
    window=(SIZE, "TCP: the most that a flow keeps in flight"),
    flow_cap=(either(RATE, NONE), "TCP: a provider's cap on one flow"),
    loss=(number(), "TCP: the share of packets lost"),
)

RATIO = define("ratio", either(number(), matching(f"{DECIMAL}(?: *: *{DECIMAL})?", "2:1")))
FABRIC_SWITCH = keys(
    nodes=(RANGES, "The nodes that are plugged into it, from 0"),
    rails=(RANGES, "Which ports of those nodes. Default: all"),
    switches=(either(one_or_more(TEXT), named(whole())), "Its neighbours, or a map to the links to each"),
    links=(whole(), "Links to each switch of that list. Default: enough never to block"),
    speed=(RATE, "The speed of those links. Default: the fabric's"),
)
FABRIC = keys(
    topology=(TEXT, "Which of the topologies in Slurm's topology.yaml to take. Default: its default"),
    nodes_per_leaf=(whole(), "A fat tree: so many consecutive nodes share their leaves"),
    wiring=(words("rail top_of_rack"), "A leaf for each rail (the default), or one for all ports"),
    tiers=(whole(2) | {"maximum": 3}, "Tiers of switches. Default: 3 with nodes_per_pod, else 2"),
    nodes_per_pod=(whole(), "With three tiers, the nodes under one set of spines"),
    spines=(whole(), "The spines of the tree, or of each pod"),
    switches=(named(FABRIC_SWITCH), "Any graph: each switch by name, with what is plugged into it"),
    file=(PATH, "Slurm's topology.conf"),
    oversubscription=(
        one_or_more(RATIO),
        "A leaf's rate down over its rate up. A list gives the spines' too",
    ),
    speed=(RATE, "The speed of each link between switches. Default: the fastest port's"),
    routing=(words("ecmp adaptive"), "Default: ecmp for roce, tcp and tcpx, else adaptive"),
    seed=(whole(0), "Picks ECMP's draw. Default: 1"),
    seeds=(whole(), "Runs so many draws, and reports the median"),
)

MACHINE_KEYS = {
    "name": NAME,
    "description": NAME,
    "preset": (PRESET, "The built-in topology to start from"),
    "file": (PATH, "The topology to start from: our YAML, NCCL's XML or log, or `nvidia-smi topo -m`"),
    "like": (PRESET, "Beside an imported `file`: the preset that fills its gaps. Default: the nearest"),
    "nodes_per_domain": (whole(), "How many nodes share one NVLink switch. Default: 1"),
    "p2p": (SWITCH, "Whether GPUs may reach each other's memory. Default: true, but not for GeForce cards"),
    "gpu": (GPU, "The GPU: a model's name, or a map"),
    "cpu": (CPU, "The CPU: a model's name, or a map"),
    "pcie": (PCIE, "The link of every device that states none. Default: the GPU's generation, x16"),
    "pcie_gen": (whole(), "Replaces the generation in `pcie`"),
    "nvlink": (NVLINK, "The NVLink wiring. Default: none"),
    "gpus": (whole(), "In place of a tree: so many GPUs on root ports"),
    "sockets": (whole(), "With `gpus`: the sockets that they are split over. Default: 2 from four GPUs up"),
    "hosts": (one_or_more(HOST), "In place of a tree: the unlike hosts of one NVLink domain"),
    **HOST_KEYS,
}
NODE_TYPE = define(
    "node_type",
    keys(
        count=(whole(), "Adds so many nodes of this type"),
        at=(RANGES, "Makes these nodes of this type"),
        network=(keys(**NIC_KEYS), "The NICs of this type"),
        **MACHINE_KEYS,
    ),
)

TOPOLOGY = keys(
    format=FORMAT,
    nodes=(whole(), "How many hosts; for the NVL72 presets, trays. Default: 1"),
    **MACHINE_KEYS,
    network=(NETWORK, "The NICs and the network. What is not named stays as in the preset or file"),
    fabric=(either(FABRIC, PATH), "The switches between the nodes: a map, Slurm's topology.conf, or `none`"),
    node_types=(one_or_more(NODE_TYPE), "Nodes that differ"),
    loopback=(SWITCH, "Every node is a rank on the same GPU and cores. Needs one GPU and tcp"),
    costs=(COSTS, "Costs of this hardware, laid over the built-in profile"),
)
