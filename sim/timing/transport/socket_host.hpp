#pragma once

#include <span>
#include <vector>

#include "model/nccl/sockets.hpp"
#include "sim/timing/cores.hpp"
#include "sim/timing/transport/wiring.hpp"

namespace collsim::inline timing {

/// How a request is cut over a connection's data sockets. Both ends cut alike.
class Striping {
 public:
  struct Task {
    int socket;
    Bytes size;
  };

  Striping(const SocketPlan& plan, bool fixed_pieces) : plan_(plan), fixed_pieces_(fixed_pieces) {}

  /// Whether the proxy moves the payload itself, over the control socket.
  bool is_inline(Bytes request) const { return plan_.threads == 0 || request <= plan_.inline_size; }
  /// Empty if so. Valid until the next call.
  std::span<const Task> cut(Bytes request);

 private:
  const SocketPlan& plan_;
  bool fixed_pieces_;
  int next_socket_ = 0;
  std::vector<Task> tasks_;
};

/// The CPU's side of one end of a TCP connection: a GPU's proxy, and the socket threads if there are any.
class SocketHost {
 public:
  /// `buffer` holds the slots, and `port` is the NIC.
  SocketHost(Wiring& wiring, const Connection& connection, Side side, int proxy_rank, Place buffer,
             Place port);

  /// The proxy's turn for a request: its control message, and its payload if there are no `tasks`.
  /// Returns how long it spent on the payload.
  Time post(Stamp& clock, Bytes size, std::span<const Striping::Task> tasks);
  /// The threads' work on tasks posted at `clock`, which moves on to the end of the last.
  void work(Stamp& clock, std::span<const Striping::Task> tasks);
  /// Has the tasks' threads spin for their data until then, which is never for as long as it is unknown.
  void spin_until(std::span<const Striping::Task> tasks, Time instant);
  /// Lists what `post` and `work` would have each thread and the cores do, on average. Returns how long both
  /// take on an idle host.
  Finish list_chores(Bytes size, std::span<const Striping::Task> tasks,
                     std::vector<Passage::Chore>& chores) const;
  /// What a copy crosses.
  const Route& memory() const { return memory_; }
  /// The copying that remains when the last byte of a request arrives.
  Time last_copy(Bytes size) const { return std::min(size, 64_KiB) * pace_; }

 private:
  struct Thread {
    Resource* time;
    int index;  // its number among those of its cores
    Time work;  // in the current request
  };

  double slowdown(double demand) const;

  const SocketCosts& costs_;
  Resource& proxy_;
  Cores& proxy_cores_;
  Cores* thread_cores_;
  std::vector<Thread> threads_;
  Route memory_;
  Time per_request_;
  Pace flag_check_;
  double proxy_speed_;
  double thread_speed_;
  Pace pace_;
};

}  // namespace collsim::inline timing
