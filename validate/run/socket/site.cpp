#include "validate/run/socket/site.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/experiment/edit.hpp"
#include "validate/run/host.hpp"

namespace collsim::run::net {
namespace {

/// Stands for a link of unknown speed.
constexpr Rate ample_speed = Rate::from_gigabits(400);

int root_number(Group& group, std::int64_t own, std::int64_t least, std::int64_t most) {
  return static_cast<int>(
      peer_number(group.from_root(std::to_string(std::clamp(own, least, most))), least, most));
}

void describe_network(Group& group, std::optional<Rate> speed, Site& site) {
  if (!speed) speed = group.interfaces().front().speed();
  if (!speed)
    site.note = "the interface states no speed, so the prediction has no link limit; give --link-speed";
  const auto megabits = static_cast<std::int64_t>(speed.value_or(ample_speed).gigabits() * 1000);
  Edits keys{{"loopback", false}};
  keys.emplace_back("network.speed", fmt::format("{}Mb/s", root_number(group, megabits, 1, 10'000'000)));
  keys.emplace_back("network.mtu", root_number(group, group.path_mtu().count(), 576, 65536));
  const auto round_trip = static_cast<std::int64_t>(group.measure_round_trip().us());
  keys.emplace_back("network.rtt", fmt::format("{}us", root_number(group, round_trip, 1, 1'000'000)));
  const int nics = root_number(group, std::ssize(group.interfaces()), 1, 64);
  if (nics > 1) keys.emplace_back("network.nics_per_node", nics);
  site.topology.merge(map_of(keys));
}

}  // namespace

Site survey(Group& group, int cores, std::optional<Rate> speed) {
  Site site{loopback_topology(group.ranks(), root_number(group, cores, 1, 4096))};
  const std::vector<std::string> machines = group.all_gather(machine_id());
  const auto own = machines.begin() + group.rank();
  site.local_ranks = static_cast<int>(std::ranges::count(machines, *own));
  site.local_rank = static_cast<int>(std::count(machines.begin(), own, *own));

  // Ranks with one address talk over loopback, whichever interface has that address.
  const std::vector<std::string> hosts = group.all_gather(group.interfaces().front().address.host());
  const auto distinct = std::ssize(std::set(hosts.begin(), hosts.end()));
  if (distinct == 1) return site;
  describe_network(group, speed, site);
  if (distinct < group.ranks()) {
    site.modelled = false;
    site.note = "not predicted: some ranks share a machine and others do not";
  }
  return site;
}

}  // namespace collsim::run::net
