#pragma once

#include <span>

#include "model/hardware/blueprint.hpp"

namespace collsim::inline hardware {

NetworkKind read_network_kind(const Value& network, NetworkKind otherwise);
constexpr bool gdr_by_default(NetworkKind kind) { return kind != NetworkKind::tcp; }

/// Applies `network` maps to a blueprint. `own` was written with the hardware, so what a single NIC states
/// wins over it. Each of `changes` in turn wins over everything before it.
void apply_network(Blueprint& blueprint, const Value& own, std::span<const Value> changes,
                   Warnings& warnings);

}  // namespace collsim::inline hardware
