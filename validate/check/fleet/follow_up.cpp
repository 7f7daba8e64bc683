#include "validate/check/fleet/follow_up.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace collsim::check {
namespace {

using enum Part::Type;

class FollowUp {
 public:
  FollowUp(const Fleet& fleet, const std::vector<Blame>& blames)
      : fleet_(fleet), roster_(fleet.roster), bad_runs_(roster_.size()), is_blamed_(roster_.size()) {
    for (std::size_t run = 0; run < fleet.runs.size(); ++run) {
      const Observation& observation = fleet.observations[run];
      for (const HostId host : fleet.hosts_of(run)) {
        if (observation.is_bad() && fleet.hosts_of(run).size() <= 2) ++bad_runs_[host];
      }
    }
    for (const Blame& blame : blames) {
      for (const Part& part : blame.parts) {
        if (part.hosts.size() == 1) is_blamed_[part.hosts.front()] = true;
        if (part.type == uplinks) blamed_leaves_.insert(roster_.leaf_of(part.hosts.front(), part.rail));
      }
    }
  }

  /// A whole test is slow, so the question is whether that is in the nodes, the NICs or their sum.
  void split(const Test& test) {
    const std::vector<HostId>& hosts = fleet_.hosts_of(test.summary.typical.value());
    if (hosts.empty()) return;
    const auto has_run_alone = [&](const Test& other) {
      return fleet_.hosts_of(other.runs.front()).size() == 1;
    };
    if (fleet_.gpus_of_node > 1 && std::ranges::none_of(fleet_.tests, has_run_alone))
      add({hosts[0]}, ring_test(fleet_.gpus_of_node), "tells whether a node is slow by itself");
    if (hosts.size() > 1 && fleet_.nics.empty())
      add({hosts[0], hosts[1]}, rail_test(fleet_.gpus_of_node),
          "tells whether each NIC is slow alone, or only all together");
  }

  void pursue(const Blame& blame) {
    // The smallest job that shows the fault is the quickest to repeat.
    const std::size_t run = std::ranges::min(blame.runs, {}, [&](std::size_t one) {
      return std::tuple(!fleet_.observations[one].is_bad(), fleet_.hosts_of(one).size(),
                        fleet_.runs[one].ranks);
    });
    const std::vector<HostId>& job_hosts = fleet_.hosts_of(run);
    const bool has_rivals = blame.parts.size() > 1;
    for (const Part& part : blame.parts) {
      if (part.hosts.size() == 1 && job_hosts.size() > 1) {
        pair_off(part, run, has_rivals);
      } else if (part.type == uplinks && has_rivals) {
        cross_elsewhere(part, run);
      } else if (!has_rivals || &part == &blame.parts.front()) {
        add(job_hosts, order_of(fleet_, run),
            fmt::format("repeats a bad run of {}", fleet_.tests[fleet_.observations[run].test].summary.name));
      }
    }
  }

  std::vector<NextTest> tests() && { return std::move(tests_); }

 private:
  void add(const std::vector<HostId>& hosts, const TestOrder& order, std::string reason) {
    if (hosts.empty() || !planned_.emplace(hosts, order).second) return;
    NextTest& test = tests_.emplace_back(NextTest{{}, order, std::move(reason)});
    for (const HostId host : hosts) test.hosts.push_back(roster_.names()[host]);
  }

  /// The best host to pair one with: near it, and with the fewest bad runs.
  std::optional<HostId> partner_of(HostId host, int rail) {
    const auto doubt = [&](HostId other) {
      const bool is_far =
          roster_.fabric() != nullptr && roster_.leaf_of(other, rail) != roster_.leaf_of(host, rail);
      return std::tuple(is_blamed_[other] != 0, bad_runs_[other], is_far, partners_.contains(other));
    };
    std::optional<HostId> best;
    for (HostId other = 0; other < roster_.size(); ++other) {
      if (other != host && (!best || doubt(other) < doubt(*best))) best = other;
    }
    if (best) partners_.insert(*best);
    return best;
  }

  void pair_off(const Part& part, std::size_t run, bool has_rivals) {
    const HostId host = part.hosts.front();
    const std::optional<HostId> partner = partner_of(host, part.rail);
    if (!partner) return;
    const bool is_pair = fleet_.hosts_of(run).size() == 2;
    if (has_rivals || part.type == nic || !fleet_.nics.empty()) {
      add({host, *partner}, is_pair ? order_of(fleet_, run) : ring_test(fleet_.gpus_of_node),
          fmt::format("tries {} with a good partner", part.name));
    }
    if (part.type != nic && fleet_.nics.empty() && fleet_.gpus_of_node > 1) {
      add({host, *partner}, rail_test(fleet_.gpus_of_node), fmt::format("tries each NIC of {}", part.name));
      add({host}, ring_test(fleet_.gpus_of_node), fmt::format("tries {} by itself", part.name));
    }
  }

  /// The same ring, between the leaf's hosts and those of one that is not blamed.
  void cross_elsewhere(const Part& part, std::size_t run) {
    std::vector<HostId> others;
    for (HostId host = 0; host < roster_.size(); ++host) {
      const std::optional<SwitchId> found = roster_.leaf_of(host, part.rail);
      if (!found || blamed_leaves_.contains(found)) continue;
      if (others.empty() || found == roster_.leaf_of(others.front(), part.rail)) others.push_back(host);
    }
    std::vector<HostId> ring;
    for (std::size_t i = 0; i < std::min({part.hosts.size(), others.size(), fleet_.hosts_of(run).size() / 2});
         ++i)
      ring.insert(ring.end(), {part.hosts[i], others[i]});
    const std::size_t before = tests_.size();
    add(ring, order_of(fleet_, run), fmt::format("tries the uplinks of {} against a good leaf", part.name));
    if (tests_.size() > before) tests_.back().needs_order = true;
  }

  const Fleet& fleet_;
  const Roster& roster_;
  std::vector<int> bad_runs_;  // by host, alone or in a pair
  std::vector<char> is_blamed_;
  std::set<std::optional<SwitchId>> blamed_leaves_;
  std::set<HostId> partners_;
  std::set<std::pair<std::vector<HostId>, TestOrder>> planned_;
  std::vector<NextTest> tests_;
};

}  // namespace

std::vector<NextTest> plan_follow_up(const Fleet& fleet, const std::vector<Blame>& blames,
                                     const std::vector<std::size_t>& slow_tests) {
  FollowUp plan(fleet, blames);
  if (!slow_tests.empty()) {
    plan.split(fleet.tests[std::ranges::max(slow_tests, {}, [&](std::size_t test) {
      return fleet.hosts_of(fleet.tests[test].runs.front()).size();
    })]);
  }
  for (const Blame& blame : blames) {
    if (blame.parts.front().type != chance) plan.pursue(blame);
  }
  return std::move(plan).tests();
}

}  // namespace collsim::check
