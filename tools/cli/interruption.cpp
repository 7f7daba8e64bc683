#include "tools/cli/interruption.hpp"

#include <pthread.h>

#include <cstdio>
#include <ctime>

namespace collsim::cli {
namespace {

sigset_t only_interrupt() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  return signals;
}

/// A shell starts a job in the background so.
bool ignores_interrupts() {
  struct sigaction action {};
  return sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

/// The signal also wakes it when it is to `stop`.
void listen_for_interrupt(const std::stop_token& stop, const Progress& progress) {
  const sigset_t signals = only_interrupt();
  int received = 0;
  sigwait(&signals, &received);
  if (stop.stop_requested()) return;
  progress.cancel();
  const timespec patience{.tv_sec = 1};
  // A second signal need not be the user's: `timeout` sends one to the process and one to its group.
  while (sigtimedwait(&signals, nullptr, &patience) == SIGINT && !stop.stop_requested()) {
  }
  if (stop.stop_requested()) return;
  static_cast<void>(std::fprintf(stderr, "error: %s\n", interrupted));
  die_of_interrupt();
}

}  // namespace

Interruption::Interruption(const Progress& progress) {
  if (ignores_interrupts()) return;
  const sigset_t signals = only_interrupt();
  pthread_sigmask(SIG_BLOCK, &signals, &mask_before_);
  listener_ =
      std::jthread([&progress](const std::stop_token& stop) { listen_for_interrupt(stop, progress); });
}

Interruption::~Interruption() {
  if (!listener_.joinable()) return;
  listener_.request_stop();
  pthread_kill(listener_.native_handle(), SIGINT);
  listener_.join();
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

void die_of_interrupt() {
  const sigset_t signals = only_interrupt();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  static_cast<void>(std::raise(SIGINT));
}

}  // namespace collsim::cli
