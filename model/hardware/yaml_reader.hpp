#pragma once

#include <array>
#include <string_view>

#include "model/hardware/blueprint.hpp"

namespace collsim::inline hardware {

/// The top-level keys that describe the inside of a machine.
inline constexpr std::array<std::string_view, 10> hardware_keys{
    "gpu", "cpu", "pcie", "pcie_gen", "nvlink", "gpus", "sockets", "numa_nodes", "side_links", "hosts"};

/// Reads a topology's hardware keys. NICs take from `network` whatever they do not state themselves.
Blueprint read_yaml_hardware(const Value& topology, const Value& network, Warnings& warnings);

}  // namespace collsim::inline hardware
