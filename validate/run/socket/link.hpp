#pragma once

#include <array>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#include "model/nccl/sockets.hpp"
#include "validate/run/socket/worker.hpp"

namespace collsim::run::net {

/// With `spin` a link works as NCCL's does: a thread tries again at once while its sockets are not ready, and
/// one request ends before the next begins. With `poll` a thread sleeps, and has the next requests in its
/// queue.
enum class Wait { spin, poll };
inline constexpr std::array<std::string_view, 2> wait_names{"spin", "poll"};

/// One end of a connection. A request is its length on the control socket and then the payload: in tasks on
/// the data sockets or, if it is tiny or there are none, behind its length. Requests complete in order.
class Link {
 public:
  /// `sockets` are the control socket and then the data sockets.
  Link(Direction direction, std::vector<TcpSocket> sockets, const SocketPlan& plan, Wait wait,
       Doorbell& doorbell, Pinning& pinning);
  ~Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  bool can_post() const { return !announcing_ && (wait_ == Wait::poll || under_way_.empty()); }
  /// Begins a request. Both ends know its size; the length that travels only checks that they agree.
  void post(ByteRange payload);
  /// Does what the control socket allows without waiting. False if that is nothing.
  bool progress();
  /// Forgets the oldest request if it is complete, and says whether it was.
  bool retire();

  /// The control socket if a request waits for it.
  const TcpSocket* awaited() const { return announcing_ ? &sockets_.front() : nullptr; }
  /// Socket threads keep their own time-out.
  bool has_tasks() const { return !under_way_.empty(); }
  Direction direction() const { return direction_; }

 private:
  struct Task {
    TcpSocket* socket;
    ByteRange rest;
  };
  /// The jobs of a request's socket threads.
  using Jobs = std::vector<std::pair<const Worker*, Worker::Ticket>>;

  Jobs deal_tasks();
  void run_tasks(std::vector<Task>& tasks) const;

  Direction direction_;
  std::vector<TcpSocket> sockets_;
  SocketPlan plan_;
  Wait wait_;

  bool announcing_ = false;  // The newest request is on the control socket.
  std::size_t size_ = 0;
  std::uint32_t length_ = 0;  // big-endian
  ByteRange length_left_;
  ByteRange inline_left_;
  ByteRange striped_;
  int next_socket_ = 0;

  std::deque<Jobs> under_way_;
  std::deque<Worker> threads_;
};

}  // namespace collsim::run::net
