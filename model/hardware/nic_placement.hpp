#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "model/hardware/blueprint.hpp"

namespace collsim::inline hardware {

/// What NICs are plugged into.
enum class NicSlot { pcie_switch, cpu };
inline constexpr std::array<std::string_view, 2> nic_slot_names{"switch", "cpu"};

/// Network ports, with an interface that is listed under several NUMA nodes counted once.
int count_ports(const Host& host);

/// Replaces a host's NICs by `count` cards, each with one copy of `port`, spread evenly over the GPUs.
/// With no `slot`, a card goes wherever its GPUs are plugged in.
void replace_nics(Host& host, int count, const Part& port, std::optional<NicSlot> slot);

void move_nics_to_root_ports(Host& host);

}  // namespace collsim::inline hardware
