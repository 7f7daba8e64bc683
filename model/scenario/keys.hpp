#pragma once

#include <array>

#include "model/base/fields.hpp"

// The keys of a scenario, which hold those of the rooms before this one, and the keys of a cost profile.

namespace collsim::inline scenario {

inline constexpr int scenario_format = 1;
inline constexpr int profile_format = 2;
/// Each makes a type of node, and another run to name the culprit.
inline constexpr int most_faults = 1000;
inline constexpr int most_tasks = 100'000;
inline constexpr int most_trace_files = 16'384;
inline constexpr int most_sizes = 10'000;

const KeyType& scenario_keys();
/// Those that a scenario shares with an operation of a workload.
const KeyType& call_keys();
const KeyType& sweep_keys();

/// One alternative for each part that can be at fault, whose first key names that part.
const KeyType& fault_keys();
/// The keys of a fault that say what is wrong.
const KeyType& effect_keys();

const KeyType& workload_keys();
const KeyType& group_keys();
/// Any entry of `operations`: a computation, a collective, a send, a receive or a block.
const KeyType& operation_keys();
const KeyType& compute_keys();
const KeyType& send_keys();
const KeyType& receive_keys();
const KeyType& block_keys();
inline constexpr std::array<std::string_view, 2> neighbour_names{"previous", "next"};
inline constexpr std::array<std::string_view, 2> schedule_names{"in_order", "1f1b"};

/// Each GpuClass, and then one more.
inline constexpr std::array<std::string_view, 5> generation_names{"volta", "ampere", "hopper", "blackwell",
                                                                  "rtx"};

const KeyType& cost_keys();
const KeyType& profile_keys();

}  // namespace collsim::inline scenario
