#include "sim/experiment/range/profile_match.hpp"

#include <cmath>

namespace collsim::inline experiment {
namespace {

bool holds_size(const MeasuredRegime& measured, Bytes size) {
  // Sweeps double the size, and from here up the time only grows in step with it.
  constexpr Bytes steady = 256_MiB;
  return size * 2 > measured.from && (size < measured.to * 2 || measured.to >= steady);
}

/// A measurement says less about a job the more its shape differs, and nothing at 16 times the nodes or 4
/// times the GPUs of each. That rate is a model-labelled judgement.
double likeness(const Regime& seen, const Regime& asked) {
  if (seen.collective != asked.collective || seen.algorithm != asked.algorithm ||
      seen.protocol != asked.protocol || seen.bottleneck != asked.bottleneck ||
      (seen.nodes == 1) != (asked.nodes == 1))
    return 0;
  const double nodes = std::log2(static_cast<double>(asked.nodes) / seen.nodes);
  const double ranks_a_node = std::log2(static_cast<double>(asked.ranks) / seen.ranks) - nodes;
  return 1 - std::abs(nodes) / 4 - std::abs(ranks_a_node) / 2;
}

}  // namespace

Regime regime_of(const System& system, const CallResult& result) {
  return {std::string(name(result.call.collective)),
          std::string(name(result.choice.algorithm)),
          std::string(name(result.choice.protocol)),
          std::string(name(result.timing.value().bottleneck.value().kind)),
          system.layout().nodes(),
          system.layout().ranks()};
}

ProfileMatch match_profile(const System& system, const CallResult& result) {
  ProfileMatch best;
  if (!system.scenario().regimes || !result.timing.value().bottleneck) return best;
  const Regime asked = regime_of(system, result);
  for (const MeasuredRegime& measured : *system.scenario().regimes) {
    const double weight = holds_size(measured, result.call.size) ? likeness(measured.regime, asked) : 0;
    if (weight > best.weight) best = {&measured, weight};
  }
  return best;
}

}  // namespace collsim::inline experiment
