#include "validate/logs/rank_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "model/scenario/scenario.hpp"
#include "validate/logs/table_row.hpp"

namespace collsim::logs {
namespace {

/// Finds the nodes and GPUs of a run, and tells the job what that took.
class PlacementFinder {
 public:
  PlacementFinder(const TestRun& run, UnclearRanks unclear, TestJob& job)
      : run_(run), row_(fastest_row(run)), unclear_(unclear), job_(job) {}

  /// Empty if the list of ranks is missing, or is only a part. A node has `most` GPUs at most.
  std::optional<Placement> listed(int most) {
    const auto ranks = static_cast<int>(run_.hosts.size());
    if (ranks == 0 || !allows(ranks)) return std::nullopt;
    std::map<std::string_view, int> on_host;
    for (const std::string& host : run_.hosts) ++on_host[host];
    const auto hosts = static_cast<int>(on_host.size());
    int each = 0;
    for (const auto& [host, count] : on_host) each = std::gcd(each, count);
    if (each * hosts != ranks) {
      const std::string found = fmt::format("{} ranks spread unevenly over {} hosts", ranks, hosts);
      if (unclear_ == UnclearRanks::refuse)
        throw InputError(run_.where, fmt::format("found {}, expected as many on each", found));
      return guess({ranks / each, each}, "the log has " + found, "--nodes, --gpus-per-node");
    }
    // Containers on different nodes often have one name.
    if (unclear_ == UnclearRanks::guess && each > most && each % most == 0) {
      return guess({ranks / most, most},
                   fmt::format("a host has {} ranks, and this machine {} GPUs", each, most), "--topology");
    }
    return Placement{hosts, each};
  }

  /// NCCL's own count, the scenario's placement, or else one of such nodes that the rows allow.
  Placement inferred(Placement given) {
    constexpr int most_nodes = 16'384;
    const std::string unlisted = "the ranks are not all listed";
    const auto from = [&](Placement placement, std::string_view source) {
      return assume(placement, unlisted, fmt::format(", from {}", source), "--nodes, --gpus-per-node");
    };
    if (const DebugLog& log = run_.log; log.ranks && log.gpus_per_node > 0 && allows(*log.ranks)) {
      const int each = std::min(*log.gpus_per_node, given.gpus_per_node);
      if (*log.ranks % each == 0) return from({*log.ranks / each, each}, "NCCL's lines");
    }
    if (allows(given.ranks())) return from(given, "the scenario");
    std::vector<Placement> allowed;
    for (int gpus = 1; gpus < given.gpus_per_node; ++gpus) allowed.push_back({1, gpus});
    for (int nodes = 1; nodes <= most_nodes; ++nodes) allowed.push_back({nodes, given.gpus_per_node});
    std::erase_if(allowed, [&](Placement placement) { return !allows(placement.ranks()); });
    if (allowed.size() == 1)
      return from(allowed.front(), has_blocks(job_.collective) ? "size / count" : "busbw / algbw");
    if (unclear_ == UnclearRanks::guess) {
      if (const auto placement = likeliest(allowed, given.gpus_per_node))
        return guess(*placement, unlisted, "--nodes, --gpus-per-node");
    }
    throw InputError(
        run_.where,
        fmt::format("{}, and the rows are not those of {} on the scenario's {} ranks; give --nodes "
                    "and --gpus-per-node",
                    unlisted, name(job_.collective), given.ranks()));
  }

 private:
  bool allows(int ranks) const {
    return has_blocks(job_.collective) ? blocks_of(row_) == ranks
                                       : has_bus_factor(row_, bus_factor(job_.collective, ranks));
  }

  /// Of several, one whose nodes are a power of two. Of none, the fullest nodes that the rows allow.
  std::optional<Placement> likeliest(const std::vector<Placement>& allowed, int most) const {
    constexpr int most_nodes = 1024;
    for (const Placement placement : allowed) {
      if (std::has_single_bit(static_cast<unsigned>(placement.nodes))) return placement;
    }
    if (!allowed.empty()) return allowed[allowed.size() / 2];
    for (int gpus = most - 1; gpus > 0; --gpus) {
      for (int nodes = 2; nodes <= most_nodes; ++nodes) {
        if (allows(nodes * gpus)) return Placement{nodes, gpus};
      }
    }
    return std::nullopt;
  }

  Placement assume(Placement placement, std::string_view why, std::string_view source, std::string flag) {
    job_.assumptions.push_back(
        {fmt::format("{}; taken as {} x {} GPUs{}", why, placement.nodes, placement.gpus_per_node, source),
         std::move(flag)});
    return placement;
  }

  Placement guess(Placement placement, std::string_view why, std::string flag) {
    job_.ranks_guessed = true;
    return assume(placement, why, "", std::move(flag));
  }

  const TestRun& run_;
  const TestRow& row_;
  UnclearRanks unclear_;
  TestJob& job_;
};

}  // namespace

Placement find_placement(const TestRun& run, const Value& scenario, const Cluster& cluster,
                         UnclearRanks unclear, TestJob& job) {
  PlacementFinder finder(run, unclear, job);
  if (const auto listed = finder.listed(cluster.gpus_per_node())) return *listed;
  const Value* written = scenario.find("job");
  const Job stated = read_job(written != nullptr ? *written : Value(), cluster);
  return finder.inferred({Scenario{cluster, stated}.nodes(), stated.gpus_per_node});
}

}  // namespace collsim::logs
