#pragma once

#include <map>
#include <tuple>

#include "validate/run/group/group.hpp"
#include "validate/run/socket/link.hpp"
#include "validate/run/socket/program.hpp"

namespace collsim::run::net {

struct ProxyOptions {
  SocketPlan sockets;
  Wait wait = Wait::poll;
  int core_share = 1;      // of the machine, for this rank
  std::vector<int> cores;  // to pin to
};

/// Drives one rank's connections and lanes from the calling thread. It hands payloads to socket threads, and
/// long passes over memory to a thread for each channel, which stands in for NCCL's block of GPU threads.
class Proxy {
 public:
  Proxy(Group& group, Memory& memory, const ProxyOptions& options);

  /// Makes the connections that are still missing, so all ranks must call it. Returns each copy of the rank's
  /// buffers.
  std::vector<Memory::Areas> load(const Schedule& schedule, int copies);
  /// One call. Returns once the output is complete and the kernel has taken all that this rank sends.
  void run(std::size_t copy);

 private:
  /// A connection's sliding window.
  struct Port {
    Link* link = nullptr;
    std::span<const ByteRange> requests;
    std::int64_t window = 0;
    std::int64_t stepped = 0;    // requests that the lane has filled or consumed
    std::int64_t posted = 0;     // those that the link has been given
    std::int64_t completed = 0;  // those that it has moved
  };
  struct Cursor {
    const Program::Strand* strand;
    std::size_t next = 0;

    bool ended() const { return next == strand->actions.size(); }
    const Program::Action& action() const { return strand->actions[next]; }
  };
  struct Channel {
    int index = 0;
    std::vector<Cursor> lanes;
    Cursor* in_pass = nullptr;
    Worker::Ticket pass = 0;
    std::optional<Worker> thread;
  };

  Link& link_for(const Connection& connection);
  static bool advance(Port& port);
  bool advance(Channel& channel);
  bool is_ready(const Program::Action& action) const;
  void pass_over_memory(int channel, const Program::Action& action);
  void end_step(Cursor& lane);
  bool call_ended() const;
  void wait(Time idle_for);

  Group& group_;
  Memory& memory_;
  ProxyOptions options_;
  Doorbell doorbell_;
  Pinning pinning_;
  // How long the proxy, under Wait::poll, and a channel's thread look for work before they sleep.
  Time patience_;
  Time channel_patience_;
  std::vector<Program> programs_;
  std::map<std::tuple<int, int, int>, Link> links_;  // by channel, sender and receiver
  std::map<int, Port> ports_;                        // by connection
  std::map<int, Channel> channels_;
};

}  // namespace collsim::run::net
