#include "model/hardware/switch_ports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace collsim::inline hardware {

std::string describe_ports(const std::vector<TierPorts>& tiers) {
  std::vector<std::string> parts;
  parts.reserve(tiers.size());
  for (const TierPorts& of : tiers) parts.push_back(fmt::format("{} per {}", of.ports, of.tier));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::optional<std::string> describe_oversized(const std::vector<TierPorts>& tiers) {
  std::vector<std::string> parts;
  for (const auto& [tier, ports, switches, links_up] : tiers) {
    if (ports > most_ports_of_a_chassis) {
      parts.push_back(
          fmt::format("a {} of {} ports is larger than any switch that is sold, even a chassis ({})", tier,
                      ports, most_ports_of_a_chassis));
    } else if (ports > most_ports_of_a_fixed_switch) {
      parts.push_back(fmt::format("a {} of {} ports is larger than any fixed switch that is sold ({})", tier,
                                  ports, most_ports_of_a_fixed_switch));
    }
  }
  if (parts.empty()) return std::nullopt;
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace collsim::inline hardware
