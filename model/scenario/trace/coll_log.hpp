// The lines of NCCL_DEBUG=INFO with NCCL_DEBUG_SUBSYS=INIT,COLL.

#pragma once

#include "model/base/input_file.hpp"
#include "model/scenario/trace/call_list.hpp"

namespace collsim::inline scenario {

/// A communicator as one rank logs it.
struct LoggedCommunicator {
  std::string id;  // the same on all its ranks; empty in old releases, and without INIT
  int size = 0;
  std::optional<int> own;  // the rank's number in it
};

struct LoggedCall {
  RecordedCall call;  // Its group is among the rank's communicators, and its peer counts within that.
  std::int64_t op_count;
};

/// One GPU of one process.
struct LoggedRank {
  std::string file;
  std::string host;
  int device = 0;
  std::optional<Version> nccl;
  std::vector<LoggedCommunicator> communicators;
  std::vector<LoggedCall> calls;
  bool lacks_latest = false;
};

/// Empty if the log has no call. Lines that are cut or mixed with others are passed over.
std::vector<LoggedRank> read_coll_log(const NextBlock& next, const std::string& file);

}  // namespace collsim::inline scenario
