#include "validate/check/trace/hangs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "model/hardware/wording.hpp"
#include "model/scenario/trace/communicators.hpp"

namespace collsim::check {
namespace {

/// "rank 3", "ranks 0, 1, 2, 4 and 9 more".
std::string name_ranks(const std::vector<int>& ranks) {
  constexpr std::size_t most = 4;
  return fmt::format("rank{} {}{}", ranks.size() > 1 ? "s" : "",
                     fmt::join(std::span(ranks).first(std::min(most, ranks.size())), ", "),
                     ranks.size() > most ? fmt::format(" and {} more", ranks.size() - most) : "");
}

std::string name_call(const RecordedCall& call, int ranks) {
  const std::string kind(call.collective                      ? name(*call.collective)
                         : call.work == Operation::Work::send ? "send"
                                                              : "receive");
  const std::optional<Bytes> size = size_of(call, ranks);
  return size ? fmt::format("{} of {}", kind, describe_size(*size)) : kind;
}

std::string describe_waiting(const UnmetCall& unmet) {
  return fmt::format("{} made the {} on group {}{}", name_ranks(unmet.waiting),
                     name_call(unmet.call, unmet.group_size), quote(unmet.group),
                     unmet.is_unfinished ? ", which has not ended" : "");
}

std::string describe_unmet(const UnmetCall& unmet, const std::string& absent) {
  const std::string deed =
      unmet.instead ? "made another in its place, the " + name_call(*unmet.instead, unmet.group_size)
      : unmet.absent_lack_files ? "left no dump"
      : unmet.call.collective   ? "never made it"
                                : "never made its other end";
  return fmt::format("{}, and {} {}", describe_waiting(unmet), absent, deed);
}

CheckedRun run_of_unmet(const Recording& recording, const UnmetCall& unmet, std::string summary) {
  return {.where = {recording.ranks.front().file},
          .collective = unmet.call.collective.value_or(Collective::sendrecv),
          .ranks = unmet.group_size,
          .verdict = unmet.is_unfinished && !unmet.absent_lack_files ? Verdict::failed : Verdict::unknown,
          .summary = std::move(summary)};
}

Cause cause_of_hang(const UnmetCall& unmet, bool is_circle) {
  if (unmet.instead || is_circle) {
    return {
        .cause = "the ranks disagree on their calls",
        .detail = is_circle ? "each waits for another, on different groups or messages" : "in kind or size",
        .next_step =
            "look for a branch or a shape that differs between ranks; TORCH_DISTRIBUTED_DEBUG=DETAIL checks "
            "each call",
        .fits = true};
  }
  return {.cause = "its host stopped before that call",
          .detail = "it crashed, is stuck, or took another branch",
          .next_step = "read the end of that process's output, and take its stack with `py-spy dump`",
          .fits = true};
}

}  // namespace

void find_hangs(const Recording& recording, Findings& findings) {
  if (recording.unmet.empty()) return;
  std::vector<UnmetCall> calls = recording.unmet;
  std::erase_if(calls, [](const UnmetCall& unmet) { return unmet.absent.empty(); });
  if (calls.empty()) {
    const UnmetCall& stuck = recording.unmet.front();
    findings.runs.push_back(run_of_unmet(recording, stuck, describe_waiting(stuck)));
    findings.untested.push_back(fmt::format(
        "whether the job hangs: {}; if it does, look at the network, the GPUs and any rank with no file",
        describe_waiting(stuck)));
    return;
  }
  std::set<int> waiting;
  for (const UnmetCall& unmet : calls) waiting.insert(unmet.waiting.begin(), unmet.waiting.end());
  const auto is_free = [&](int rank) { return !waiting.contains(rank); };
  const bool is_circle = std::ranges::none_of(
      calls, [&](const UnmetCall& unmet) { return std::ranges::any_of(unmet.absent, is_free); });
  // Where ranks wait for each other, the fewer are likelier to be wrong.
  std::ranges::stable_sort(calls, {}, [](const UnmetCall& unmet) { return unmet.absent.size(); });
  std::set<int> blamed;
  for (const UnmetCall& unmet : calls) {
    if (is_circle && unmet.absent.size() > calls.front().absent.size()) break;
    std::vector<int> ranks;
    for (const int rank : unmet.absent) {
      if ((is_circle || is_free(rank)) && blamed.insert(rank).second) ranks.push_back(rank);
    }
    if (ranks.empty()) continue;
    const std::string_view caveat = unmet.is_unfinished ? "" : ", unless its file is cut short";
    for (const int rank : ranks) {
      findings.suspects.push_back({.kind = PartKind::rank,
                                   .name = std::to_string(rank),
                                   .evidence = describe_unmet(unmet, "it") + std::string(caveat),
                                   .runs = {findings.runs.size()},
                                   .causes = {cause_of_hang(unmet, is_circle)}});
    }
    findings.runs.push_back(run_of_unmet(recording, unmet, describe_unmet(unmet, name_ranks(ranks))));
  }
}

}  // namespace collsim::check
