"""The schema of a cost profile. Below the names of the parts, sim alone knows the keys."""

from values import (
    ANYTHING,
    EXECUTOR,
    FORMAT,
    NETWORK_KIND,
    SWITCH,
    TEXT,
    define,
    keys,
    named,
    one_or_more,
)

PART = named(ANYTHING)

COSTS = define(
    "costs",
    keys(
        gpu=(PART, "By GPU generation, as in {hopper: {nvlink_efficiency: 0.78}}"),
        own=(PART, "The kernels and threads that `sim validate` runs in place of NCCL's"),
        channels=(PART, "How the channels of one call affect each other"),
        pcie=(PART, "PCIe links"),
        host=(PART, "Launches, host memory and the links between CPUs"),
        network=(PART, "By kind of network, as in {roce: {latency: 4us}}"),
        startup=(PART, "Setting up a communicator"),
        sharp=(PART, "Reduction in InfiniBand switches"),
    ),
)

HARDWARE = define(
    "fitted_hardware",
    keys(
        gpu=(TEXT, "The GPU's model, or its generation"),
        network=(NETWORK_KIND, "The network, if the runs crossed one"),
        loopback=(SWITCH, "Whether the ranks shared one GPU over the loopback interface"),
        executor=(EXECUTOR, "Whose code ran"),
    ),
)

PROFILE = keys(
    format=FORMAT,
    hardware=(one_or_more(HARDWARE), "What the costs were fitted to. On other hardware they get a warning"),
    fit=(ANYTHING, "A record of the fit, for people"),
    costs=(COSTS, "Costs that replace the built-in ones; see docs/costs.md"),
)
