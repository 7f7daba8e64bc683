#include "sim/experiment/range/unbacked.hpp"

#include <map>

#include "model/hardware/tree.hpp"
#include "model/nccl/rails.hpp"
#include "model/scenario/distance.hpp"
#include "sim/experiment/moe_caveats.hpp"
#include "sim/experiment/range/error_table.hpp"
#include "sim/reduce/repetition.hpp"

namespace collsim::inline experiment {
namespace {

std::map<std::string, Unbacked> read_unbacked() {
  const Value document = read_accuracy_file("unbacked.yaml");
  std::map<std::string, Unbacked> cases;
  for (const Value& entry : document.at("cases").entries()) {
    cases[entry.key()] = {
        Spread::of_factors(entry.at("faster").as_number(1, 100), entry.at("slower").as_number(1, 100)),
        entry.at("reason").as_text()};
  }
  return cases;
}

/// Judged by the ports through which the first ring leaves the first machine.
bool has_fast_ports(const System& system) {
  const Layout& layout = system.layout();
  if (layout.machines == 1 || system.cluster().loopback) return false;
  const PciTree tree(system.cluster().machine_at(system.plan().machine_of(0)));
  const std::vector<int> ring = layout.ring(0);
  const int last = layout.ranks_per_machine() - 1;
  const auto hop = system.plan().hop(Algorithm::ring, 0, ring[last], ring[last + 1]);
  return std::ranges::any_of(
      hop.send.ports, [&](DeviceId port) { return tree.uplink(port)->rate > Rate::from_gigabits(400); });
}

bool has_untried_tcpx_settings(const Plan& plan) {
  const std::optional<SocketPlan>& sockets = plan.sockets();
  return sockets && plan.network_kind() == NetworkKind::tcpx &&
         (sockets->threads != 1 || sockets->sockets != 4 || sockets->piece != 512_KiB);
}

}  // namespace

const Unbacked& unbacked(const std::string& key) {
  static const std::map<std::string, Unbacked> cases = read_unbacked();
  return cases.at(key);
}

std::vector<std::string> find_unbacked(const System& system, const CallResult& result) {
  constexpr int large_job = 1000;  // GPUs
  const Plan& plan = system.plan();
  const Algorithm algorithm = result.choice.algorithm;
  std::vector<std::string> keys;
  const auto add_if = [&](bool applies, const char* key) {
    if (applies) keys.emplace_back(key);
  };
  add_if(system.scenario().faults != nullptr, "faults");
  add_if(result.timing.value().busiest[Limit::fabric].has_value(), "fabric");
  add_if(result.timing.value().busiest[Limit::fabric] && spans_distance(system.scenario()), "distance");
  add_if(plan.layout().ranks() >= large_job, "large_job");
  add_if(uses_sharp(plan.layout(), algorithm), "sharp");
  add_if(algorithm == Algorithm::pat, "pat");
  add_if(result.call.collective == Collective::alltoallv && plan.layout().ranks() > 2, "alltoallv");
  add_if(system.job().graph || result.choice.uses_callers_buffers() || is_symmetric(algorithm),
         "graphs_and_buffers");
  add_if(is_what_if(algorithm), "what_if");
  add_if(is_deepep(algorithm), "deepep");
  add_if(result.call.moe && counts_may_matter(*result.call.moe), "deepep_counts");
  add_if(has_fast_ports(system) && !is_deepep(algorithm), "fast_ports");
  add_if(has_untried_tcpx_settings(plan), "tcpx_settings");
  add_if(plan.network_kind() == NetworkKind::tcpxo && plan.layout().nodes() > 1 && !plan.settings().plugin,
         "tcpxo_settings");
  add_if(system.job().executor != Executor::nccl || system.cluster().loopback ||
             result.call.collective == Collective::transfer,
         "own_code");
  return keys;
}

}  // namespace collsim::inline experiment
