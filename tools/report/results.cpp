#include "tools/report/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/hardware/wording.hpp"
#include "model/nccl/traffic.hpp"
#include "model/scenario/faults.hpp"
#include "sim/study/gain.hpp"
#include "tools/report/json.hpp"
#include "tools/report/plugin_report.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

Json seeds_to_json(const Call& call, const SeedSpread& seeds, int ranks) {
  const auto draw = [&](const SeedSpread::Draw& one) {
    return Json{{"seed", one.seed}, {"time_us", one.time.us()}, {"busbw_GBps", busbw(call, one.time, ranks)}};
  };
  return {{"count", seeds.count},
          {"best", draw(seeds.best)},
          {"median", draw(seeds.median)},
          {"worst", draw(seeds.worst)}};
}

}  // namespace

Json culprit_to_json(const Culprit& culprit) {
  return {{"fault", culprit.fault},
          {"name", culprit.name},
          {"mended_time_us", us_or_null(culprit.mended)},
          {"healthy_time_us", culprit.healthy.us()}};
}

Json stats_to_json(const Stats& stats) {
  return {{"calls", stats.calls}, {"transfers", stats.transfers}, {"events", stats.events}};
}

Json results_to_json(const std::vector<CallResult>& results, int ranks) {
  Json list = Json::array();
  for (const CallResult& result : results) {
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
    if (result.seeds) entry["seeds"] = seeds_to_json(result.call, *result.seeds, ranks);
    if (result.culprit) entry["culprit"] = culprit_to_json(*result.culprit);
    if (is_what_if(result.choice.algorithm)) entry["what_if"] = true;
    if (result.call.collective == Collective::alltoallv)
      entry["hot_rank"] = result.call.traffic->hottest().rank;
    list.push_back(std::move(entry));
  }
  return list;
}

std::string describe_system(const System& system) {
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
      "# {}: {}{} {}", printable(fmt::format("{}", fmt::join(types, " and "))),
      nodes < cluster.nodes() ? fmt::format("{} of ", nodes) : "", count_of(cluster.nodes(), "node"),
      ranks == nodes * per_node ? "x " + count_of(per_node, "GPU") : "with " + count_of(ranks, "GPU"));
  if (!system.job().gpus.empty()) text += fmt::format(" [{}]", fmt::join(system.job().gpus, ", "));
  if (system.layout().nodes() > 1) text += fmt::format(", {}", name_of(system.plan().network_kind()));
  text += "; NCCL " + to_string(system.plan().settings().release.version);
  if (!scenario.workload && !scenario.startup) {
    text += fmt::format("; {} a thread, {}", count_of(system.job().gpus_per_thread, "GPU"),
                        count_of(system.job().iterations, "iteration"));
  }
  text += '\n';
  text += describe_plugins(system.plan());
  if (!scenario.split.empty()) {
    text +=
        fmt::format("# split into {} groups that run at once; sizes and bandwidths are those of one, of {}\n",
                    scenario.split.size(), count_of(system.layout().ranks(), "rank"));
  }
  if (cluster.fabric) {
    text += fmt::format("# fabric: {}{}\n", cluster.fabric->summary(),
                        cluster.fabric->seeds() > 1 ? "; times are of the median seed" : "");
    text += fmt::format("# switch ports: {}\n", cluster.fabric->ports_summary());
  }
  if (scenario.faults) {
    for (const Fault& fault : scenario.faults->list)
      text += fmt::format("# fault: {}\n", printable(fault.name));
  }
  return text;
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

std::string describe_move(const CallResult& before, const CallResult& after) {
  const Bottleneck& to = bottleneck_of(after);
  return describe_move(name(bottleneck_of(before).kind), name(to.kind), to.name);
}

}  // namespace collsim::report
