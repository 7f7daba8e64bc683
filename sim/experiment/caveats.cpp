#include "sim/experiment/caveats.hpp"

#include <fmt/core.h>

#include "model/base/unit_text.hpp"
#include "model/hardware/catalog.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/tree.hpp"
#include "model/nccl/rails.hpp"
#include "model/nccl/settings_file.hpp"
#include "model/scenario/workload/workload.hpp"
#include "sim/experiment/buffer_caveats.hpp"
#include "sim/experiment/moe_caveats.hpp"

namespace collsim::inline experiment {
namespace {

using Results = std::vector<CallResult>;

bool any_uses(const Results& results, std::initializer_list<Algorithm> algorithms) {
  return std::ranges::any_of(results, [&](const CallResult& result) {
    return std::ranges::count(algorithms, result.choice.algorithm) > 0;
  });
}

void add_socket_caveats(const Plan& plan, Warnings& warnings) {
  const std::optional<SocketPlan>& sockets = plan.sockets();
  if (!sockets) return;
  if (sockets->has_many_threads_per_channel) {
    warnings.add(
        "with several socket threads on a channel, some hosts are several times slower than with one; more "
        "channels with a thread each is the safer way to the same rate");
  }
}

void add_tuner_caveats(const Plan& plan, const Results& results, Warnings& warnings) {
  for (const CallResult& result : results) {
    const Call& call = result.call;
    if (result.choice.chooser == Chooser::closed_tuner) {
      warnings.add(fmt::format("the rules of the tuner {} are not known: {}", quote(plan.tuner_name()),
                               result.timing
                                   ? "it is taken to pick the fastest that is allowed"
                                   : "these picks go by NCCL's estimates, and a run's by simulation"));
    }
    const bool asked = !is_point_to_point(call.collective) && call.strategy == Strategy::nccl;
    if (plan.tuner() == Chooser::table && asked && result.choice.chooser != Chooser::table) {
      warnings.add(
          {plan.tuner_name()},
          fmt::format("has no row that is allowed for some sizes of {} on {} nodes and {} ranks, and the "
                      "plugin gives those calls one channel",
                      name(call.collective), plan.layout().nodes(), plan.layout().ranks()));
    }
  }
}

/// About the ports through which the first machine's rings leave it.
void add_port_caveats(const System& system, Warnings& warnings) {
  const Cluster& cluster = system.cluster();
  if (system.layout().machines == 1 || cluster.loopback) return;
  const Machine& machine = cluster.machine_at(system.plan().machine_of(0));
  const PciTree tree(machine);
  for (int channel = 0; channel < system.plan().ring_search().channels; ++channel) {
    const std::vector<int> ring = system.layout().ring(channel);
    const int last = system.layout().ranks_per_machine() - 1;
    for (const DeviceId port :
         system.plan().hop(Algorithm::ring, channel, ring[last], ring[last + 1]).send.ports) {
      const Link& cable = *tree.uplink(port);
      if (tree.uplink(cable.b)->kind == LinkKind::internal) {
        warnings.add(fmt::format(
            "traffic between nodes uses virtual interfaces such as {}, whose stated speed may be a guess and "
            "which may lead nowhere; NCCL_SOCKET_IFNAME or topology.network picks the real ones",
            quote(machine.devices[port].name)));
        return;
      }
    }
  }
}

void add_fabric_caveats(const System& system, const Results& results, Warnings& warnings) {
  const Fabric* fabric = system.cluster().fabric.get();
  const bool crossed = std::ranges::any_of(results, [&](const CallResult& result) {
    return result.timing && result.timing->busiest[Limit::fabric];
  });
  const bool hashed = crossed && fabric->routing() == Routing::ecmp;
  const Settings& settings = system.plan().settings();
  const auto idle = [&](const char* variable, const std::string& why) {
    if (settings.given.contains(variable))
      warnings.add(settings.where(variable), "has no effect here: " + why);
  };
  if (!hashed || !uses_verbs(system.plan().network_kind())) {
    for (const char* variable : {"NCCL_IB_QPS_PER_CONNECTION", "NCCL_IB_SPLIT_DATA_ON_QPS"})
      idle(variable, "queue pairs matter only where InfiniBand or RoCE crosses a topology.fabric with ECMP");
  } else if (settings.ib_queue_pairs == 1) {
    idle("NCCL_IB_SPLIT_DATA_ON_QPS", "a connection has one queue pair");
  }
}

void add_nvls_caveats(const Settings& settings, Warnings& warnings) {
  if (settings.p2p_disable) {
    warnings.add(settings.where("NCCL_P2P_DISABLE"),
                 "does not stop NVLS from using NVLink; NCCL_NVLS_ENABLE=0 does");
  }
  if (settings.given.contains("NCCL_MAX_NCHANNELS") && !settings.nvls_channels) {
    warnings.add(settings.where("NCCL_MAX_NCHANNELS"),
                 "does not apply where NVLS or NVLSTree runs; NCCL_NVLS_NCHANNELS does");
  }
}

void add_what_if_caveats(const System& system, const CallResult& result, Warnings& warnings) {
  const Plan& plan = system.plan();
  const Algorithm algorithm = result.choice.algorithm;
  if (!is_what_if(algorithm)) return;
  warnings.add(
      fmt::format("NCCL would not run {} for {}: this is a what-if, timed with the costs of NCCL's kernels",
                  name(algorithm), name(result.call.collective)));
  if (plan.settings().given.contains("NCCL_ALGO"))
    warnings.add(plan.settings().where("NCCL_ALGO"), "has no effect on a what-if algorithm");
}

/// Of the job's GPUs that the catalog knows.
const GpuModel* gpu_with_least_memory(const Scenario& scenario) {
  const GpuModel* least = nullptr;
  for (const Allocation& allocation : allocate(scenario.cluster, scenario.job)) {
    const Device& first = scenario.cluster.machine_at(allocation.machine).devices[allocation.gpus.front()];
    const GpuModel* model = find_gpu_model(first.as<Gpu>().model);
    if (model != nullptr && (least == nullptr || model->memory < least->memory)) least = model;
  }
  return least;
}

}  // namespace

void add_caveats(const System& system, const Results& results, Warnings& warnings) {
  const Plan& plan = system.plan();
  for (const CallResult& result : results) {
    add_what_if_caveats(system, result, warnings);
    add_moe_caveats(system, result, warnings);
  }
  compare_with_log(plan, warnings);
  add_tuner_caveats(plan, results, warnings);
  add_buffer_caveats(system, results, warnings);
  if (results.empty() || !results.front().timing) return;
  if (plan.ring_search().type_intra >= PathType::phb && plan.layout().ranks() > plan.layout().nodes()) {
    warnings.add(
        "GPUs here reach each other through a CPU, where servers differ widely: some measured ones are "
        "several times slower than predicted");
  }
  add_socket_caveats(plan, warnings);
  add_port_caveats(system, warnings);
  add_fabric_caveats(system, results, warnings);
  if (any_uses(results, {Algorithm::nvls, Algorithm::nvls_tree})) add_nvls_caveats(plan.settings(), warnings);
}

void add_memory_caveat(const Scenario& scenario, Warnings& warnings) {
  const GpuModel* gpu = gpu_with_least_memory(scenario);
  if (gpu == nullptr || scenario.startup || scenario.job.executor != Executor::nccl) return;
  const std::string memory = fmt::format("one {} has at most {}", gpu->name, to_string(gpu->memory));
  if (scenario.workload) {
    for (const Operation& operation : scenario.workload->operations) {
      if (operation.call && scenario.workload->calls[*operation.call].size() >= gpu->memory)
        warnings.add(operation.where, "this size does not fit in a GPU: " + memory);
    }
    return;
  }
  // nccl-tests keeps a buffer to send, one to receive and one to check against, and spares 1 GiB or more.
  const Bytes room = (gpu->memory - 1_GiB) / 3;
  std::optional<Bytes> least;
  for (const Call& call : scenario.calls) {
    if (call.size > room && !is_moe(call.collective)) least = std::min(call.size, least.value_or(call.size));
  }
  if (!least) return;
  warnings.add(fmt::format("nccl-tests would stop before {}, as its three buffers would not fit: {}",
                           to_string(*least), memory));
}

}  // namespace collsim::inline experiment
