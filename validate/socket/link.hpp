#pragma once

#include <array>
#include <deque>
#include <string_view>
#include <vector>

#include "model/nccl/sockets.hpp"
#include "validate/socket/worker.hpp"

namespace collsim::net {

/// What a thread does while its sockets are not ready: try again at once, as NCCL's do, or sleep.
enum class Wait { spin, poll };
inline constexpr std::array<std::string_view, 2> wait_names{"spin", "poll"};

/// One end of a connection. It moves one request at a time: the length on the control socket, then the
/// payload, in tasks on the data sockets or, if it is tiny or there are none, behind its length.
class Link {
 public:
  /// `streams` are the control socket and then the data sockets.
  Link(Direction direction, std::vector<Stream> streams, const SocketPlan& plan, Wait wait,
       Doorbell& doorbell, Pinning& pinning);
  ~Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// Begins a request. Both ends know its size; the length that travels only checks that they agree.
  void post(ByteRange payload);
  /// Does what can be done without waiting. False if that is nothing.
  bool progress();
  bool idle() const { return phase_ == Phase::idle; }

  /// The control socket if the request waits for it. Socket threads keep their own time-out.
  const Stream* awaited() const { return phase_ == Phase::control ? &streams_.front() : nullptr; }
  Direction direction() const { return direction_; }

 private:
  enum class Phase { idle, control, tasks };
  struct Task {
    Stream* stream;
    ByteRange rest;
  };

  bool progress_control();
  void deal_tasks();
  void run_tasks(std::vector<Task>& tasks) const;

  Direction direction_;
  std::vector<Stream> streams_;
  SocketPlan plan_;
  Wait wait_;

  Phase phase_ = Phase::idle;
  std::size_t size_ = 0;
  std::uint32_t length_ = 0;  // big-endian
  ByteRange length_left_;
  ByteRange inline_left_;
  ByteRange striped_;
  int next_socket_ = 0;

  std::vector<std::vector<Task>> tasks_;  // by thread
  std::deque<Worker> threads_;
};

}  // namespace collsim::net
