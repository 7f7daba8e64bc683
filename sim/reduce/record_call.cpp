#include "sim/reduce/record_call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/base/unit_text.hpp"
#include "sim/reduce/run.hpp"

namespace collsim::inline reduce {
namespace {

std::set<int> machines_of(const std::vector<LinkLoad>& links) {
  std::set<int> machines;
  for (const LinkLoad& link : links) {
    if (link.machine) machines.insert(*link.machine);
  }
  return machines;
}

std::optional<std::string> describe_coverage(const System& system, const std::vector<LinkLoad>& links) {
  const Cluster& cluster = system.cluster();
  const std::set<int> listed = machines_of(links);
  const std::int64_t used = ceil_div(system.scenario().nodes(), cluster.nodes_per_machine);
  if (listed.empty() || cluster.loopback || std::ssize(listed) >= used) return std::nullopt;
  const std::string_view noun = cluster.nodes_per_machine > 1 ? "domain" : "node";
  if (listed.size() == 1)
    return fmt::format("The links of {}{} stand for all {} {}s.", noun, *listed.begin(), used, noun);
  return fmt::format("The links of {} {}s stand for all {}.", listed.size(), noun, used);
}

std::vector<std::string> describe_shrinking(const System& system, const Call& call,
                                            const Timeline& timeline) {
  std::vector<std::string> notes;
  if (timeline.size != call.size) {
    notes.push_back(fmt::format("This is a call of {} in place of {}, with fewer slices of the same size.",
                                to_string(timeline.size), to_string(call.size)));
  }
  if (timeline.ranks < system.layout().ranks()) {
    notes.push_back(
        fmt::format("This is a job of {} ranks in place of {}.", timeline.ranks, system.layout().ranks()));
  }
  if (!notes.empty()) notes.emplace_back("sim run --exact simulates the whole call.");
  if (system.split() != nullptr)
    notes.emplace_back("Of groups that share no node, only the slowest may be shown.");
  return notes;
}

}  // namespace

CallRecord record_call(const System& system, const CallResult& result, const RecordLimits& limits,
                       SimulationOptions options) {
  options.record = &limits;
  const Timing timing = predict(as_timed(system, result), result.call, result.choice, options);
  CallRecord record = *timing.record;
  std::erase_if(record.links, [](const LinkLoad& link) { return link.bytes == Bytes(); });
  for (LinkLoad& link : record.links) {
    // The time is a mean over ranks, and those at this link may take longer.
    const Time span = std::max(timing.time, link.busy);
    link.rate = link.bytes / span;
    link.utilisation = ratio(link.busy, span);
  }
  std::ranges::stable_sort(record.links, std::greater(), &LinkLoad::busy);
  record.links_note = describe_coverage(system, record.links);

  std::vector<std::string>& notes = record.timeline.notes;
  if (limits.slices > 0) {
    const std::vector<std::string> first = describe_shrinking(system, result.call, record.timeline);
    notes.insert(notes.begin(), first.begin(), first.end());
  }
  return record;
}

CallRecord extend_record(const CallRecord& shorter, const CallRecord& longer, double reach) {
  std::map<std::string_view, const LinkLoad*> before;
  const std::set<int> machines = machines_of(shorter.links);
  // The last machine of a shorter cluster ends a chain, which it does not in a longer one.
  const bool grew = !machines.empty() && *machines.rbegin() < *machines_of(longer.links).rbegin();
  for (const LinkLoad& link : shorter.links) {
    if (!grew || link.machine != *machines.rbegin()) before[link.name] = &link;
  }
  CallRecord record{.timeline = longer.timeline};
  for (LinkLoad link : longer.links) {
    const auto found = before.find(link.name);
    if (found == before.end()) continue;
    link.bytes = std::max(Bytes(), link.bytes + (link.bytes - found->second->bytes).scaled(reach));
    link.busy = std::max(Time(), link.busy + (link.busy - found->second->busy).scaled(reach));
    record.links.push_back(std::move(link));
  }
  return record;
}

}  // namespace collsim::inline reduce
