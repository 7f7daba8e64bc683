#include "tools/report/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/hardware/wording.hpp"
#include "model/nccl/expert_routing.hpp"
#include "model/nccl/plugin.hpp"
#include "model/nccl/traffic.hpp"
#include "model/scenario/faults.hpp"
#include "sim/reduce/draws.hpp"
#include "sim/study/gain.hpp"
#include "tools/report/json.hpp"
#include "tools/report/moe_text.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

std::string describe_plugin(const Settings& settings) {
  std::string values;
  for (const auto& [variable, value] : settings.defaults) values += fmt::format(" {}={}", variable, value);
  return fmt::format("plugin: {}{}{}", settings.plugin->name, values.empty() ? "" : ", which sets", values);
}

std::string describe_tuner(const Plan& plan) {
  const std::string& tuner = plan.tuner_name();
  switch (plan.tuner()) {
    case Chooser::table: return "tuner: the table " + tuner + " chooses the algorithm and protocol";
    case Chooser::vendor_tuner:
      return "tuner: " + tuner + " chooses the algorithm and protocol where it has a rule";
    case Chooser::closed_tuner:
      return "tuner: " + tuner + " has a closed one, which is assumed to make the fastest choice";
    default: return "";
  }
}

}  // namespace

Json seeds_to_json(const SeedSpread& seeds, const Call* call, int ranks) {
  const auto draw = [&](const SeedSpread::Draw& one) {
    Json json{{"seed", one.seed}, {"time_us", one.time.us()}};
    if (call != nullptr) json["busbw_GBps"] = busbw(*call, one.time, ranks);
    return json;
  };
  return {{"count", seeds.count},
          {"best", draw(seeds.best)},
          {"median", draw(seeds.median)},
          {"worst", draw(seeds.worst)}};
}

Json culprit_to_json(const Culprit& culprit) {
  return {{"fault", culprit.fault},
          {"name", culprit.name},
          {"mended_time_us", us_or_null(culprit.mended)},
          {"healthy_time_us", culprit.healthy.us()}};
}

Json stats_to_json(const Stats& stats) {
  return {{"calls", stats.calls}, {"transfers", stats.transfers}, {"events", stats.events}};
}

Json result_to_json(const CallResult& result, int ranks) {
  Json entry{{"collective", name(result.call.collective)}, {"size_bytes", result.call.size.count()}};
  if (result.timing) {
    entry.update({{"time_us", result.timing->time.us()},
                  {"algbw_GBps", algbw(result.call, result.timing->time)},
                  {"busbw_GBps", busbw(result.call, result.timing->time, ranks)}});
  }
  entry.update({{"algorithm", name(result.choice.algorithm)},
                {"protocol", name(result.choice.protocol)},
                {"channels", result.choice.channels}});
  if (result.timing && result.timing->bottleneck) {
    const Bottleneck& bottleneck = bottleneck_of(result);
    entry["bottleneck"] = {{"kind", name(bottleneck.kind)}, {"name", bottleneck.name}};
  }
  if (result.seeds) entry["seeds"] = seeds_to_json(*result.seeds, &result.call, ranks);
  if (result.culprit) entry["culprit"] = culprit_to_json(*result.culprit);
  if (is_what_if(result.choice.algorithm)) entry["what_if"] = true;
  if (result.call.collective == Collective::alltoallv)
    entry["hot_rank"] = result.call.traffic->hottest().rank;
  if (const ExpertRouting* routing = result.choice.routing.get()) {
    if (routing->layer().skew > 1) entry["hot_rank"] = routing->hottest_rank();
    entry["moe"] = moe_to_json(result);
  }
  if (result.range) entry.update(range_to_json(*result.range));
  if (result.timing) entry["reduction"] = result.timing->reduction;
  return entry;
}

Json results_to_json(const std::vector<CallResult>& results, int ranks) {
  return list_of(results, [&](const CallResult& result) { return result_to_json(result, ranks); });
}

std::vector<std::string> about_system(const System& system) {
  const Cluster& cluster = system.cluster();
  const Scenario& scenario = system.scenario();
  const int nodes = scenario.nodes();
  const int ranks = scenario.ranks();
  const int per_node = system.job().gpus_per_node;
  std::vector<std::string_view> types;
  for (const Allocation& allocation : allocate(cluster, system.job())) {
    const std::string& type = cluster.type(cluster.type_of(allocation.machine)).name;
    if (std::ranges::count(types, type) == 0) types.emplace_back(type);
  }
  std::string text = fmt::format(
      "{}: {}{} {}", fmt::join(types, " and "), nodes < cluster.nodes() ? fmt::format("{} of ", nodes) : "",
      count_of(cluster.nodes(), "node"),
      ranks == nodes * per_node ? "x " + count_of(per_node, "GPU") : "with " + count_of(ranks, "GPU"));
  if (!system.job().gpus.empty()) text += fmt::format(" [{}]", fmt::join(system.job().gpus, ", "));
  if (system.layout().nodes() > 1) text += fmt::format(", {}", name_of(system.plan().network_kind()));
  text += "; NCCL " + to_string(system.plan().settings().release.version);
  if (!scenario.startup && !std::ranges::all_of(scenario.calls, is_moe, &Call::collective)) {
    text += fmt::format("; {} per thread, {}", count_of(system.job().gpus_per_thread, "GPU"),
                        count_of(system.job().iterations, "iteration"));
  }
  std::vector lines{text};
  if (system.plan().settings().plugin) lines.push_back(describe_plugin(system.plan().settings()));
  if (const std::string tuner = describe_tuner(system.plan()); !tuner.empty()) lines.push_back(tuner);
  if (!scenario.split.empty()) {
    lines.push_back(
        fmt::format("split: {} communicators run at once; sizes and bandwidths are for one, which has {}",
                    scenario.split.size(), count_of(system.layout().ranks(), "rank")));
  }
  if (cluster.fabric) {
    lines.push_back("fabric: " + cluster.fabric->summary() +
                    (count_draws(system) > 1 ? "; the times are those of the median seed" : ""));
    lines.push_back("switch ports: " + cluster.fabric->ports_summary());
  }
  if (scenario.faults) {
    for (const Fault& fault : scenario.faults->list) lines.push_back("fault: " + fault.name);
  }
  std::ranges::transform(lines, lines.begin(), printable);
  return lines;
}

std::string describe_system(const System& system) {
  return fmt::format("# {}\n", fmt::join(about_system(system), "\n# "));
}

double algbw(const Call& call, Time time) {
  return call.size == Bytes() ? 0 : (call.size / time).gigabytes();
}

double busbw(const Call& call, Time time, int ranks) { return algbw(call, time) * bus_factor(call, ranks); }

std::string describe_choice(std::string_view algorithm, std::string_view protocol, int channels) {
  return fmt::format("{}/{}/{}", algorithm, protocol, channels);
}

std::string describe_move(std::string_view from, std::string_view to, std::string_view part) {
  return fmt::format("{}{} ({})", from == to ? "" : fmt::format("{} -> ", from), to, part);
}

std::string describe_choice(const Choice& choice) {
  return describe_choice(name(choice.algorithm), name(choice.protocol), choice.channels);
}

std::string describe_bottleneck(const CallResult& result) {
  const Bottleneck& bottleneck = bottleneck_of(result);
  return fmt::format("{} ({})", name(bottleneck.kind), bottleneck.name);
}

}  // namespace collsim::report
