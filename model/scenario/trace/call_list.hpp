// A rank's calls with nothing between them, as a flight recorder and NCCL's log have them.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/scenario/trace/record.hpp"

namespace collsim::inline scenario {

/// A rank's later calls are left out. So many show a job's mix.
inline constexpr std::size_t most_listed_calls = 50'000;

/// One kernel: a collective, a message, or a batch of messages. Each call has its group.
struct ListedKernel {
  std::vector<RecordedCall> calls;
  std::int64_t sequence = 0;  // of a collective: the same on all ranks of its group
  Time duration;              // 0 if unknown
  std::optional<bool> is_finished;
};

struct CallList {
  RankRecord header;  // with the rank
  std::vector<ListedKernel> kernels;
  bool lacks_earliest = false;  // as its buffer was full
  bool lacks_latest = false;    // past `most_listed_calls`
};

/// Keeps the calls that all their listed ranks have, and puts each rank's one after another. Throws
/// InputError if none is left.
std::vector<RankRecord> records_of_lists(std::vector<CallList> lists, std::vector<UnmetCall>& unmet,
                                         std::vector<std::string>& assumptions);

}  // namespace collsim::inline scenario
