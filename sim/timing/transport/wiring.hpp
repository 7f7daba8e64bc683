#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "model/schedule/schedule.hpp"
#include "sim/engine/fifo.hpp"
#include "sim/timing/hardware.hpp"
#include "sim/timing/transport/passage.hpp"
#include "sim/timing/transport/sharp_trees.hpp"

namespace collsim::inline timing {

/// How a lane uses its end of a connection.
struct EndTerms {
  Fifo* fifo = nullptr;
  /// The lane moves data no faster than this.
  Pace fastest;
  /// Until the other side sees a message or a credit.
  Time latency;
  /// Its slots are lent by the proxy, which lends none for a call until the call before has left.
  bool pooled = false;
  /// What taking a message adds to a pass, in plain copies: TCPX lands in fragments that the kernel gathers.
  double extra_effort = 0;
  /// What a step spends on flags that are not in GPU memory.
  Time far_flags;
};

struct End : EndTerms {
  /// What the lane's own stores or loads cross. Empty if the buffer is in its GPU's memory.
  Route route;
};

struct Ends {
  End sender;
  End receiver;
};

/// Owns what lies between the lanes of one simulation: buffers, and the processes that serve the network.
class Wiring {
 public:
  Wiring(Hardware& hardware, const Schedule& schedule);

  /// The end of one of the schedule's connections that a rank uses. Asked once for each sender and receiver.
  End take_end(int connection, int rank, Side side);
  bool crosses_network(int connection) const { return crosses_network_[connection]; }

  /// Of a direct connection that crosses the network.
  Passage passage(int connection, Bytes size) const { return passages_[connection](size); }

  // For the transports.
  Hardware& hardware() { return hardware_; }
  const Schedule& schedule() const { return schedule_; }
  const System& system() const { return hardware_.system(); }
  const Folding& folding() const { return hardware_.folding(); }
  const CostProfile& costs() const { return system().costs(); }
  SharpTrees& sharp_trees() { return sharp_trees_; }
  Fifo& add_fifo(int window) {
    return fifos_.emplace_back(static_cast<int>(window * system().speed_of(Limit::window)));
  }
  /// For a transport to say what the messages of one of its connections cost.
  void describe(const Connection& connection, std::function<Passage(Bytes)> passage) {
    passages_[&connection - schedule_.connections().data()] = std::move(passage);
  }
  /// A queue between two of a transport's own processes.
  Fifo& add_queue(int window) {
    Fifo& queue = add_fifo(window);
    for (const Side side : {Side::sender, Side::receiver}) queue.join(side);
    return queue;
  }

  template <class Kind, class... Arguments>
  void add_process(Arguments&&... arguments) {
    processes_.push_back(std::make_unique<Kind>(hardware_.loop(), std::forward<Arguments>(arguments)...));
  }

 private:
  Ends connect(int index);

  Hardware& hardware_;
  const Schedule& schedule_;
  SharpTrees sharp_trees_{hardware_, schedule_};
  std::vector<Ends> ends_;
  std::vector<bool> crosses_network_;
  std::deque<Fifo> fifos_;
  std::map<std::pair<int, int>, Fifo*> rails_;  // in the switches that reduce, by channel and rail
  std::vector<std::function<Passage(Bytes)>> passages_;
  std::vector<std::unique_ptr<Process>> processes_;
};

}  // namespace collsim::inline timing
