#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "validate/run/group/group.hpp"
#include "validate/run/socket/trial.hpp"

namespace collsim::run::net {

struct BenchOptions {
  std::vector<int> cores;  // to pin to, shared out among the ranks of a machine
  std::optional<Rate> link_speed;
  bool scheduler_stats = false;
};

struct SocketOptions {
  Attachment attachment;
  BenchOptions bench;
};

/// Runs each trial with its ranks as threads of this process.
void validate_sockets(const std::vector<Trial>& trials, const SocketOptions& options,
                      const logs::Recorder& recorder);

/// Runs the trials, which all have the same number of ranks, as rank 0 of several processes.
void lead_sockets(const std::vector<Trial>& trials, const SocketOptions& options,
                  const std::function<void(const UniqueId&)>& publish, const logs::Recorder& recorder);
/// Takes part in whatever the root runs.
void follow_sockets(Group group, const SocketOptions& options);

}  // namespace collsim::run::net
