#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "sim/experiment/range/spread.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline experiment {

/// The kinds of job whose errors differ most.
enum class PlatformKind { nvlink, rdma, tcpx, tcp, pcie };
inline constexpr std::array<std::string_view, 5> platform_kind_names{"nvlink", "rdma", "tcpx", "tcp", "pcie"};
constexpr std::string_view name(PlatformKind value) {
  return platform_kind_names[static_cast<std::size_t>(value)];
}
PlatformKind platform_of(const System& system);

/// Sends and receives, reduction in switches, or else the protocol of a ring or a tree.
enum class Mechanism { exchange, offload, ll, ll128, simple };
inline constexpr std::array<std::string_view, 5> mechanism_names{"exchange", "offload", "ll", "ll128",
                                                                 "simple"};
constexpr std::string_view name(Mechanism value) { return mechanism_names[static_cast<std::size_t>(value)]; }
Mechanism mechanism_of(const Choice& choice);

/// What differs between the two sides of a gain. The first that applies counts.
enum class Contrast { ranks, algorithm, other };
inline constexpr std::array<std::string_view, 3> contrast_names{"ranks", "algorithm", "other"};

struct PlatformErrors {
  struct Band {
    Bytes from;
    Spread spread;
  };

  std::vector<Band> bands;  // ascending, from no bytes
  /// The published sweeps of the platform, those of them that `sim check` would call slow, and the most that
  /// one takes over its prediction.
  int sweeps = 0;
  int slow_sweeps = 0;
  double worst = 1;
};

/// How far measurements lie from predictions by a fit that did not see them: topologies/accuracy/ranges.yaml.
struct ErrorTable {
  static const ErrorTable& builtin();

  const PlatformErrors& of(PlatformKind platform) const {
    return platforms[static_cast<std::size_t>(platform)];
  }
  Spread of_time(PlatformKind platform, Mechanism mechanism, Bytes size) const;
  Spread of_gain(Contrast contrast) const { return gains[static_cast<std::size_t>(contrast)]; }
  /// Wider than a band's, since an alarm on one healthy run in ten would be too many.
  Spread for_verdict(Spread band) const;

  std::array<PlatformErrors, platform_kind_names.size()> platforms;
  std::array<double, mechanism_names.size()> mechanism_scales{};
  std::array<Spread, contrast_names.size()> gains;
  Spread verdict_margin;
  Spread widest_verdict;
};

/// A file of topologies/accuracy.
Value read_accuracy_file(std::string_view file);

}  // namespace collsim::inline experiment
