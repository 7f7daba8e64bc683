#include "tools/report/explain_report.hpp"

#include <fmt/core.h>

#include "sim/study/gain.hpp"
#include "sim/study/grid.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

Json rival_to_json(const Rival& rival) {
  Json json{{"algorithm", name(rival.candidate.algorithm)},
            {"protocol", name(rival.candidate.protocol)},
            {"channels", rival.channels},
            {"nccl_estimate_us", rival.candidate.estimate.us()},
            {"time_us", us_or_null(rival.time)}};
  if (!rival.why_not.empty()) json["cannot_run"] = rival.why_not;
  return json;
}

Json contest_to_json(const Contest& contest, int ranks, bool contested) {
  Json json = result_to_json(contest.pick, ranks);
  json["pick_loses"] = contested ? Json(contest.loss()) : Json();
  if (const Rival* winner = contest.winner()) json["fastest"] = rival_to_json(*winner);
  return json;
}

Json time_to_json(const Timing& timing) {
  Json list = Json::array();
  for (std::size_t index = 0; index < time_use_names.size(); ++index) {
    const auto use = static_cast<TimeUse>(index);
    Json parts = Json::object();
    for (std::size_t limit = 0; limit < limit_names.size(); ++limit) {
      if (use_of(static_cast<Limit>(limit)) == use && timing.path[limit] > Time())
        parts[std::string(limit_names[limit]) + "_us"] = timing.path[limit].us();
    }
    list.push_back(
        {{"name", time_use_names[index]}, {"time_us", time_in(timing, use).us()}, {"parts", parts}});
  }
  return list;
}

Json link_to_json(const LinkLoad& link) {
  return {{"name", link.name},
          {"kind", name(link.kind)},
          {"bytes", link.bytes.count()},
          {"rate_GBps", link.rate.gigabytes()},
          {"capacity_GBps", link.capacity.gigabytes()},
          {"utilisation", link.utilisation}};
}

Json wire_to_json(const WireRate& wire) {
  return {{"kind", name(wire.kind)},
          {"per", wire.per},
          {"links", wire.links},
          {"rate_GBps", wire.rate.gigabytes()},
          {"capacity_GBps", wire.capacity.gigabytes()}};
}

Json change_to_json(const Remedy& change, int ranks) {
  Json json{{"name", change.description}, {"kind", Remedy::kind_names[static_cast<std::size_t>(change.kind)]},
            {"gain", change.gain},        {"set", list_of(change.set, set_argument)},
            {"flags", flags_of(change)},  {"shell", exports_of(change)},
            {"caveats", change.caveats}};
  json.update(result_to_json(change.result, ranks));
  if (!change.harm.empty()) json["harm"] = change.harm;
  return json;
}

/// The rows of every list, each under the name of its section.
Json sections_to_records(const Json& document) {
  Json records = Json::array();
  for (const char* section : {"call", "peak", "wire", "time", "candidates", "sizes", "links", "changes"}) {
    const Json& part = document[section];
    if (part.is_null()) continue;
    for (const Json& row : part.is_array() ? part : Json::array({part})) {
      records.push_back({{"section", section}});
      records.back().update(row);
    }
  }
  return records;
}

}  // namespace

std::string flags_of(const Remedy& change) {
  std::string flags;
  for (const Edit& edit : change.set)
    flags += (flags.empty() ? "--set " : " --set ") + shell_word(set_argument(edit));
  return flags;
}

std::string exports_of(const Remedy& change) {
  std::string exported;
  std::string unset;
  for (const Edit& edit : change.set) {
    const std::string& key = edit.key;
    const std::string value = set_argument(edit).substr(key.size() + 1);
    if (key == "job.gpus")  // a list in brackets, of nvidia-smi's numbers
      exported += " CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=" + value.substr(1, value.size() - 2);
    const std::optional<std::string_view> variable = variable_of(key);
    if (!variable) continue;
    if (value.empty()) {
      unset += fmt::format(" {}", *variable);
    } else {
      exported += fmt::format(" {}={}", *variable, shell_word(value));
    }
  }
  return (unset.empty() ? "" : "unset" + unset + (exported.empty() ? "" : "; ")) +
         (exported.empty() ? "" : "export" + exported);
}

GainRange gain_range(const Explanation& explanation, const Remedy& change) {
  const int ranks = explanation.experiment.system().layout().ranks();
  return range_of_gain(change.gain, compared(explanation.call.pick, ranks), compared(change.result, ranks));
}

Time time_in(const Timing& timing, TimeUse use) {
  Time total;
  for (std::size_t limit = 0; limit < limit_names.size(); ++limit) {
    if (use_of(static_cast<Limit>(limit)) == use) total += timing.path[limit];
  }
  return total;
}

Report report_of(const Explanation& explanation) {
  const System& system = explanation.experiment.system();
  const int ranks = system.layout().ranks();
  const std::optional<Knee>& knee = explanation.knee;
  const auto of_change = [&](const Remedy& change) {
    Json json = change_to_json(change, ranks);
    json.update(gain_range_to_json("gain", gain_range(explanation, change)));
    return json;
  };
  const auto of_size = [&](const Contest& contest) {
    const bool explained = contest.pick.call.size == explanation.call.pick.call.size;
    return contest_to_json(contest, ranks, explanation.rivals_at_all_sizes || explained);
  };

  RangeNotes notes;
  for (const Contest& contest : explanation.sizes) notes.add(contest.pick.range.value());
  for (const Remedy& change : explanation.changes) notes.add(change.result.range.value());
  for (const Remedy& change : explanation.held_back) notes.add(change.result.range.value());

  const Json document{{"ranks", ranks},
                      {"call", contest_to_json(explanation.call, ranks, true)},
                      {"time_with_faster_bottleneck_us", explanation.relieved.us()},
                      {"peak", knee ? Json{{"busbw_GBps", knee->peak.gigabytes()},
                                           {"size_bytes", knee->peak_size.count()},
                                           {"size_at_90_percent_bytes", knee->size.count()},
                                           {"largest_tried_bytes", knee->largest.count()}}
                                    : Json()},
                      {"wire", list_of(explanation.wire, wire_to_json)},
                      {"time", time_to_json(explanation.call.pick.timing.value())},
                      {"candidates", list_of(explanation.call.rivals, rival_to_json)},
                      {"sizes", list_of(explanation.sizes, of_size)},
                      {"links", list_of(explanation.record.links, link_to_json)},
                      {"links_note", or_null(explanation.record.links_note)},
                      {"changes", list_of(explanation.changes, of_change)},
                      {"held_back", list_of(explanation.held_back, of_change)},
                      {"not_tried", explanation.not_tried},
                      {"range_notes", notes.to_json()},
                      {"routes", routes_to_json(explanation.routes)}};
  return {explanation_to_text(system, explanation), document, sections_to_records(document)};
}

}  // namespace collsim::report
