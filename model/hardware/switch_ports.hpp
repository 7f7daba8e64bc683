#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace collsim::inline hardware {

/// Quantum-2 and Slingshot switches have 64 ports, and so do most Ethernet switches of 400 Gb/s and more.
inline constexpr int usual_switch_ports = 64;
/// NVIDIA's Quantum-X800 Q3400 has 144 ports of 800 Gb/s.
inline constexpr int most_ports_of_a_fixed_switch = 144;
/// Arista's 7816R4 has 576 ports of 800 Gb/s, which split into twice as many of 400.
inline constexpr int most_ports_of_a_chassis = 1152;

/// One tier of a fabric, over all its planes and sites.
struct TierPorts {
  std::string_view tier;  // "leaf", "spine" or "core"
  int ports;              // down and up together, of its largest switch
  int switches = 0;
  int links_up = 0;  // to the next tier

  bool operator==(const TierPorts&) const = default;
};

/// "64 per leaf, 16 per spine".
std::string describe_ports(const std::vector<TierPorts>& tiers);
/// Says which of the switches are larger than those that are sold, if any is.
std::optional<std::string> describe_oversized(const std::vector<TierPorts>& tiers);

}  // namespace collsim::inline hardware
