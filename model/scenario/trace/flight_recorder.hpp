#pragma once

#include "model/base/input_file.hpp"
#include "model/scenario/trace/call_list.hpp"

namespace collsim::inline scenario {

/// The JSON of PyTorch's flight recorder. It has a rank only if a message shows it.
CallList read_flight_recorder(const NextBlock& next, const std::string& file);

/// Gives the dumps one world size, and each a rank: the last number in its file's name, as PyTorch writes it.
void number_dumps(std::vector<CallList>& dumps, std::vector<std::string>& assumptions);

}  // namespace collsim::inline scenario
