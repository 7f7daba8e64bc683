#pragma once

#include <map>
#include <vector>

#include "model/schedule/schedule.hpp"
#include "validate/run/data/memory.hpp"
#include "validate/run/group/tcp_socket.hpp"

namespace collsim::run::net {

/// One rank's part of a schedule, with every address worked out before the clock starts.
struct Program {
  /// A step. It has no pass over memory if the sockets can read and write its data in place.
  struct Action {
    std::vector<int> receives;  // indices of connections
    std::vector<int> sends;
    Bytes size;
    std::vector<const std::byte*> sources;  // summed into each of the targets
    std::vector<std::byte*> targets;
  };
  struct Strand {
    int batch;
    std::vector<Action> actions;
  };

  std::map<int, std::vector<Strand>> lanes;        // by channel, in the order of their batches
  std::map<int, std::vector<ByteRange>> requests;  // by connection
  Memory::Areas areas;
};

/// Reserves so many copies of the rank's input and output in `memory`, and returns a program for each.
std::vector<Program> compile(const Schedule& schedule, int rank, Memory& memory, int copies);

}  // namespace collsim::run::net
