#include "validate/logs/disturbance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/spelling.hpp"

namespace collsim::logs {

std::string describe(const Disturbance& disturbance) {
  const auto& [kind, when, host, amount, cores] = disturbance;
  const std::string what =
      kind == Disturbance::Kind::gpu
          ? fmt::format("{:.0f} other process{} used a GPU", amount, amount == 1 ? "" : "es")
          : fmt::format("{} {:.1f} of {} core{}",
                        kind == Disturbance::Kind::cpu ? "other processes used" : "the hypervisor took",
                        amount, cores, cores == 1 ? "" : "s");
  return fmt::format("{} on {} {} the measurement", what, quote(host),
                     Disturbance::when_names[static_cast<std::size_t>(when)]);
}

std::string busy_warning(const std::vector<Disturbance>& all) {
  return fmt::format("the machine was busy, so the times may be too long: {}{}", describe(all.front()),
                     all.size() > 1 ? fmt::format(" (the first of {} findings)", all.size()) : "");
}

void keep_worst(std::vector<Disturbance>& known, const Disturbance& found) {
  const auto same = std::ranges::find_if(known, [&](const Disturbance& one) {
    return one.kind == found.kind && one.when == found.when && one.host == found.host;
  });
  if (same == known.end()) {
    known.push_back(found);
  } else if (found.amount > same->amount) {
    *same = found;
  }
}

}  // namespace collsim::logs
