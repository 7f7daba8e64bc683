#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace collsim::logs {

/// Something else that used a machine while `sim validate` measured it.
struct Disturbance {
  enum class Kind { cpu, steal, gpu };
  enum class When { before, during };
  static constexpr std::array<std::string_view, 3> kind_names{"cpu", "steal", "gpu"};
  static constexpr std::array<std::string_view, 2> when_names{"before", "during"};

  Kind kind;
  When when;
  std::string host;
  double amount = 0;  // cores taken, or other processes on one GPU
  int cores = 0;      // that the run may use on this host; 0 for a GPU
};

/// "other processes used 1.0 of 16 cores on 'node3' before the measurement".
std::string describe(const Disturbance& disturbance);
/// One sentence for at least one.
std::string busy_warning(const std::vector<Disturbance>& all);

/// Adds one to a list that has only the worst of each kind, moment and host.
void keep_worst(std::vector<Disturbance>& known, const Disturbance& found);

}  // namespace collsim::logs
