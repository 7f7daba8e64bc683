#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/base/log_lines.hpp"

namespace collsim::logs {

/// How far a flag of nccl-tests that the model lacks can move the times.
enum class FlagEffect {
  small_sizes,  // it changes the loop round the calls
  bounded,      // large sizes too, but they do not take several times as long
  unbounded,
};

/// The flags of one run that the model lacks, by their letters.
class UnmodelledFlags {
 public:
  /// Takes note of a flag, unless it has its default value or the model has it.
  void set(char letter, double value);
  /// From the arguments of an nccl-tests program.
  void read_arguments(WordSpan arguments);

  bool empty() const { return values_.empty(); }
  /// Whether any has this effect or a greater one.
  bool reach(FlagEffect effect) const;
  /// "it ran with registered buffers (-R) and CUDA graphs (-G), which the model lacks".
  std::string describe() const;

  bool operator==(const UnmodelledFlags&) const = default;

 private:
  std::map<char, double> values_;
};

/// The command that started a test. Its header does not show every flag, but scripts often echo this before
/// it.
struct EchoedCommand {
  UnmodelledFlags flags;
  int processes = 0;  // that mpirun was asked for; 0 if it does not say
};

/// Empty unless the line has an nccl-tests program with flags.
std::optional<EchoedCommand> read_echoed_command(WordSpan line);

}  // namespace collsim::logs
