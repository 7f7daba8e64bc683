#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "sim/timing/system.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

/// From here up bandwidth decides a time, and our error is least.
inline constexpr Bytes large_size = 64_MiB;

/// The kinds of job whose errors differ most.
enum class Platform { nvlink, rdma, tcpx, tcp, pcie };
inline constexpr std::array<std::string_view, 5> platform_names{"nvlink", "rdma", "tcpx", "tcp", "pcie"};

Platform platform_of(const System& system);

/// How far healthy runs on one platform lie from our predictions: topologies/accuracy/ranges.yaml.
struct ExpectedRange {
  struct Band {
    Bytes from;
    double least;  // measured over predicted time
    double most;
  };

  explicit ExpectedRange(Platform platform);

  const Band& at(Bytes size) const;
  /// Where a time lies in the range round a prediction: -1 at its fast end, 0 on it and 1 at its slow end.
  double position(Bytes size, Time measured, Time predicted) const;

  std::vector<Band> bands;
  /// The published sweeps of the platform, those of them that would be called slow, and the most that one is.
  int sweeps = 0;
  int slow_sweeps = 0;
  double worst = 1;
};

/// The verdict on the positions of the judged sizes.
Verdict verdict_on(std::vector<double> positions);

}  // namespace collsim::check
