#include "validate/check/fleet/suspect_parts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "model/hardware/wording.hpp"
#include "validate/check/fleet/inventory.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

using enum Part::Type;

PartKind kind_of(const Part& part) {
  switch (part.type) {
    case inside_host:
    case host_network: return PartKind::host;
    case nic: return PartKind::nic;
    case leaf:
    case spines: return PartKind::network_switch;
    case uplinks:
    case divide: return PartKind::link;
    case job: return part.hosts.size() == 2 ? PartKind::link : PartKind::cluster;
    default: return PartKind::cluster;
  }
}

std::string name_of(const Part& part) {
  switch (part.type) {
    case uplinks: return "uplinks of " + part.name;
    case job: return (part.hosts.size() == 2 ? "between " : "the job on ") + part.name;
    case chance: return "scattered runs";
    default: return part.name;
  }
}

/// "alltoall on 2 x 4 GPUs: of 16 runs, 8 failed and 4 took 6.5 times as long as like runs".
std::string describe_outcomes(const Fleet& fleet, const Part& part, const Blame& blame) {
  std::map<std::size_t, std::vector<std::size_t>> by_test;
  for (const std::size_t run : blame.runs) by_test[fleet.observations[run].test].push_back(run);
  const auto clearest = std::ranges::max_element(by_test, {}, [&](const auto& entry) {
    double weight = 0;
    for (const std::size_t run : entry.second) weight += fleet.observations[run].weight;
    return weight;
  });
  int failed = 0;
  std::vector<double> lags;
  for (const std::size_t run : clearest->second) {
    if (fleet.runs[run].verdict == Verdict::failed) {
      ++failed;
    } else {
      lags.push_back(fleet.observations[run].lag.value_or(std::log(fleet.runs[run].slowdown)));
    }
  }
  const auto all = static_cast<int>(std::ranges::count(
      part.runs, clearest->first, [&](std::size_t run) { return fleet.observations[run].test; }));
  const auto so_many = [&](std::size_t count) { return all == 1 ? "" : fmt::format("{} ", count); };
  std::vector<std::string> outcomes;
  if (failed > 0) outcomes.push_back(so_many(failed) + "failed");
  if (!lags.empty()) {
    outcomes.push_back(fmt::format(
        "{}took {:.2f} times as long as {}", so_many(lags.size()), std::exp(logs::median_of(lags)),
        fleet.observations[clearest->second.back()].lag || failed > 0 ? "the rest" : "predicted"));
  }
  const auto is_small = [&](std::size_t run) { return fleet.observations[run].at_small_sizes; };
  if (2 * std::ranges::count_if(clearest->second, is_small) > std::ssize(lags))
    outcomes.back() += " at small sizes";
  const std::string& test = fleet.tests[clearest->first].summary.name;
  const std::string whose = part.type == chance ? "all" : "its";
  return fmt::format(
      "{} {}{}",
      all == 1 ? fmt::format("its one run of {}", test)
               : fmt::format("of {} {} runs of {},", whose, all, test),
      fmt::join(outcomes, " and "),
      by_test.size() > 1
          ? fmt::format("; it also shows in {}", count_of(static_cast<int>(by_test.size()) - 1, "other test"))
          : "");
}

std::string describe_extent(const Fleet& fleet, const Part& part, const Blame& blame) {
  const auto is_alone = [&](std::size_t run) { return fleet.ran_alone(run); };
  switch (part.type) {
    case inside_host:
      return std::ranges::any_of(blame.runs, is_alone) ? ". The fault is inside the node" : "";
    case nic: return ". It may be the NIC, its cable or its GPU's PCIe link";
    case leaf:
    case uplinks: return ". The switch serves " + fleet.roster.list(part.hosts);
    case divide: return ". Pairs within a group are good, so each group may have a switch of its own";
    case job: return ". Each of these hosts is good with others";
    case chance:
      return ". No host or link has all of them in common, so look at the fabric and at other jobs";
    default: return "";
  }
}

SuspectPart whole_cluster(const Fleet& fleet, std::vector<std::size_t> tests) {
  const auto typical = [&](std::size_t test) -> const CheckedRun& {
    return fleet.runs[fleet.tests[test].summary.typical.value()];
  };
  std::ranges::stable_sort(tests, {}, [&](std::size_t test) { return typical(test).slowdown; });
  SuspectPart suspect{.kind = PartKind::cluster};
  std::set<HostId> hosts;
  for (const std::size_t test : tests) {
    for (const std::size_t run : fleet.tests[test].runs) {
      if (fleet.runs[run].verdict != Verdict::slow || fleet.observations[run].is_bad()) continue;
      suspect.runs.push_back(run);
      hosts.insert(fleet.hosts_of(run).begin(), fleet.hosts_of(run).end());
    }
  }
  for (const HostId host : hosts) suspect.hosts.push_back(fleet.roster.names()[host]);
  const bool is_most = 2 * std::ssize(hosts) > fleet.roster.size();
  if (hosts.size() == 1) suspect.kind = PartKind::host;
  suspect.name = hosts.empty() || (is_most && hosts.size() > 2)
                     ? "the whole cluster"
                     : fleet.roster.list({hosts.begin(), hosts.end()});
  const CheckedRun& worst = typical(tests.back());
  const CheckedPoint largest =
      std::ranges::max(worst.points, {}, [](const CheckedPoint& point) { return point.call.size; });
  suspect.shortfall = worst.slowdown;
  suspect.evidence =
      fmt::format("{}{} gets {:.1f} GB/s where its hardware should give {:.1f}",
                  fleet.tests[tests.back()].runs.size() > 1 ? "even a good run of " : "",
                  fleet.tests[tests.back()].summary.name, worst.busbw(largest, largest.measured),
                  worst.busbw(largest, largest.predicted));
  if (tests.size() > 1) {
    suspect.evidence += fmt::format("; {} of {} tests are slow, by {:.1f} to {:.1f} times", tests.size(),
                                    fleet.tests.size(), typical(tests.front()).slowdown, worst.slowdown);
  }
  return suspect;
}

}  // namespace

std::vector<std::size_t> find_slow_tests(const Fleet& fleet, const std::vector<Blame>& blames) {
  std::vector<bool> is_blamed(fleet.runs.size());
  for (const Blame& blame : blames) {
    if (blame.parts.front().type == chance) continue;
    for (const std::size_t run : blame.parts.front().runs) is_blamed[run] = true;
  }
  std::vector<std::size_t> slow;
  for (std::size_t i = 0; i < fleet.tests.size(); ++i) {
    const Test& test = fleet.tests[i];
    const auto is_open = [&](std::size_t run) {
      return fleet.runs[run].verdict == Verdict::slow && !is_blamed[run] && !fleet.observations[run].is_bad();
    };
    if (test.summary.typical && fleet.runs[*test.summary.typical].verdict == Verdict::slow &&
        std::ranges::any_of(test.runs, is_open))
      slow.push_back(i);
  }
  return slow;
}

std::vector<SuspectPart> describe_suspects(const Fleet& fleet, const std::vector<Blame>& blames) {
  std::vector<SuspectPart> suspects;
  if (const std::vector<std::size_t> slow = find_slow_tests(fleet, blames); !slow.empty())
    suspects.push_back(whole_cluster(fleet, slow));
  std::map<std::string, std::size_t> places;
  std::set<std::string> with_odd_nic;
  for (SuspectPart& odd : find_listed_faults(fleet)) {
    with_odd_nic.insert(odd.hosts.begin(), odd.hosts.end());
    places.emplace(odd.name, suspects.size());
    suspects.push_back(std::move(odd));
  }

  for (const Blame& blame : blames) {
    const auto has_odd_nic = [&](const Part& part) {
      return (part.type == nic || part.type == host_network || part.type == inside_host) &&
             with_odd_nic.contains(fleet.roster.names()[part.hosts.front()]);
    };
    const bool is_inside =
        std::ranges::any_of(blame.runs, [&](std::size_t run) { return fleet.ran_alone(run); });
    if (!is_inside && std::ranges::any_of(blame.parts, has_odd_nic)) continue;

    std::set<std::string> names;
    for (const Part& part : blame.parts) names.insert(name_of(part));
    for (const Part& part : blame.parts) {
      const auto [place, is_new] = places.try_emplace(name_of(part), suspects.size());
      if (!is_new) {
        std::vector<std::size_t>& runs = suspects[place->second].runs;
        runs.insert(runs.end(), blame.runs.begin(), blame.runs.end());
        continue;
      }
      SuspectPart& suspect = suspects.emplace_back(
          SuspectPart{.kind = kind_of(part),
                      .name = name_of(part),
                      .evidence = describe_outcomes(fleet, part, blame) + describe_extent(fleet, part, blame),
                      .runs = blame.runs});
      for (const HostId host : part.hosts) suspect.hosts.push_back(fleet.roster.names()[host]);
      std::ranges::remove_copy(names, std::back_inserter(suspect.rivals), suspect.name);
    }
  }
  // There is more to be done about a part that has a name.
  std::stable_partition(suspects.begin(), suspects.end(),
                        [](const SuspectPart& one) { return one.name != name_of({chance}); });
  return suspects;
}

}  // namespace collsim::check
