#pragma once

#include "model/hardware/blueprint.hpp"

namespace collsim::inline hardware {

/// Reads a topology's hardware keys. NICs take from `network` whatever they do not state themselves.
Blueprint read_yaml_hardware(const Value& topology, const Value& network, Warnings& warnings);

}  // namespace collsim::inline hardware
