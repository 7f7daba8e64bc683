#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/base/value.hpp"
#include "validate/logs/disturbance.hpp"

namespace collsim::logs {

enum class CaseStatus { ok, wrong, skipped };
inline constexpr std::array<std::string_view, 3> case_status_names{"ok", "wrong", "skipped"};

/// One size of one thing that ran on real hardware, or could not.
struct MeasuredCase {
  std::string name;  // "sockets/ring all_reduce", "kernels/launch"
  CaseStatus status = CaseStatus::ok;
  std::string note;  // why it was skipped or is wrong; for one that is ok, anything worth saying
  /// What tells it from other cases of that name, for people: {"channels", "4"}.
  std::vector<std::pair<std::string, std::string>> settings;
  Bytes size;
  std::optional<Time> measured;  // the median of the samples
  int samples = 0;
  double spread = 0;  // their range over their median
  /// A scenario with one collective and no sizes, for which `sim run` predicts this case at `size`.
  /// Null if the model has nothing to say.
  Value scenario;
};

/// What one run of `sim validate` measured.
struct Measurements {
  /// Names and values: "gpu", "cpu", "cores", "kernel", "nccl".
  std::vector<std::pair<std::string, std::string>> hardware;
  std::vector<MeasuredCase> cases;
  std::vector<Disturbance> busy;
};

/// Where a validation puts each thing as soon as it knows it, so that a failure later loses nothing.
struct Recorder {
  std::function<void(const std::string& name, const std::string& value)> hardware;
  std::function<void(MeasuredCase)> add;
  std::function<void(const Disturbance&)> busy = [](const Disturbance&) {};
};

/// Sets `measured`, `samples` and `spread` from at least one sample.
void summarize_samples(std::vector<Time> samples, MeasuredCase& into);

}  // namespace collsim::logs
