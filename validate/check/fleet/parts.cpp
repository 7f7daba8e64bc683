#include "validate/check/fleet/parts.hpp"

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace collsim::check {
namespace {

using enum Part::Type;

constexpr std::size_t least_group = 3;  // hosts

class PartFinder {
 public:
  explicit PartFinder(const Fleet& fleet) : fleet_(fleet), roster_(fleet.roster) {}

  std::vector<Part> find() && {
    for (std::size_t run = 0; run < fleet_.runs.size(); ++run) {
      if (fleet_.hosts_of(run).empty()) continue;
      ++with_hosts_;
      add_hosts(run);
      if (roster_.fabric() != nullptr && fleet_.hosts_of(run).size() > 1) add_switches(run);
    }
    for (const Test& test : fleet_.tests) {
      if (roster_.fabric() == nullptr) add_divide(test);
      add_chance(test);
    }

    std::map<Part::Type, int> counts;
    for (const Part& part : parts_) ++counts[part.type];
    // One fault of each type is expected, but far fewer of a whole switch, or of no part at all.
    for (Part& part : parts_) {
      const bool is_rare = part.type == leaf || part.type == job || part.type == chance;
      part.prior = -std::log(counts[part.type]) - (is_rare ? 2 : 0);
    }
    std::erase_if(parts_, [&](const Part& part) {
      return part.type != chance && part.runs.size() == with_hosts_ && roster_.size() > 1;
    });
    return std::move(parts_);
  }

 private:
  void add(Part::Type type, const std::string& name, std::size_t run, const auto& hosts, int rail = 0) {
    const auto [entry, is_new] = known_.try_emplace({type, name}, parts_.size());
    if (is_new) parts_.push_back({type, name, hosts(), rail});
    std::vector<std::size_t>& runs = parts_[entry->second].runs;
    if (runs.empty() || runs.back() != run) runs.push_back(run);
  }

  void add_hosts(std::size_t run) {
    const std::vector<HostId>& hosts = fleet_.hosts_of(run);
    const Exposure& exposure = fleet_.observations[run].exposure;
    for (const HostId host : hosts) {
      const std::string& name = roster_.names()[host];
      const auto itself = [&] { return std::vector{host}; };
      if (exposure.gpus != 1 || fleet_.ran_alone(run)) add(inside_host, name, run, itself);
      if (fleet_.ran_alone(run)) continue;
      add(host_network, name, run, itself);
      if (fleet_.nics.size() < 2) continue;
      for (const auto& [port, rails] : fleet_.nics) {
        if (exposure.nic.empty() ? !std::ranges::includes(exposure.rails, rails) : exposure.nic != port)
          continue;
        add(nic, fmt::format("{}/{}", name, port), run, itself, rails.front());
        add(
            rail, port + " of every host", run, [] { return std::vector<HostId>(); }, rails.front());
      }
    }
    if (hosts.size() > 1) add(job, roster_.list(hosts), run, [&] { return hosts; });
  }

  void add_switches(std::size_t run) {
    for (const int port : fleet_.observations[run].exposure.rails) {
      std::set<SwitchId> leaves;
      for (const HostId host : fleet_.hosts_of(run)) {
        if (const std::optional<SwitchId> found = roster_.leaf_of(host, port)) leaves.insert(*found);
      }
      for (const SwitchId id : leaves) {
        const auto on_it = [&] {
          std::vector<HostId> hosts;
          for (HostId host = 0; host < roster_.size(); ++host) {
            if (roster_.leaf_of(host, port) == id) hosts.push_back(host);
          }
          return hosts;
        };
        const std::string name = roster_.fabric()->switches().name(id);
        add(leaf, name, run, on_it, port);
        if (leaves.size() > 1) add(uplinks, name, run, on_it, port);
      }
      if (leaves.size() > 1) add(spines, "the spines", run, [] { return std::vector<HostId>(); });
    }
  }

  /// Good pairs join hosts into groups. If several large ones remain, a fault may lie between them.
  void add_divide(const Test& test) {
    if (fleet_.hosts_of(test.runs.front()).size() != 2 || test.summary.lagging + test.summary.failed == 0)
      return;
    boost::disjoint_sets_with_storage<> joined(roster_.size());
    for (const std::size_t run : test.runs) {
      const std::vector<HostId>& pair = fleet_.hosts_of(run);
      if (pair.size() == 2 && !fleet_.observations[run].is_bad()) joined.union_set(pair[0], pair[1]);
    }
    std::map<std::size_t, std::vector<HostId>> groups;
    for (HostId host = 0; host < roster_.size(); ++host) groups[joined.find_set(host)].push_back(host);
    std::erase_if(groups, [](const auto& group) { return group.second.size() < least_group; });

    std::vector<std::string> lists;
    lists.reserve(groups.size());
    for (const auto& group : groups) lists.push_back(roster_.list(group.second));
    const std::string name = fmt::format("between {}", fmt::join(lists, " and "));
    for (const std::size_t run : test.runs) {
      std::set<std::size_t> ends;
      for (const HostId host : fleet_.hosts_of(run)) {
        if (groups.contains(joined.find_set(host))) ends.insert(joined.find_set(host));
      }
      if (ends.size() == 2) add(divide, name, run, [] { return std::vector<HostId>(); });
    }
  }

  /// Only where each part has run several times can chance be told from faults.
  void add_chance(const Test& test) {
    constexpr std::size_t least_repeats = 4;
    std::set<std::pair<HostId, std::string>> used;
    std::size_t uses = 0;
    for (const std::size_t run : test.runs) {
      for (const HostId host : fleet_.hosts_of(run))
        used.emplace(host, fleet_.observations[run].exposure.nic);
      uses += fleet_.hosts_of(run).size();
    }
    if (uses < least_repeats * used.size()) return;
    for (const std::size_t run : test.runs)
      add(chance, std::to_string(fleet_.observations[run].test), run, [] { return std::vector<HostId>(); });
  }

  const Fleet& fleet_;
  const Roster& roster_;
  std::size_t with_hosts_ = 0;
  std::vector<Part> parts_;
  std::map<std::pair<Part::Type, std::string>, std::size_t> known_;
};

}  // namespace

std::vector<Part> list_parts(const Fleet& fleet) { return PartFinder(fleet).find(); }

}  // namespace collsim::check
