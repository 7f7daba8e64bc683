#include "validate/nccl/ranks.hpp"

#include <algorithm>
#include <barrier>
#include <chrono>
#include <numeric>
#include <thread>

#include "model/schedule/span.hpp"
#include "validate/cuda/staging.hpp"

namespace collsim {
namespace {

constexpr int least_samples = 5;
constexpr Time least_sampling = Time::from_us(80'000);

/// A buffer whose elements follow from their addresses, small enough for sums of floats to be exact.
std::vector<float> pattern(const Span& span, int factor, int offset) {
  std::vector<float> values;
  values.reserve(span.bytes() / 4_B);
  for (int range = 0; range < span.count; ++range) {
    const std::int64_t first = (span.offset + span.stride * range) / 4_B;
    for (std::int64_t i = 0; i < span.size / 4_B; ++i)
      values.push_back(static_cast<float>(((first + i) % 8191 + 1) * factor + offset));
  }
  return values;
}

class Team {
 public:
  Team(const std::vector<NcclRank>& ranks, const std::vector<Call>& calls, const Iterations& iterations)
      : ranks_(ranks),
        calls_(calls),
        iterations_(iterations),
        id_(ranks[0].library->make_unique_id()),
        barrier_(size()),
        periods_(ranks.size()),
        right_(ranks.size()) {}

  void run(int rank, const std::function<void(const NcclTiming&)>& report) {
    select_gpu(ranks_[rank].gpu);
    // An allocation can wait for another rank's kernel, which would be waiting for this rank.
    const Bytes largest = std::ranges::max(calls_, {}, &Call::size).size;
    const Member member{rank, DeviceBuffer(largest), DeviceBuffer(largest)};
    barrier_.arrive_and_wait();
    const NcclLibrary::Rank handles{ranks_[rank].library->join(id_, size(), rank),
                                    rank,
                                    size(),
                                    member.input.data(),
                                    member.output.data(),
                                    member.stream.handle()};
    for (const Call& call : calls_) {
      const NcclTiming timing = measure(call, member, handles);
      if (rank == 0) report(timing);
    }
  }

  int size() const { return static_cast<int>(ranks_.size()); }

 private:
  struct Member {
    int rank;
    DeviceBuffer input;
    DeviceBuffer output;
    GpuStream stream;
  };

  NcclTiming measure(const Call& call, const Member& member, const NcclLibrary::Rank& handles) {
    const int rank = member.rank;
    const bool sums = reduces(call.collective);
    const Span in = input_span(call, size(), rank);
    const Span out = output_span(call, size(), rank);
    std::vector<float> result(out.bytes() / 4_B);
    member.input.upload(pattern(in, 1, sums ? rank : 0).data(), in.bytes());
    member.output.upload(result.data(), out.bytes());

    NcclTiming timing;
    const int iterations = iterations_(call);
    Time sampled;  // the same on every rank, so that all stop together
    for (int sample = 0; sample <= least_samples || sampled < least_sampling; ++sample) {
      barrier_.arrive_and_wait();
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < iterations; ++i) ranks_[rank].library->enqueue(call, handles);
      member.stream.synchronize();
      periods_[rank] = Time::from_seconds(
                           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()) /
                       iterations;
      barrier_.arrive_and_wait();
      if (sample == 0) continue;  // It warms up.
      sampled +=
          timing.samples.emplace_back(std::accumulate(periods_.begin(), periods_.end(), Time()) / size()) *
          iterations;
    }

    member.output.download(result.data(), out.bytes());
    right_[rank] = static_cast<char>(
        result == (sums ? pattern(out, size(), size() * (size() - 1) / 2) : pattern(out, 1, 0)));
    barrier_.arrive_and_wait();
    timing.right = std::ranges::count(right_, 0) == 0;
    return timing;
  }

  const std::vector<NcclRank>& ranks_;
  const std::vector<Call>& calls_;
  const Iterations& iterations_;
  NcclLibrary::UniqueId id_;
  std::barrier<> barrier_;
  std::vector<Time> periods_;  // by rank
  std::vector<char> right_;
};

}  // namespace

void time_nccl_calls(const std::vector<NcclRank>& ranks, const std::vector<Call>& calls,
                     const Iterations& iterations, const std::function<void(const NcclTiming&)>& report,
                     const std::function<void(const std::string&)>& abandon) {
  Team team(ranks, calls, iterations);
  std::vector<std::jthread> threads;
  threads.reserve(ranks.size());
  for (int rank = 0; rank < team.size(); ++rank) {
    threads.emplace_back([&, rank] {
      try {
        team.run(rank, report);
      } catch (const std::exception& error) {
        abandon(error.what());
      }
    });
  }
}

}  // namespace collsim
