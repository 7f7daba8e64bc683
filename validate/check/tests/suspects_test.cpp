#include <doctest/doctest.h>

#include <map>

#include "validate/check/failure_modes.hpp"

namespace collsim::check {
namespace {

TEST_CASE("the suspect of NCCL's default sockets has the threads that the NIC's vendor gets") {
  Warnings warnings;
  const Experiment tuned(map_of({{"topology.preset", "hgx-h100"},
                                 {"topology.nodes", 2},
                                 {"topology.network.kind", "tcp"},
                                 {"topology.network.vendor", "amazon"},
                                 set_variable("NCCL_SOCKET_NTHREADS", 8),
                                 set_variable("NCCL_NSOCKS_PERTHREAD", 4)}),
                         warnings);
  std::map<std::string, Edits> edits;
  for (const FailureMode& mode : failure_modes_of(tuned.system()))
    edits[mode.severities.front().detail] = mode.severities.front().edits;

  const Experiment untuned = with_failures(tuned, edits.at("NCCL's default threads and sockets"));
  CHECK(untuned.plan().sockets().value().threads == 2);
  CHECK(untuned.plan().sockets().value().sockets_per_thread == 8);
}

}  // namespace
}  // namespace collsim::check
