#include "validate/check/clues.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "model/base/unit_text.hpp"
#include "validate/check/failure_modes.hpp"
#include "validate/check/usual_machine.hpp"
#include "validate/logs/shown_wiring.hpp"

namespace collsim::check {
namespace {

/// `expected` says that the scenario sets the variable, to something else.
std::optional<Suspect> suspect_in(std::string_view variable, std::string_view text, bool expected) {
  const std::string value = lower_case(text);
  const bool nowhere = value == "0" || value == "loc";
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, variable) > 0;
  };
  if ((is({"NCCL_IB_DISABLE"}) && value != "0") || (is({"NCCL_NET"}) && value == "socket"))
    return suspects::tcp;
  if (is({"NCCL_NET_GDR_LEVEL"}) && nowhere) return suspects::gdr_off;
  if ((is({"NCCL_P2P_DISABLE"}) && value != "0") || (is({"NCCL_P2P_LEVEL"}) && nowhere))
    return suspects::p2p_off;
  if (is({"NCCL_NVLS_ENABLE"}) && value == "0") return suspects::nvls_off;
  if (is({"NCCL_MAX_NCHANNELS", "NCCL_MAX_NRINGS", "NCCL_MAX_CTAS", "NCCL_NVLS_NCHANNELS"}))
    return suspects::few_channels;
  if (is({"NCCL_SOCKET_NTHREADS", "NCCL_NSOCKS_PERTHREAD"}) && expected) return suspects::untuned_sockets;
  return std::nullopt;
}

void show(Clues& clues, Suspect suspect, const std::string& words, const Edits& change) {
  Severity& clue = clues.shown[suspect];
  clue.detail += (clue.detail.empty() ? "" : " and ") + words;
  clue.edits.insert(clue.edits.end(), change.begin(), change.end());
}

void compare_nic_speeds(const DebugLog& log, const PortSummary& ports, Clues& clues) {
  if (!std::ranges::all_of(log.nics, [](const LoggedNic& nic) { return nic.speed.has_value(); })) return;
  const auto [slowest, fastest] = std::ranges::minmax(log.nics, {}, &LoggedNic::speed);
  const Rate least = slowest.speed.value_or(Rate());
  const Rate most = fastest.speed.value_or(Rate());
  if (most < ports.speed) {
    show(clues, suspects::slow_nics, "no NIC faster than " + to_bit_string(most),
         {{"topology.network.speed", Literal::in_bits(most)}});
  } else {
    clues.ruled_out.insert(suspects::slow_nics);
  }
  if (least < most) {
    clues.hinted[suspects::wrong_nic] = fmt::format("{} at {} among NICs of {}", quote(slowest.name),
                                                    to_bit_string(least), to_bit_string(most));
  }
}

void compare_network(const DebugLog& log, const System& healthy, Clues& clues) {
  const NetworkKind expected = healthy.plan().network_kind();
  const PortSummary ports = ports_of(healthy);
  const auto nics = static_cast<int>(log.nics.size());
  if (log.network == NetworkKind::tcp && expected != NetworkKind::tcp) {
    show(clues, suspects::tcp, "NCCL's Socket transport in use", {{"nccl.env.NCCL_NET", "Socket"}});
    if (nics > 0) clues.shown[suspects::tcp].edits.emplace_back("topology.network.nics_per_node", nics);
    // These go with it, or it hides them.
    for (const Suspect suspect :
         {suspects::gdr_off, suspects::nics_unused, suspects::nic_down, suspects::wrong_nic})
      clues.ruled_out.insert(suspect);
    return;
  }
  if (log.network || log.hops.net_gdr > 0) clues.ruled_out.insert(suspects::tcp);
  if (log.gdr == false && ports.gdr)
    show(clues, suspects::gdr_off, "no GPUDirect RDMA", {{"topology.network.gdr", false}});
  if (log.hops.net > 0 && log.hops.net_gdr == log.hops.net) clues.ruled_out.insert(suspects::gdr_off);
  // Other plugins present several NICs as one.
  if ((!uses_verbs(expected) && !uses_sockets(expected)) || log.fuses_nics() || nics == 0) return;
  if (uses_verbs(expected)) compare_nic_speeds(log, ports, clues);
  if (log.network == NetworkKind::infiniband) clues.ruled_out.insert(suspects::collisions);
  const auto& on_host = log.verbs_nics_on_host;
  const auto poorest = std::ranges::min_element(on_host, {}, [](const auto& host) { return host.second; });
  const bool by_host = uses_verbs(expected) && poorest != on_host.end() && poorest->second > 0;
  const int fewest = by_host ? poorest->second : nics;
  if (fewest < ports.count) {
    show(clues, suspects::nics_unused,
         fmt::format("{} of {} NICs on {}", fewest, ports.count,
                     by_host ? quote(poorest->first) : "its first host"),
         {{"topology.network.nics_per_node", fewest}});
  } else if (by_host && fewest == ports.count && std::ssize(on_host) == healthy.scenario().nodes()) {
    clues.ruled_out.insert({suspects::nics_unused, suspects::nic_down});
    if (!clues.hinted.contains(suspects::wrong_nic)) clues.ruled_out.insert(suspects::wrong_nic);
  }
}

/// The faults that take from a GPU of the job's first machine the links that it lacks. None if it lacks them
/// there too, as when the user gave that very matrix as the topology.
Edits unlinking(const System& system, const UnlinkedGpu& gpu) {
  const int place = system.plan().machine_of(0);
  const Machine& machine = system.cluster().machine_at(place);
  const auto gpu_at = [&](DeviceId id) { return std::get_if<Gpu>(&machine.devices[id].part); };
  const auto is_it = [&](DeviceId id) { return gpu_at(id) != nullptr && gpu_at(id)->rank == gpu.index; };
  Edits change;
  for (const Link& link : machine.links) {
    if (link.kind != LinkKind::nvlink || link.lanes <= gpu.links || (!is_it(link.a) && !is_it(link.b)))
      continue;
    if (gpu.usual == 0) return {{"topology.nvlink", "none"}};
    const Gpu* peer = gpu_at(is_it(link.a) ? link.b : link.a);
    const std::string own = fmt::format("gpu{}", gpu.index);
    const Literal ends =
        peer != nullptr ? Literal::list(std::vector{own, fmt::format("gpu{}", peer->index)}) : Literal(own);
    const Edit damage = gpu.links == 0 ? Edit("down", true) : Edit("links_down", link.lanes - gpu.links);
    change.emplace_back(
        "faults", map_of({{"node", place * system.cluster().nodes_per_machine}, {"nvlink", ends}, damage}));
  }
  return change;
}

}  // namespace

Clues take_suspect_settings(logs::TestRun& run, const Value& scenario) {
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
    if (suspect) show(clues, *suspect, variable + "=" + value, {{"nccl.env." + variable, value}});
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
      show(clues, suspects::p2p_off, "only shared memory between GPUs", {{"nccl.env.NCCL_P2P_DISABLE", 1}});
  }
  if (log.hops.shm > 0 && healthy.cluster().p2p && !clues.shown.contains(suspects::p2p_off)) {
    if (ring_uses(plan, Transport::shm)) {
      clues.hinted[suspects::shared_memory] = "hops via SHM between GPUs of a kind that can do peer-to-peer";
    } else if (ring_uses(plan, Transport::nvlink)) {
      clues.hinted[suspects::nvlinks_lost] = "hops via SHM on a board with NVLink";
    }
  }
  if (log.hops.p2p > 0 && log.hops.shm == 0)
    clues.ruled_out.insert({suspects::p2p_off, suspects::shared_memory});
  // Neither two GPUs nor a GPU and a NIC talk directly.
  if (log.hops.shm + log.hops.net > 0 && log.hops.p2p == 0 && log.hops.net_gdr == 0 &&
      (log.hops.net > 0 || plan.layout().machines == 1))
    clues.ruled_out.insert(suspects::acs);
  if (plan.nvls_channels() > 0 && (log.plan.nvls_channels == 0 || log.nvls == false))
    show(clues, suspects::nvls_off, "no NVLS channels", {{"nccl.env.NCCL_NVLS_ENABLE", 0}});
  if (log.plan.nvls_channels > 0) clues.ruled_out.insert(suspects::nvls_off);
  if (log.plan.channels >= plan.channels() && !clues.shown.contains(suspects::few_channels))
    clues.ruled_out.insert(suspects::few_channels);
  clues.channels = log.plan.channels;
  // A variable that the transport did not heed.
  for (const Suspect suspect : clues.ruled_out) clues.shown.erase(suspect);
}

void compare_nvlinks(const logs::TestRun& run, const System& healthy, Clues& clues, Warnings& warnings) {
  const std::vector<UnlinkedGpu> unlinked = find_unlinked_gpus(run);
  for (const UnlinkedGpu& gpu : unlinked) {
    if (gpu.usual == 0 && gpu.index > 0) continue;
    const std::string words =
        gpu.usual == 0   ? "no NVLink on any GPU"
        : gpu.links == 0 ? fmt::format("GPU{} with no NVLink", gpu.index)
                         : fmt::format("GPU{} with {} of {} NVLinks", gpu.index, gpu.links, gpu.usual);
    warnings.add(gpu.where, "the file shows " + words);
    const Edits change = unlinking(healthy, gpu);
    if (gpu.index < healthy.job().gpus_per_node && !change.empty())
      show(clues, suspects::nvlinks_lost, words, change);
  }
  const auto has_links = [](const Sketch& host) {
    return host.states_nvlinks && !host.blueprint.nvlinks.empty();
  };
  if (unlinked.empty() && run.wiring &&
      std::ranges::count_if(run.wiring->hosts, has_links) >= healthy.scenario().nodes())
    clues.ruled_out.insert(suspects::nvlinks_lost);
}

}  // namespace collsim::check
