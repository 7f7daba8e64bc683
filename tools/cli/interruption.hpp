#pragma once

#include <csignal>
#include <thread>

#include "sim/timing/simulate.hpp"

namespace collsim::cli {

/// While it lives, Ctrl-C cancels a run, so that the command can end with its warnings and a message. One
/// that does not stop within a second, as when it waits for input, is ended without them.
class Interruption {
 public:
  /// Threads that start later leave the signal to it, so it must be made before them.
  explicit Interruption(const Progress& progress);
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

 private:
  sigset_t mask_before_{};
  std::jthread listener_;
};

inline constexpr const char* interrupted = "interrupted; the output is incomplete";

/// Ends the process by the signal, which tells a shell to leave its loop or script too.
void die_of_interrupt();

}  // namespace collsim::cli
