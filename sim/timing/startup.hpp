#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "sim/timing/call_result.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline timing {

/// Named as in NCCL's `Init timings` line, but for the first and the last, which lie outside
/// ncclCommInitRank.
enum class Phase { unique_id, kernels, alloc, bootstrap, allgathers, topo, graphs, connections, first_use };
inline constexpr std::array<std::string_view, 9> phase_names{
    "unique_id", "kernels", "alloc", "bootstrap", "allgathers", "topo", "graphs", "connections", "first_use"};

/// How long the slowest rank spends in each phase of setting up a communicator.
struct StartupTimes {
  std::array<Time, phase_names.size()> phases{};

  Time& operator[](Phase phase) { return phases[static_cast<std::size_t>(phase)]; }
  Time operator[](Phase phase) const { return phases[static_cast<std::size_t>(phase)]; }
  Time total() const;
};

/// From ncclGetUniqueId until the connections for `calls` exist. Unless `exact`, a ring all-gather follows
/// only its longest chain of messages, which gives the same time.
StartupTimes estimate_startup(const System& system, const Startup& startup,
                              const std::vector<CallResult>& calls, bool exact, Warnings& warnings);

}  // namespace collsim::inline timing
