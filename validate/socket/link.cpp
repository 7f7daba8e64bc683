#include "validate/socket/link.hpp"

#include <fmt/core.h>
#include <netinet/in.h>

#include <algorithm>

namespace collsim::net {

Link::Link(Direction direction, std::vector<Stream> streams, const SocketPlan& plan, Wait wait,
           Doorbell& doorbell, Pinning& pinning)
    : direction_(direction), streams_(std::move(streams)), plan_(plan), wait_(wait), tasks_(plan.threads) {
  for (std::vector<Task>& tasks : tasks_)
    threads_.emplace_back([this, &tasks] { run_tasks(tasks); }, doorbell, pinning);
}

Link::~Link() {
  if (idle()) return;
  for (const Stream& stream : streams_) stream.shut_down();
}

void Link::post(ByteRange payload) {
  const bool striped = plan_.threads > 0 && std::ssize(payload) > plan_.inline_size.count();
  size_ = payload.size();
  length_ = htonl(static_cast<std::uint32_t>(size_));
  length_left_ = std::as_writable_bytes(std::span(&length_, 1));
  inline_left_ = striped ? ByteRange() : payload;
  striped_ = striped ? payload : ByteRange();
  phase_ = Phase::control;
}

bool Link::progress() {
  if (phase_ == Phase::control) return progress_control();
  if (idle() || std::ranges::count_if(threads_, &Worker::busy) > 0) return false;
  phase_ = Phase::idle;
  return true;
}

bool Link::progress_control() {
  Stream& control = streams_.front();
  if (!control.move_some(direction_, length_left_, inline_left_)) return false;
  if (!length_left_.empty()) return true;
  if (ntohl(length_) != size_) {
    throw PeerError(fmt::format("{} announced a request of {} bytes where the schedule has {}",
                                control.peer(), ntohl(length_), size_));
  }
  if (!inline_left_.empty()) return true;
  phase_ = striped_.empty() ? Phase::idle : Phase::tasks;
  if (phase_ == Phase::tasks) deal_tasks();
  return true;
}

/// There are never more tasks than sockets, so no two share one.
void Link::deal_tasks() {
  const auto piece = static_cast<std::size_t>(
      std::max(plan_.piece, ceil_div(Bytes(std::ssize(striped_)), plan_.sockets)).count());
  for (std::size_t offset = 0; offset < striped_.size(); offset += piece) {
    tasks_[next_socket_ % plan_.threads].push_back(
        {&streams_[1 + next_socket_], striped_.subspan(offset, std::min(piece, striped_.size() - offset))});
    next_socket_ = (next_socket_ + 1) % plan_.sockets;
  }
  for (int thread = 0; thread < plan_.threads; ++thread) {
    if (!tasks_[thread].empty()) threads_[thread].start();
  }
}

void Link::run_tasks(std::vector<Task>& tasks) const {
  Stopwatch silence;
  std::vector<pollfd> blocked;
  while (!tasks.empty()) {
    bool moved = false;
    for (Task& task : tasks) moved |= task.stream->move_some(direction_, task.rest);
    if (moved) {
      std::erase_if(tasks, [](const Task& task) { return task.rest.empty(); });
      silence.restart();
      continue;
    }
    const Stream& first = *tasks.front().stream;
    const Time left = first.timeout() - silence.elapsed();
    if (left <= Time()) first.fail_as_silent();
    if (wait_ == Wait::spin) continue;
    blocked.clear();
    for (const Task& task : tasks) blocked.push_back(task.stream->readiness(direction_));
    wait_for_any(blocked, left);
  }
}

}  // namespace collsim::net
