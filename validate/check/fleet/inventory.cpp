#include "validate/check/fleet/inventory.hpp"

#include <fmt/core.h>

#include <map>

#include "model/base/unit_text.hpp"

namespace collsim::check {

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

}  // namespace collsim::check
