#include "validate/check/clues.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "model/input/yaml.hpp"

namespace collsim {
namespace {

using enum Suspect;

/// `expected` says that the scenario sets the variable, to something else.
std::optional<Suspect> suspect_in(std::string_view variable, std::string_view text, bool expected) {
  const std::string value = lower_case(text);
  const bool nowhere = value == "0" || value == "loc";
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, variable) > 0;
  };
  if ((is({"NCCL_IB_DISABLE"}) && value != "0") || (is({"NCCL_NET"}) && value == "socket")) return tcp;
  if (is({"NCCL_NET_GDR_LEVEL"}) && nowhere) return gdr_off;
  if ((is({"NCCL_P2P_DISABLE"}) && value != "0") || (is({"NCCL_P2P_LEVEL"}) && nowhere)) return p2p_off;
  if (is({"NCCL_NVLS_ENABLE"}) && value == "0") return nvls_off;
  if (is({"NCCL_MAX_NCHANNELS", "NCCL_MAX_NRINGS", "NCCL_MAX_CTAS", "NCCL_NVLS_NCHANNELS"}))
    return few_channels;
  if (is({"NCCL_SOCKET_NTHREADS", "NCCL_NSOCKS_PERTHREAD"}) && expected) return untuned_sockets;
  return std::nullopt;
}

void show(Clues& clues, Suspect suspect, const std::string& words, const KeyChanges& change) {
  Rung& clue = clues.shown[suspect];
  clue.detail += (clue.detail.empty() ? "" : " and ") + words;
  clue.change.insert(clue.change.end(), change.begin(), change.end());
}

void compare_network(const DebugLog& log, const System& healthy, Clues& clues) {
  const NetworkKind expected = healthy.plan().network_kind();
  const PortSummary ports = ports_of(healthy);
  const auto nics = static_cast<int>(log.nics.size());
  const KeyChanges these_nics{{"topology.network.nics_per_node", std::to_string(nics)}};
  if (log.network == NetworkKind::tcp && expected != NetworkKind::tcp) {
    show(clues, tcp, "NCCL's Socket transport in use", {{"nccl.env.NCCL_NET", "Socket"}});
    if (nics > 0) clues.shown[tcp].change.push_back(these_nics.front());
    // These go with it, or it hides them.
    for (const Suspect suspect : {gdr_off, nics_unused}) clues.ruled_out.insert(suspect);
    return;
  }
  if (log.network || log.hops.net_gdr > 0) clues.ruled_out.insert(tcp);
  if (log.gdr == false && ports.gdr)
    show(clues, gdr_off, "no GPUDirect RDMA", {{"topology.network.gdr", "false"}});
  if (log.hops.net > 0 && log.hops.net_gdr == log.hops.net) clues.ruled_out.insert(gdr_off);
  // Other plugins present several NICs as one.
  const bool fused = std::ranges::any_of(
      log.nics, [](const LoggedNic& nic) { return nic.name.find('+') != std::string::npos; });
  if ((uses_verbs(expected) || uses_sockets(expected)) && !fused && nics > 0 && nics < ports.count)
    show(clues, nics_unused, fmt::format("{} of {} NICs on its first host", nics, ports.count), these_nics);
}

}  // namespace

Clues take_suspect_settings(TestRun& run, const Value& scenario) {
  const Value* nccl = scenario.find("nccl");
  const Value* env = nccl != nullptr ? nccl->find("env") : nullptr;
  Clues clues;
  std::erase_if(run.env, [&](const auto& setting) {
    const auto& [variable, value] = setting;
    // These name the real host's devices. The NICs that they leave are in the log.
    if (variable == "NCCL_IB_HCA" || variable == "NCCL_SOCKET_IFNAME") return true;
    const Value* expected = env != nullptr ? env->find(variable) : nullptr;
    if (expected != nullptr && expected->is_scalar() && expected->as_text() == value) return false;
    const std::optional<Suspect> suspect = suspect_in(variable, value, expected != nullptr);
    if (suspect)
      show(clues, *suspect, variable + "=" + value, {{"nccl.env." + variable, yaml_scalar(value)}});
    return suspect.has_value();
  });
  return clues;
}

void compare_transports(const DebugLog& log, const System& healthy, Clues& clues) {
  const Plan& plan = healthy.plan();
  if (plan.layout().machines > 1) compare_network(log, healthy, clues);
  if (log.hops.shm > 0 && log.hops.p2p == 0 && plan.layout().ranks_per_machine() > 1) {
    const std::vector<int> ring = plan.layout().ring(0);
    if (plan.hop(Algorithm::ring, 0, ring[0], ring[1]).transport != Transport::shm)
      show(clues, p2p_off, "only shared memory between GPUs", {{"nccl.env.NCCL_P2P_DISABLE", "1"}});
  }
  if (log.hops.p2p > 0 && log.hops.shm == 0) clues.ruled_out.insert(p2p_off);
  if (plan.nvls_channels() > 0 && (log.plan.nvls_channels == 0 || log.nvls == false))
    show(clues, nvls_off, "no NVLS channels", {{"nccl.env.NCCL_NVLS_ENABLE", "0"}});
  if (log.plan.nvls_channels > 0) clues.ruled_out.insert(nvls_off);
  if (log.plan.channels >= plan.channels() && !clues.shown.contains(few_channels))
    clues.ruled_out.insert(few_channels);
  // A variable that the transport did not heed.
  for (const Suspect suspect : clues.ruled_out) clues.shown.erase(suspect);
}

}  // namespace collsim
