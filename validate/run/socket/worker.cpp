#include "validate/run/socket/worker.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include <system_error>

namespace collsim::run::net {
namespace {

void pin(pthread_t thread, int core) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  if (const int error = pthread_setaffinity_np(thread, sizeof one, &one))
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot pin a thread to core {}", core));
}

}  // namespace

Doorbell::Doorbell() : event_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (!event_.is_open()) throw_errno("cannot open an event descriptor");
}

void Doorbell::ring() {
  if (state_.exchange(State::rung) == State::asleep) eventfd_write(event_.number(), 1);
}

void Doorbell::sleep(std::vector<pollfd> sockets, Time limit) {
  if (state_.exchange(State::asleep) == State::quiet) {
    sockets.push_back({event_.number(), POLLIN, 0});
    wait_for_any(sockets, limit);
    eventfd_t rings = 0;
    if (sockets.back().revents != 0) eventfd_read(event_.number(), &rings);
  }
  state_.exchange(State::quiet);  // Reading the state makes visible what a ringer wrote before it.
}

void Pinning::pin_proxy() const {
  if (!cores_.empty()) pin(pthread_self(), cores_.front());
}

void Pinning::pin_worker(std::thread& thread) {
  if (cores_.empty()) return;
  pin(thread.native_handle(), cores_[cores_.size() == 1 ? 0 : 1 + workers_++ % (cores_.size() - 1)]);
}

Worker::Worker(Doorbell& doorbell, Pinning& pinning) : doorbell_(doorbell), thread_(&Worker::serve, this) {
  try {
    pinning.pin_worker(thread_);
  } catch (...) {
    stop();
    throw;
  }
}

Worker::Ticket Worker::start(std::function<void()> job, Time patience) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back({std::move(job), patience});
  }
  const Ticket ticket = ++started_;
  called_.notify_one();
  return ticket;
}

bool Worker::has_finished(Ticket ticket) const {
  if (failed_) std::rethrow_exception(failure_);
  return finished_ >= ticket;
}

std::optional<Worker::Job> Worker::next_job() {
  std::unique_lock lock(mutex_);
  called_.wait(lock, [&] { return !jobs_.empty() || stopping_; });
  if (stopping_) return std::nullopt;
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  return job;
}

void Worker::serve() {
  try {
    while (const std::optional<Job> job = next_job()) {
      job->run();
      ++finished_;
      doorbell_.ring();
      for (const Stopwatch idle; started_ == finished_ && idle.elapsed() < job->patience;)
        std::this_thread::yield();
    }
  } catch (...) {
    failure_ = std::current_exception();
    failed_ = true;
    doorbell_.ring();
  }
}

void Worker::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  called_.notify_one();
  thread_.join();
}

}  // namespace collsim::run::net
