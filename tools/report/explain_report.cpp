#include "tools/report/explain_report.hpp"

#include "sim/study/gain.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"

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

}  // namespace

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
    Json json = change_to_json(change, gain_range(explanation, change));
    json.update(result_to_json(change.result, ranks));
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
  return {explanation_to_text(system, explanation), document,
          sections_to_records(document,
                              {"call", "peak", "wire", "time", "candidates", "sizes", "links", "changes"})};
}

}  // namespace collsim::report
