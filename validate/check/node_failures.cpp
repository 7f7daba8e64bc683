// How the inside of a node, and NCCL's use of it, can fail.

#include <fmt/core.h>

#include <algorithm>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "validate/check/failure_modes.hpp"

namespace collsim::check {
namespace {

void add_acs(ModeList& modes) {
  const System& system = modes.system();
  const bool networked = system.layout().machines > 1;
  if (!(networked && ports_of(system).gdr) && !ring_uses(system.plan(), Transport::pcie)) return;
  // CPUs forward at very different rates, the more so behind an IOMMU that translates.
  const auto on = [&](const Literal& node, std::string_view where, double share, Reach reach) {
    modes.add_dwindling({suspects::acs, {}, share, reach}, 5, [&](double percent) {
      return Severity{
          fmt::format("GPUDirect traffic crosses the CPUs {}, at {:.2g}% of PCIe's rate", where, percent),
          {{"faults",
            map_of({{"node", node}, {"acs", true}, {"forwards", fmt::format("{:.3f}%", percent)}})}}};
    });
  };
  on("all", "of every node", 1, Reach::everywhere);
  // On two nodes, one is about as bad as both.
  if (system.scenario().nodes() > 2)
    on(modes.node_of(system.plan().gpu_of(0)), "of one node", 0.3, Reach::one_place);
}

void add_gpu_links(ModeList& modes) {
  const System& system = modes.system();
  const Plan& plan = system.plan();
  const std::vector<int> ring = plan.layout().ring(0);
  const DeviceId gpu = plan.gpu_of(ring[0]);
  const std::string name = fault_name_of(system, gpu);
  if (plan.hop(Algorithm::ring, 0, ring[0], ring[1]).transport != Transport::nvlink)
    return modes.add_slow_link("a GPU's PCIe link", 1, gpu, {"pcie", name});

  // An NVLink that fails goes down, and seldom runs on slowly.
  constexpr double slow_share = 0.15;
  if (modes.machine().all<NvSwitch>().empty()) {
    const std::string peer = fault_name_of(system, plan.gpu_of(ring[1]));
    modes.add_slow_link("the NVLinks between two GPUs", slow_share, gpu,
                        {"nvlink", Literal::list(std::vector{name, peer})});
  } else {
    modes.add_slow_link("a GPU's NVLinks", slow_share, gpu, {"nvlink", name});
    modes.start(suspects::nvlinks_lost, 1,
                Reach::one_place) = {{"one GPU has none", {modes.fault_of("nvlink", gpu, {"down", true})}}};
  }
  if (system.cluster().nodes_per_machine == 1)
    modes.start(suspects::nvlinks_lost, 0.5) = {{"no GPU has any", {{"topology.nvlink", "none"}}}};
}

/// NCCL does not try peer-to-peer between GPUs that are far apart, and some hosts serve GPUs very badly.
void add_slow_shared_memory(ModeList& modes) {
  const Machine& machine = modes.machine();
  const Rate memory = machine.devices[machine.all<Cpu>().front()].as<Cpu>().memory;
  modes.add_dwindling({suspects::shared_memory}, 12, [&](double percent) {
    const Rate rate = memory * (percent / 100);
    return Severity{fmt::format("host memory gives the GPUs of a NUMA node {:.3g} GB/s", rate.gigabytes()),
                    {{"topology.cpu.memory", rate}}};
  });
}

void add_harmful_settings(ModeList& modes) {
  const Plan& plan = modes.system().plan();
  const bool nvls = plan.nvls_channels() > 0;
  if (modes.system().cluster().p2p && plan.layout().ranks_per_machine() > 1) {
    modes.start(suspects::p2p_off)
        .push_back({"GPUs talk through host memory",
                    {{"nccl.env.NCCL_P2P_DISABLE", 1}, {"nccl.env.NCCL_NVLS_ENABLE", 0}}});
    if (nvls)
      modes.start(suspects::p2p_off, 0.5).push_back({"except for NVLS", {{"nccl.env.NCCL_P2P_DISABLE", 1}}});
  }
  if (nvls)
    modes.start(suspects::nvls_off)
        .push_back({"the switch does not reduce", {{"nccl.env.NCCL_NVLS_ENABLE", 0}}});
  for (const bool nvls_too : {true, false}) {
    if (nvls_too && !nvls) continue;
    std::vector<Severity>& severities = modes.start(suspects::few_channels);
    for (const int channels : {24, 16, 12, 8, 6, 4, 3, 2, 1}) {
      if (channels >= std::max(plan.channels(), plan.layout().p2p_channels)) continue;
      Severity severity{
          fmt::format("{}{}", count_of(channels, "channel"), nvls && !nvls_too ? ", except for NVLS" : ""),
          {{"nccl.env.NCCL_MAX_NCHANNELS", channels}, {"nccl.env.NCCL_MIN_NCHANNELS", 0}}};
      if (nvls_too) severity.edits.emplace_back("nccl.env.NCCL_NVLS_NCHANNELS", channels);
      severities.push_back(std::move(severity));
    }
  }
}

}  // namespace

void add_node_failures(ModeList& modes) {
  const Plan& plan = modes.system().plan();
  add_acs(modes);
  if (plan.layout().ranks_per_machine() > 1) add_gpu_links(modes);
  if (ring_uses(plan, Transport::shm)) add_slow_shared_memory(modes);
  add_harmful_settings(modes);
}

}  // namespace collsim::check
