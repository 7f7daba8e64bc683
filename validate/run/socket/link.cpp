#include "validate/run/socket/link.hpp"

#include <fmt/core.h>
#include <netinet/in.h>

#include <algorithm>

namespace collsim::run::net {
namespace {

/// Bytes that queue in the kernel have left the cache by the time they are sent.
constexpr Bytes most_unsent = 512_KiB;

}  // namespace

Link::Link(Direction direction, std::vector<TcpSocket> sockets, const SocketPlan& plan, Wait wait,
           Doorbell& doorbell, Pinning& pinning)
    : direction_(direction), sockets_(std::move(sockets)), plan_(plan), wait_(wait) {
  if (wait == Wait::poll) {
    for (const TcpSocket& socket : sockets_) socket.limit_unsent(most_unsent);
  }
  while (std::ssize(threads_) < plan.threads) threads_.emplace_back(doorbell, pinning);
}

Link::~Link() {
  if (!announcing_ && under_way_.empty()) return;
  for (const TcpSocket& socket : sockets_) socket.shut_down();
}

void Link::post(ByteRange payload) {
  const bool striped = !threads_.empty() && std::ssize(payload) > plan_.inline_size.count();
  size_ = payload.size();
  length_ = htonl(static_cast<std::uint32_t>(size_));
  length_left_ = std::as_writable_bytes(std::span(&length_, 1));
  inline_left_ = striped ? ByteRange() : payload;
  striped_ = striped ? payload : ByteRange();
  announcing_ = true;
}

bool Link::progress() {
  if (!announcing_) return false;
  TcpSocket& control = sockets_.front();
  if (!control.move_some(direction_, length_left_, inline_left_)) return false;
  if (!length_left_.empty()) return true;
  if (ntohl(length_) != size_) {
    throw PeerError(fmt::format("{} announced a request of {} bytes where the schedule has {}",
                                control.peer(), ntohl(length_), size_));
  }
  if (!inline_left_.empty()) return true;
  announcing_ = false;
  under_way_.push_back(deal_tasks());
  return true;
}

bool Link::retire() {
  const auto is_done = [](const auto& job) { return job.first->has_finished(job.second); };
  // Counting asks every thread, so one that has failed is heard while another still waits.
  if (under_way_.empty() ||
      std::ranges::count_if(under_way_.front(), is_done) < std::ssize(under_way_.front()))
    return false;
  under_way_.pop_front();
  return true;
}

/// There are never more tasks than sockets, so no two of a request share one.
Link::Jobs Link::deal_tasks() {
  if (striped_.empty()) return {};
  const auto piece = static_cast<std::size_t>(
      std::max(plan_.piece, ceil_div(Bytes(std::ssize(striped_)), plan_.sockets)).count());
  std::vector<std::vector<Task>> tasks(threads_.size());
  for (std::size_t offset = 0; offset < striped_.size(); offset += piece) {
    tasks[next_socket_ % plan_.threads].push_back(
        {&sockets_[1 + next_socket_], striped_.subspan(offset, std::min(piece, striped_.size() - offset))});
    next_socket_ = (next_socket_ + 1) % plan_.sockets;
  }
  Jobs jobs;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].empty()) continue;
    jobs.emplace_back(&threads_[i],
                      threads_[i].start([this, own = std::move(tasks[i])]() mutable { run_tasks(own); }));
  }
  return jobs;
}

void Link::run_tasks(std::vector<Task>& tasks) const {
  Stopwatch silence;
  std::vector<pollfd> blocked;
  while (!tasks.empty()) {
    bool moved = false;
    for (Task& task : tasks) moved |= task.socket->move_some(direction_, task.rest);
    if (moved) {
      std::erase_if(tasks, [](const Task& task) { return task.rest.empty(); });
      silence.restart();
      continue;
    }
    const TcpSocket& first = *tasks.front().socket;
    const Time left = first.timeout() - silence.elapsed();
    if (left <= Time()) first.fail_as_silent();
    if (wait_ == Wait::spin) continue;
    blocked.clear();
    for (const Task& task : tasks) blocked.push_back(task.socket->readiness(direction_));
    wait_for_any(blocked, left);
  }
}

}  // namespace collsim::run::net
