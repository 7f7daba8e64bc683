"""The schema of a scenario."""

import re

from costs import COSTS
from topology import PRESET_NAMES, TOPOLOGY
from values import (
    ANYTHING,
    EXECUTOR,
    FORMAT,
    NODES,
    PATH,
    PCIE,
    RANGES,
    ROOT,
    SHARE,
    SIZE,
    SWITCH,
    TEXT,
    TIME,
    Schema,
    define,
    described,
    either,
    keys,
    list_of,
    named,
    number,
    one_or_more,
    ref,
    whole,
    words,
)


def nccl_variables() -> Schema:
    """Those in the planner's table are offered. Any other is allowed, as sim only warns of it."""
    table = (ROOT / "model/nccl/settings.cpp").read_text()
    descriptions = {
        name: "Modelled" if since == "12" else f"Modelled from NCCL 2.{since}"
        for name, since in re.findall(r'\{"(NCCL_\w+)", +\{2, (\d+)', table)
    }
    descriptions["NCCL_TESTS_SPLIT"] = "Splits the ranks into communicators as nccl-tests does, as in MOD 8"
    descriptions["NCCL_TESTS_SPLIT_MASK"] = 'Splits the ranks into communicators by a mask, as in "0x7"'
    value = {"type": ["string", "number", "boolean", "null"]}
    properties = {name: described(value, text) for name, text in descriptions.items()}
    properties["NCCL_ALGO"]["examples"] = ["Ring", "Tree", "NVLS", "NVLSTree", "PAT"]
    properties["NCCL_PROTO"]["examples"] = ["LL", "LL128", "Simple"]
    return named(value) | {"properties": properties}


BINDING = define(
    "binding",
    keys(
        nic=(TEXT, "A port's name from `sim topo`, or its place from 0"),
        numa_node=(TEXT, "Where its threads run: a name from `sim topo`, or a place from 0"),
        cores=(whole(), "Cores set aside for its socket threads"),
    ),
)
PLACEMENT = either(words("packed scattered"), list_of(TEXT), whole(0), {"type": "string", "pattern": "[0-9]"})
JOB = keys(
    nodes=(whole(), "How many of the topology's nodes take part. Default: all"),
    placement=(PLACEMENT, "Which nodes: packed (the default), scattered, or a list such as [0-3, 17]"),
    gpus=(RANGES, "Which GPUs of each node take part, in rank order, as [0, 2]"),
    gpus_per_node=(whole(), "The first so many GPUs of each node take part. Default: all"),
    gpus_per_thread=(whole(), "nccl-tests' -g: one thread launches on so many GPUs in turn. Default: 1"),
    iterations=(whole(), "nccl-tests' -n; 1 gives the latency of a lone call. Default: 20"),
    cores_per_rank=(whole(), "The cores that a rank's proxy and socket threads share"),
    bindings=(one_or_more(BINDING), "Where TCP traffic runs. Channel c takes entry c modulo their number"),
    executor=(EXECUTOR, "`kernels` or `threads` predicts the code of `sim validate` in place of NCCL"),
    overlap_requests=(SWITCH, "With `threads`: a connection queues requests to its socket threads"),
)
NCCL = keys(
    version=(
        {"type": ["string", "number", "null"]},
        'The release, as in "2.27.3". Default: the newest known',
    ),
    file=({"type": ["string", "null"]}, "An nccl.conf, a script or a log that gives the other two defaults"),
    tuner=({"type": ["string", "null"]}, "A table for NCCL's example tuner plugin, or `none` for no tuner"),
    env=(nccl_variables(), "NCCL's variables, spelt as NCCL spells them"),
)

COLLECTIVE = define(
    "collective",
    words(
        "all_reduce all_gather reduce_scatter broadcast reduce alltoall sendrecv gather scatter transfer "
        "alltoallv"
    ),
)
DTYPE = define(
    "dtype", words("int8 uint8 int32 uint32 int64 uint64 half float double bfloat16 f8e4m3 f8e5m2")
)
TRAFFIC = keys(
    matrix=(list_of(either(list_of(number()), TEXT)), "A row for each sender, a weight for each receiver"),
    file=(PATH, "That matrix as CSV, with no heading"),
    skew=(number(1), "What the most popular rank receives, over the mean"),
    seed=(whole(0), "With `skew`, decides which rank is how popular. Default: 1"),
    transpose=(SWITCH, "Swaps senders and receivers"),
)
CALL_KEYS = {
    "dtype": (DTYPE, "The type of the elements. Default: float"),
    "op": (define("op", words("sum prod min max avg mulsum")), "The reduction. Default: sum"),
    "root": (whole(0), "The root's rank. Default: 0"),
    "algorithm": (define("algorithm", words("nccl hierarchical ring bruck")), "NCCL's own, or a what-if"),
    "traffic": (define("traffic", TRAFFIC), "The sizes of an alltoallv: one of `matrix`, `file` and `skew`"),
}
SIZE_RANGE = keys(
    min=(SIZE, "The first size. Default: 8B"),
    max=(SIZE, "The last size. Default: 8GiB"),
    factor=(whole(2), "Each size is so many times the one before. Default: 2"),
    step=(SIZE, "In place of `factor`: each size is so much larger than the one before"),
)
TRANSFER = keys(
    channels=(whole(), "Connections for each pair of GPUs. Default: NCCL's channel count"),
    chunk=(SIZE, "The size of a request. Default: 512KiB"),
    window=(whole(), "Requests in flight on a connection. Default: 8"),
    serial_cost=(TIME, "What the receiving GPU's one polling thread spends on each request"),
)

FAULT = define(
    "fault",
    keys(
        node=(NODES, "The nodes that have this fault: a number, a range or a list"),
        nic=(TEXT, "The part: a port, as in net2"),
        cable=(TEXT, "The part: a port's link to its switch, as in net2"),
        pcie=(TEXT, "The part: the link above a GPU, a NIC or a PCIe switch, as in gpu2"),
        nvlink=(one_or_more(TEXT), "The part: a GPU's links to the NVSwitch, or those between two GPUs"),
        gdr=(SWITCH, "`false`: the node has lost GPUDirect RDMA"),
        link=(list_of(TEXT), "The part: a link of the fabric, as in [leaf0, spine1]"),
        count=(whole(), "With `link`: so many parallel links. Default: 1"),
        switch=(TEXT, "The part: all links from this switch to others; `all` for every switch"),
        rank=(RANGES, "The part: the threads that launch these ranks"),
        down=(SWITCH, "`true`: it carries nothing"),
        speed=(SHARE, "The most that it carries each way, as in 200Gb/s or 50%"),
        background=(SHARE, "What other traffic takes of it, as in 30%"),
        width=(either(whole(), PCIE), "With `pcie`: it came up narrower or slower, as in 8 or gen4 x8"),
        links_down=(whole(), "With `nvlink`: so many of the links are down"),
        late=(TIME, "With `rank`: its first launch is so much later"),
    ),
)

GROUP = keys(
    size=(whole(), "Ranks in each communicator. Default: as many as the stride leaves"),
    stride=(TEXT, "The distance between a communicator's ranks, or the name of a group above. Default: 1"),
    ranks=(RANGES, "The ranks that are divided. Default: all"),
)
OPERATION = keys(
    compute=(TIME, "Computes for so long"),
    collective=(COLLECTIVE, "In place of `compute`: one call"),
    size=(SIZE, "The call's size, as nccl-tests prints it"),
    group=(TEXT, "The communicators that make the call. Default: all"),
    **CALL_KEYS,
    stream=(TEXT, "Any name. Operations on one stream run in order. Default: main"),
    after=(one_or_more(TEXT), "Operations to wait for; `name-2` is its run two repetitions earlier"),
    repeat=(whole(), "Runs of this operation or block. Default: 1"),
    operations=(ref("operations"), "Makes this a block of operations"),
)
WORKLOAD = keys(
    groups=(named(either(whole(), GROUP)), "Divisions of the ranks into communicators, by name"),
    operations=(define("operations", named(OPERATION)), "Operations by name, in the order of issue"),
)

SWEEP = keys(
    points=(list_of(named(ANYTHING)), "Each sets dotted keys, as in {name: small, topology.nodes: 2}"),
    vary=(named(list_of(ANYTHING)), "A grid: values under dotted keys, as in {topology.nodes: [2, 4]}"),
)
STARTUP = keys(roots=(whole(), "The roots of ncclCommInitRankScalable. Default: 1"))

SCENARIO = keys(
    format=FORMAT,
    topology=(either(TOPOLOGY, PATH | {"examples": PRESET_NAMES}), "A preset's name, a path, or a map"),
    job=(JOB, "Which GPUs take part, and how calls are launched"),
    nccl=(NCCL, "NCCL's release and variables"),
    collective=(one_or_more(COLLECTIVE), "One or a list. Default: all_reduce"),
    sizes=(either(SIZE_RANGE, one_or_more(SIZE)), "A list, or a range that is rounded as nccl-tests does"),
    **CALL_KEYS,
    transfer=(TRANSFER, "The shape of the collective `transfer`"),
    faults=(one_or_more(FAULT), "What is wrong with the cluster. Each names a part and what ails it"),
    workload=(WORKLOAD, "Compute and collectives on streams, in place of `collective` and `sizes`"),
    startup=(either(SWITCH, STARTUP), "Estimates the time to set up a communicator, in place of calls"),
    sweep=(SWEEP, "The points for `sim sweep`"),
    calibration=(PATH, "A cost profile, as `sim calibrate` writes it"),
    costs=(COSTS, "Single costs, laid over all others; see docs/costs.md"),
)
