#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/base/log_lines.hpp"

namespace collsim::logs {

/// How far a flag of nccl-tests that the model lacks can move the times.
enum class FlagEffect {
  modelled,     // the scenario has a key for it
  small_sizes,  // it changes the loop round the calls
  bounded,      // large sizes too, but they do not take several times as long
  unbounded,
};

/// The flags of one run that bear on its times, by their letters.
class TestFlags {
 public:
  /// Takes note of a flag, unless it is of no account.
  void set(char letter, double value);
  /// From the arguments of an nccl-tests program.
  void read_arguments(WordSpan arguments);

  /// Of a modelled flag, if the log shows it.
  std::optional<double> value(char letter) const;

  // The rest is of the flags that the model lacks.
  bool empty() const { return values_.empty(); }
  /// Whether any has this effect or a greater one.
  bool reach(FlagEffect effect) const;
  /// "it ran with unaligned buffers (-u) and another CTA policy (-x), which the model lacks".
  std::string describe() const;

  bool operator==(const TestFlags&) const = default;

 private:
  std::map<char, double> modelled_;
  std::map<char, double> values_;  // of the others, unless they are the default
};

}  // namespace collsim::logs
