#include "model/hardware/import/nvlink_health.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace collsim::inline hardware {
namespace {

struct NvLinkCensus {
  explicit NvLinkCensus(const Blueprint& blueprint) : gpus(blueprint.gpus()) {
    for (const NvLinks& links : blueprint.nvlinks) {
      links_of[links.rank] += links.count;
      if (links.peer) {
        links_of[*links.peer] += links.count;
        widest_pair = std::max(widest_pair, links.count);
        ++pairs;
      } else {
        has_switch = true;
      }
    }
    for (const auto& [rank, count] : links_of) most = std::max(most, count);
  }

  std::vector<Gpu> gpus;
  std::map<int, int> links_of;  // by rank, of the GPUs that have any
  int most = 0;
  int pairs = 0;
  int widest_pair = 0;
  bool has_switch = false;
};

/// The pairs of a V100's cube mesh have one link or two. Bridges, and later boards, give each pair the same.
constexpr int widest_pair_of_a_cube = 2;
constexpr int gpus_of_a_cube = 8;

}  // namespace

int nvlinks_when_healthy(const Blueprint& blueprint) {
  const NvLinkCensus census(blueprint);
  const bool is_board_of_four =
      census.gpus.size() == 4 && census.pairs >= 3 && census.widest_pair > widest_pair_of_a_cube;
  return is_board_of_four ? 3 * census.widest_pair : census.most;
}

bool has_bridges_at_most(const Blueprint& blueprint) {
  const NvLinkCensus census(blueprint);
  return census.pairs == 0 || census.pairs < std::ssize(census.links_of);
}

void warn_of_lost_nvlinks(const Blueprint& blueprint, const Location& where, Warnings& warnings) {
  const NvLinkCensus census(blueprint);
  // A part of a cube mesh is uneven as it is built, and so is a server with one bridge among its cards.
  const bool is_built_even =
      census.has_switch || census.gpus.size() >= gpus_of_a_cube || census.widest_pair > widest_pair_of_a_cube;
  if (!is_built_even || (!census.has_switch && census.links_of.size() <= 2)) return;
  const auto count = [&](const Gpu& gpu) {
    return census.links_of.contains(gpu.rank) ? census.links_of.at(gpu.rank) : 0;
  };
  const int capability = std::ranges::max(census.gpus, {}, count).compute_capability;
  std::vector<Gpu> alike = census.gpus;
  std::erase_if(alike, [&](const Gpu& gpu) { return gpu.compute_capability != capability; });
  const int fewest = count(std::ranges::min(alike, {}, count));
  const int healthy = nvlinks_when_healthy(blueprint);
  for (const Gpu& gpu : alike) {
    // A direct link that one GPU has lost is missing on its peer too.
    if (count(gpu) >= census.most || (!census.has_switch && count(gpu) > fewest)) continue;
    const std::string rank = gpu.index == gpu.rank ? "" : fmt::format(" (rank {})", gpu.rank);
    const std::string found = count(gpu) == 0 ? "no NVLink, unlike other GPUs of its machine"
                                              : fmt::format("only {} of {} NVLinks", count(gpu), healthy);
    warnings.add(where, fmt::format("GPU {}{} has {}, and is modelled so; 'nvidia-smi nvlink -s' shows links "
                                    "that are down, and topology.nvlink sets the healthy wiring",
                                    gpu.index, rank, found));
  }
}

}  // namespace collsim::inline hardware
