#pragma once

#include <map>
#include <tuple>

#include "validate/socket/group.hpp"
#include "validate/socket/link.hpp"
#include "validate/socket/program.hpp"

namespace collsim::net {

struct ProxyOptions {
  SocketPlan sockets;
  Wait wait = Wait::poll;
  /// Under Wait::poll, how long the proxy keeps looking for work before it sleeps.
  Time patience;
  std::vector<int> cores;
};

/// Drives one rank's connections and lanes from the calling thread. It hands payloads to socket threads, and
/// long passes over memory to a thread for each channel, which stands in for NCCL's block of GPU threads.
class Proxy {
 public:
  Proxy(Group& group, Memory& memory, const ProxyOptions& options);

  /// Makes the connections that are still missing, so all ranks must call it. Returns the rank's buffers.
  Memory::Areas load(const Schedule& schedule);
  /// One call. Returns once the output is complete and the kernel has taken all that this rank sends.
  void run();

 private:
  /// A connection's sliding window.
  struct Port {
    Link* link = nullptr;
    std::span<const ByteRange> requests;
    std::int64_t window = 0;
    std::int64_t stepped = 0;    // requests that the lane has filled or consumed
    std::int64_t completed = 0;  // those that the link has moved
    bool posted = false;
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
  Program program_;
  std::map<std::tuple<int, int, int>, Link> links_;  // by channel, sender and receiver
  std::map<int, Port> ports_;                        // by connection
  std::map<int, Channel> channels_;
};

}  // namespace collsim::net
