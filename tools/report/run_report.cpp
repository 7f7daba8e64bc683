#include "tools/report/run_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "model/units/text.hpp"
#include "tools/report/table.hpp"

namespace collsim {
namespace {

double algbw(const CallResult& result) {
  return result.call.size == Bytes() ? 0 : (result.call.size / result.timing->time).gigabytes();
}

double busbw(const CallResult& result, int ranks) {
  return algbw(result) * bus_factor(result.call.collective, ranks);
}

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
  Json json{{"channels", plan.channels()},
            {"nvls_channels", plan.nvls_channels()},
            {"p2p_channels", plan.layout().p2p_channels},
            {"search",
             {{"ring", search_to_json(plan.ring_search())},
              {"tree", search_to_json(plan.tree_search())},
              {"nvls", plan.nvls_search() ? search_to_json(*plan.nvls_search()) : Json()}}}};
  if (plan.sockets()) json["sockets"] = sockets_to_json(*plan.sockets(), count_connections(plan, call));
  return json;
}

Json stats_to_json(const std::vector<CallResult>& results) {
  Stats stats;
  for (const CallResult& result : results) {
    if (result.timing) stats += result.timing->stats;
  }
  return {{"calls", stats.calls}, {"transfers", stats.transfers}, {"events", stats.events}};
}

Table tabulate(std::span<const CallResult> results, int ranks) {
  Table table{{{"size", "B", true}, {"count", "elements", true}, {"type"}}};
  const bool timed = results.front().timing.has_value();
  if (timed)
    table.columns.insert(table.columns.end(),
                         {{"time", "us", true}, {"algbw", "GB/s", true}, {"busbw", "GB/s", true}});
  table.columns.insert(table.columns.end(), {{"algorithm"}, {"protocol"}, {"channels", "", true}});
  if (timed) table.columns.push_back({"bottleneck"});

  for (const CallResult& result : results) {
    const Call& call = result.call;
    std::vector<std::string> row{std::to_string(call.size.count()),
                                 std::to_string(call.block(ranks) / element_size(call.type)),
                                 std::string(name(call.type))};
    if (timed) {
      row.insert(row.end(),
                 {fmt::format("{:.2f}", result.timing->time.us()), fmt::format("{:.2f}", algbw(result)),
                  fmt::format("{:.2f}", busbw(result, ranks))});
    }
    row.insert(row.end(),
               {std::string(name(result.choice.algorithm)), std::string(name(result.choice.protocol)),
                std::to_string(result.choice.channels)});
    if (timed) {
      const Bottleneck bottleneck = find_bottleneck(*result.timing, result.choice);
      row.push_back(fmt::format("{} ({})", name(bottleneck.kind), bottleneck.name));
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

std::string count_of(int count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string describe_sockets(const Plan& plan, const Call& call) {
  if (!plan.sockets()) return "";
  const SocketPlan& sockets = *plan.sockets();
  if (sockets.threads == 0) return "# no socket threads: each GPU's proxy thread copies all its data\n";
  const ConnectionCounts counts = count_connections(plan, call);
  const auto totals = [&](int connections) {
    return count_of(connections * sockets.threads, "thread") + " and " +
           count_of(connections * sockets.sockets, "data socket");
  };
  return fmt::format("# each way: {} a connection; up to {} a GPU, {} a NIC\n", totals(1),
                     totals(counts.per_gpu), totals(counts.per_nic));
}

}  // namespace

Json results_to_json(const std::vector<CallResult>& results, int ranks) {
  Json list = Json::array();
  for (const CallResult& result : results) {
    Json entry{{"collective", name(result.call.collective)}, {"size_bytes", result.call.size.count()}};
    if (result.timing) {
      entry.update({{"time_us", result.timing->time.us()},
                    {"algbw_GBps", algbw(result)},
                    {"busbw_GBps", busbw(result, ranks)}});
    }
    entry.update({{"algorithm", name(result.choice.algorithm)},
                  {"protocol", name(result.choice.protocol)},
                  {"channels", result.choice.channels}});
    if (result.timing) {
      const Bottleneck bottleneck = find_bottleneck(*result.timing, result.choice);
      entry["bottleneck"] = {{"kind", name(bottleneck.kind)}, {"name", bottleneck.name}};
    }
    list.push_back(std::move(entry));
  }
  return list;
}

std::string describe_system(const System& system) {
  const Cluster& cluster = system.cluster();
  std::string text = fmt::format("# {}: {} x {}", printable(cluster.name), count_of(cluster.nodes(), "node"),
                                 count_of(system.job().gpus_per_node, "GPU"));
  if (system.layout().nodes() > 1) {
    text += fmt::format(", {}", network_kind_names[static_cast<std::size_t>(system.plan().network_kind())]);
  }
  return text + fmt::format("; NCCL {}; {} a thread, {}\n",
                            to_string(system.plan().settings().release.version),
                            count_of(system.job().gpus_per_thread, "GPU"),
                            count_of(system.job().iterations, "iteration"));
}

Report report_run(const System& system, const std::vector<CallResult>& results) {
  const int ranks = system.layout().ranks();
  std::string text = describe_system(system) + describe_sockets(system.plan(), results.front().call);
  for (auto first = results.begin(); first != results.end();) {
    const auto last = std::find_if(first, results.end(), [&](const CallResult& other) {
      return other.call.collective != first->call.collective;
    });
    text += fmt::format("#\n# {}, {}\n", name(first->call.collective),
                        first->timing ? "predicted" : "NCCL's choices");
    text += tabulate({first, last}, ranks).to_text();
    first = last;
  }
  const Json list = results_to_json(results, ranks);
  return {text,
          {{"ranks", ranks},
           {"results", list},
           {"plan", plan_to_json(system.plan(), results.front().call)},
           {"stats", stats_to_json(results)}},
          list};
}

}  // namespace collsim
