#include "validate/check/fleet/inventory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/base/unit_text.hpp"

namespace collsim::check {
namespace {

std::vector<SuspectPart> find_odd_nics(const Fleet& fleet) {
  using Nics = std::map<std::string, std::optional<Rate>>;
  // A log lists the NICs of the host that prints first, which is certain only if there is one.
  std::map<HostId, Nics> of_host;
  for (std::size_t run = 0; run < fleet.runs.size(); ++run) {
    const logs::TestRun& log = fleet.logs[run];
    if (fleet.hosts_of(run).size() != 1 || log.env.contains("NCCL_IB_HCA") || !log.log.network) continue;
    Nics& nics = of_host[fleet.hosts_of(run).front()];
    for (const LoggedNic& nic : log.log.nics) nics[nic.name] = nic.speed;
  }
  std::map<Nics, std::size_t> counts;
  for (const auto& host : of_host) ++counts[host.second];
  const auto usual = std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; });
  if (usual == counts.end() || 2 * usual->second <= of_host.size()) return {};

  std::vector<SuspectPart> odd;
  for (const auto& [host, nics] : of_host) {
    const std::string& host_name = fleet.roster.names()[host];
    for (const auto& [nic, speed] : usual->first) {
      const auto own = nics.find(nic);
      // Where as many are there under other names, none is missing.
      const bool is_missing = own == nics.end() && nics.size() < usual->first.size();
      if (!is_missing && (own == nics.end() || !own->second || own->second >= speed)) continue;
      odd.push_back({.kind = PartKind::nic,
                     .name = fmt::format("{}/{}", host_name, nic),
                     .evidence = is_missing
                                     ? fmt::format("NCCL does not find it, though it does on {} of {} hosts",
                                                   usual->second, of_host.size())
                                     : fmt::format("NCCL finds it at {}, and at {} on {} of {} hosts",
                                                   to_bit_string(own->second.value_or(Rate())),
                                                   to_bit_string(speed.value_or(Rate())), usual->second,
                                                   of_host.size()),
                     .hosts = {host_name}});
    }
  }
  return odd;
}

}  // namespace

std::vector<SuspectPart> find_listed_faults(const Fleet& fleet) {
  std::vector<SuspectPart> faults = find_odd_nics(fleet);
  const Roster& roster = fleet.roster;
  if (roster.fabric() == nullptr) return faults;
  std::map<int, HostId> hosts;  // by node
  for (HostId host = 0; host < roster.size(); ++host) {
    if (const std::optional<int> node = roster.node_of(host)) hosts.emplace(*node, host);
  }
  std::set<std::string> leaves;
  for (HostId host = 0; host < roster.size(); ++host) {
    for (int rail = 0; rail < fleet.rails_of_node; ++rail) {
      if (const std::optional<SwitchId> leaf = roster.leaf_of(host, rail))
        leaves.insert(roster.fabric()->switches().name(*leaf));
    }
  }
  for (const FabricDefect& defect : roster.fabric()->defects()) {
    SuspectPart fault{.kind = PartKind::link, .evidence = "the fabric's dump shows " + defect.sentence};
    if (defect.port && hosts.contains(defect.port->node)) {
      fault.kind = PartKind::nic;
      fault.hosts = {roster.names()[hosts.at(defect.port->node)]};
      fault.name = fmt::format("{}/{}", fault.hosts.front(), defect.hca);
    } else if (!defect.port && std::ssize(leaves) > fleet.rails_of_node &&
               std::ranges::any_of(defect.switches,
                                   [&](const std::string& end) { return leaves.contains(end); })) {
      fault.name = fmt::format("between {}", fmt::join(defect.switches, " and "));
    }
    if (!fault.name.empty() && std::ranges::count(faults, fault.name, &SuspectPart::name) == 0)
      faults.push_back(std::move(fault));
  }
  return faults;
}

}  // namespace collsim::check
