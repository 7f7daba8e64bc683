#include "validate/check/fleet/untested.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/base/hostlist.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::check {
namespace {

/// What the runs that ended have exercised on one host.
struct Exercised {
  bool all_gpus_alone = false;  // Across nodes, the network hides most faults of NVLink.
  std::set<int> filled_rails;
  std::set<int> used_rails;
};

class GapFinder {
 public:
  GapFinder(const Fleet& fleet, Findings& findings)
      : fleet_(fleet), roster_(fleet.roster), findings_(findings), hosts_(roster_.size()) {
    for (HostId host = 0; host < roster_.size(); ++host) {
      for (int rail = 0; rail < rails_; ++rail) {
        if (const std::optional<SwitchId> leaf = roster_.leaf_of(host, rail)) ++ports_on_leaf_[*leaf];
      }
    }
    for (std::size_t run = 0; run < fleet.runs.size(); ++run) {
      if (fleet.runs[run].verdict == Verdict::failed) continue;
      const Exposure& exposure = fleet.observations[run].exposure;
      for (const HostId host : fleet.hosts_of(run)) {
        Exercised& done = hosts_[host];
        done.all_gpus_alone =
            done.all_gpus_alone || (exposure.rails.empty() && exposure.gpus == exposure.gpus_of_node);
        done.used_rails.insert(exposure.rails.begin(), exposure.rails.end());
        if (exposure.fills_nics) done.filled_rails.insert(exposure.rails.begin(), exposure.rails.end());
      }
      if (exposure.fills_nics && roster_.fabric() != nullptr) note_uplinks(run);
    }
  }

  void add_absent_hosts(const Value& scenario) {
    const Value* topology = scenario.find("topology");
    const Value* stated = topology != nullptr && topology->is_map() ? topology->find("nodes") : nullptr;
    if (roster_.fabric() != nullptr && !roster_.is_placed_by_order()) {
      std::vector<std::string> absent = roster_.fabric()->hosts();
      for (HostId host = 0; host < roster_.size(); ++host) {
        if (const std::optional<int> node = roster_.node_of(host)) absent[*node].clear();
      }
      std::erase(absent, "");
      if (!absent.empty()) findings_.untested.push_back(to_hostlist(absent) + ": no log names them");
    } else if (const int absent =
                   stated != nullptr ? parse_count(stated->as_text()).value_or(0) - roster_.size() : 0;
               absent > 0 && roster_.size() > 0) {
      findings_.untested.push_back(
          fmt::format("{} of the scenario: no log names them", count_of(absent, "node")));
    }
  }

  void add_nodes() {
    const std::vector<HostId> hosts = those([](const Exercised& done) { return !done.all_gpus_alone; });
    if (gpus_ < 2 || hosts.empty()) return;
    findings_.untested.push_back(fmt::format(
        "the links between the GPUs of {}: no run had one node alone with all its GPUs", describe(hosts)));
    suggest({hosts[0]}, ring_test(gpus_), "tests the links between a node's GPUs");
  }

  void add_nics() {
    const std::vector<HostId> hosts =
        those([&](const Exercised& done) { return std::ssize(done.filled_rails) < rails_; });
    if (hosts.empty()) return;
    const Exercised& first = hosts_[hosts[0]];
    findings_.untested.push_back(
        fmt::format("the NICs of {}: {}", describe(hosts),
                    first.used_rails.empty() ? "no run across the network came to its end"
                    : std::ssize(first.used_rails) < rails_
                        ? fmt::format("the runs used {} of {}", first.used_rails.size(), rails_)
                        : "a small call, or a tree on two nodes, leaves them slack, so a dead one can pass"));
    if (roster_.size() > 1)
      suggest({hosts[0], hosts[0] == 0 ? 1 : 0}, rail_test(gpus_), "fills each NIC of a pair");
  }

  void add_switches() {
    if (roster_.size() <= 2) return;
    if (roster_.fabric() == nullptr) {
      findings_.untested.emplace_back(
          "the links between switches: it is not known which hosts share one; give --fabric");
      return;
    }
    const auto left = ports_on_leaf_.size() - loaded_leaves_.size();
    if (left > 0 && has_several_leaves()) {
      findings_.untested.push_back(
          fmt::format("the uplinks of {} of {} leaves: no run sent from half of their hosts at once; `sim "
                      "accept` writes such runs",
                      left, ports_on_leaf_.size()));
    }
  }

 private:
  /// Otherwise each rail of these hosts has one leaf, and their traffic needs no uplink.
  bool has_several_leaves() const {
    for (HostId host = 1; host < roster_.size(); ++host) {
      if (roster_.leaf_of(host, 0) != roster_.leaf_of(0, 0)) return true;
    }
    return false;
  }

  /// A ring leaves a leaf wherever its next host is on another.
  void note_uplinks(std::size_t run) {
    const std::vector<HostId>& ring = fleet_.hosts_of(run);
    const bool all_to_all = fleet_.runs[run].collective == Collective::alltoall;
    std::map<SwitchId, int> flows;
    for (const int rail : fleet_.observations[run].exposure.rails) {
      for (std::size_t i = 0; i < ring.size(); ++i) {
        const std::optional<SwitchId> leaf = roster_.leaf_of(ring[i], rail);
        const HostId next = ring[(i + (all_to_all ? ring.size() / 2 : 1)) % ring.size()];
        if (leaf && leaf != roster_.leaf_of(next, rail) && 2 * ++flows[*leaf] >= ports_on_leaf_[*leaf])
          loaded_leaves_.insert(*leaf);
      }
    }
  }

  std::vector<HostId> those(const auto& lack) const {
    std::vector<HostId> hosts;
    for (HostId host = 0; host < roster_.size(); ++host) {
      if (lack(hosts_[host])) hosts.push_back(host);
    }
    return hosts;
  }

  std::string describe(const std::vector<HostId>& hosts) const {
    return hosts.size() > 2 && std::ssize(hosts) == roster_.size() ? "every host" : roster_.list(hosts);
  }

  void suggest(const std::vector<HostId>& hosts, const TestOrder& order, std::string reason) {
    if (std::ranges::count(findings_.next_tests, order, &NextTest::order) > 0) return;
    NextTest& test = findings_.next_tests.emplace_back(NextTest{{}, order, std::move(reason)});
    for (const HostId host : hosts) test.hosts.push_back(roster_.names()[host]);
  }

  const Fleet& fleet_;
  const Roster& roster_;
  Findings& findings_;
  std::vector<Exercised> hosts_;
  std::map<SwitchId, int> ports_on_leaf_;
  std::set<SwitchId> loaded_leaves_;
  int gpus_ = fleet_.gpus_of_node;
  int rails_ = fleet_.rails_of_node;
};

}  // namespace

void add_untested(const Fleet& fleet, const Value& scenario, Findings& findings) {
  GapFinder gaps(fleet, findings);
  gaps.add_absent_hosts(scenario);
  gaps.add_nics();
  gaps.add_nodes();
  gaps.add_switches();
}

}  // namespace collsim::check
