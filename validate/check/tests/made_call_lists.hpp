#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <numeric>
#include <string>
#include <vector>

namespace collsim::check {

/// Writes what PyTorch's flight recorder would dump of one rank.
class MadeDump {
 public:
  explicit MadeDump(int world_size) : ranks_(world_size) { std::iota(ranks_.begin(), ranks_.end(), 0); }

  /// A time of 0 is left out, as without TORCH_NCCL_ENABLE_TIMING. Groups "0" and "1" both have all ranks.
  MadeDump& call(std::string_view name, std::int64_t bytes, double us = 0,
                 std::string_view state = "completed", int group = 0) {
    const bool is_message = name.starts_with("send") || name.starts_with("recv");
    ++(is_message ? messages_ : collectives_[group]);
    entries_.push_back(fmt::format(
        R"({{"record_id":{0},"profiling_name":"nccl:{1}","process_group":["{2}","g{2}"],"collective_seq_id":{3},)"
        R"("p2p_seq_id":{4},"input_sizes":[[{5}]],"input_dtypes":["Float"],"output_sizes":[[{5}]],"state":"{6}"{7}}})",
        entries_.size(), name, group, collectives_[group], messages_, bytes / 4, state,
        us > 0 ? fmt::format(R"(,"duration_ms":{})", us / 1000) : ""));
    return *this;
  }
  MadeDump& stuck_in(std::string_view name, std::int64_t bytes, int group = 0) {
    return call(name, bytes, 0, "scheduled", group);
  }

  std::string json() const {
    return fmt::format(R"({{"entries":[{0}],"pg_config":{{"0":{{"desc":"g0","name":"0","ranks":"{1}"}},)"
                       R"("1":{{"desc":"g1","name":"1","ranks":"{1}"}}}}}})",
                       fmt::join(entries_, ","), ranks_);
  }

 private:
  std::vector<int> ranks_;
  std::vector<std::string> entries_;
  std::array<int, 2> collectives_{};
  int messages_ = 0;
};

/// A line of NCCL_DEBUG_SUBSYS=COLL, for an all-reduce of floats among all ranks of one host.
inline std::string logged_all_reduce(int rank, int ranks, int op_count, std::int64_t bytes) {
  return fmt::format(
      "host:{0}:{0} [{1}] NCCL INFO AllReduce: opCount {2:x} sendbuff 0x1 recvbuff 0x1 count {3} "
      "datatype 7 op 0 root 0 comm 0xa [nranks={4}] stream 0x7\n",
      100 + rank, rank, op_count, bytes / 4, ranks);
}

}  // namespace collsim::check
