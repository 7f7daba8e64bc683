#include <fmt/core.h>

#include "model/base/unit_text.hpp"
#include "model/nccl/plugin.hpp"
#include "model/scenario/faults.hpp"
#include "sim/study/gain.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/run_rows.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

Json search_to_json(const SearchResult& search) {
  return {{"channels", search.channels},
          {"bw_intra", search.bw_intra.gigabytes()},
          {"bw_inter", search.bw_inter.gigabytes()},
          {"type_intra", name(search.type_intra)},
          {"type_inter", name(search.type_inter)},
          {"cross_nic", search.cross_nic}};
}

/// What sends; as much again receives.
Json sockets_to_json(const SocketPlan& sockets, const ConnectionCounts& counts) {
  const auto totals = [&](int connections) {
    return Json{{"connections", connections},
                {"threads", connections * sockets.threads},
                {"sockets", connections * sockets.sockets}};
  };
  return {{"threads", sockets.threads},
          {"sockets_per_thread", sockets.sockets_per_thread},
          {"per_connection", totals(1)},
          {"per_gpu", totals(counts.per_gpu)},
          {"per_nic", totals(counts.per_nic)}};
}

Json plan_to_json(const Plan& plan, const Call& call) {
  const Settings& settings = plan.settings();
  Json json{{"channels", plan.channels()},
            {"nvls_channels", plan.nvls_channels()},
            {"p2p_channels", plan.layout().p2p_channels},
            {"plugin",
             settings.plugin ? Json{{"name", settings.plugin->name}, {"env", settings.defaults}} : Json()},
            {"search",
             {{"ring", search_to_json(plan.ring_search())},
              {"tree", search_to_json(plan.tree_search())},
              {"nvls", plan.nvls_search() ? search_to_json(*plan.nvls_search()) : Json()}}}};
  if (plan.collnet_chain_search())
    json["search"]["collnet_chain"] = search_to_json(*plan.collnet_chain_search());
  if (plan.collnet_direct_search())
    json["search"]["collnet_direct"] = search_to_json(*plan.collnet_direct_search());
  if (plan.sockets()) json["sockets"] = sockets_to_json(*plan.sockets(), count_connections(plan, call));
  return json;
}

Stats total_stats(const std::vector<CallResult>& results) {
  Stats stats;
  for (const CallResult& result : results) {
    if (result.timing) stats += result.timing->stats;
  }
  return stats;
}

/// The result that faults slow most, if they slow any.
const CallResult* most_slowed(const std::vector<CallResult>& results) {
  const auto worst = std::ranges::max_element(results, {}, slowdown);
  return worst->culprit ? &*worst : nullptr;
}

std::string describe_culprit(const System& system, const std::vector<CallResult>& results) {
  if (!system.scenario().faults || !results.front().timing) return "";
  const CallResult* worst = most_slowed(results);
  if (worst == nullptr)
    return "#\n# culprit: none. Without the faults, no call would be more than 2% faster.\n";
  const Culprit& culprit = worst->culprit.value();
  std::string text =
      fmt::format("#\n# culprit: {}\n#   {} of {} takes {:.2f} us", printable(culprit.name),
                  name(worst->call.collective), to_string(worst->call.size), worst->timing->time.us());
  text += culprit.mended ? fmt::format(", and would take {:.2f} us without this fault.", culprit.mended->us())
                         : ". Mending only this fault gains nothing, because another slows the call as much.";
  if (system.scenario().faults->list.size() > 1)
    text += fmt::format(" With no fault at all it would take {:.2f} us.", culprit.healthy.us());
  return text + "\n";
}

/// Who chose, and NCCL's estimate, of which it has none for sends and receives.
Json with_reasons(Json list, const Plan& plan, const std::vector<CallResult>& results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Choice& choice = results[i].choice;
    list[i]["chosen_by"] = name(choice.chooser);
    Json& estimate = list[i]["nccl_estimate_us"];
    if (const auto kernel = plan.symmetric_kernel(results[i].call)) estimate = kernel->estimate.us();
    for (const Candidate& candidate : plan.by_estimate(results[i].call)) {
      if (candidate.algorithm == choice.algorithm && candidate.protocol == choice.protocol)
        estimate = candidate.estimate.us();
    }
  }
  return list;
}

}  // namespace

Report report_of(const Experiment& experiment, const Prediction& prediction) {
  const System& system = experiment.system();
  if (prediction.startup) return report_startup(system, *prediction.startup);
  if (prediction.step) return report_step(system, *prediction.step);
  const std::vector<CallResult>& results = prediction.results;
  const int ranks = system.layout().ranks();
  RunTable table(system);
  std::string text;
  for (const CallResult& result : results) text += table.lines_of(result);
  const Json list = results_to_json(results, ranks);
  const CallResult* slowed = most_slowed(results);
  RangeNotes notes;
  notes.add(results);
  if (!notes.sentences().empty()) text += "#\n" + notes.to_comment();
  return {text + describe_culprit(system, results),
          {{"ranks", ranks},
           {"communicators", std::max<std::size_t>(system.scenario().split.size(), 1)},
           {"results", with_reasons(list, system.plan(), results)},
           {"culprit", slowed != nullptr ? culprit_to_json(slowed->culprit.value()) : Json()},
           {"range_notes", notes.to_json()},
           {"plan", plan_to_json(system.plan(), results.front().call)},
           {"stats", stats_to_json(total_stats(results))}},
          list};
}

}  // namespace collsim::report
