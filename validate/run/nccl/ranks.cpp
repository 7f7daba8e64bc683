#include "validate/run/nccl/ranks.hpp"

#include <algorithm>
#include <barrier>
#include <chrono>
#include <numeric>
#include <thread>

#include "validate/run/cuda/staging.hpp"
#include "validate/run/data/test_data.hpp"

namespace collsim::run {
namespace {

constexpr int least_samples = 5;
constexpr Time least_sampling = Time::from_us(80'000);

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
    const auto memory = make_gpu_memory(ranks_[rank].gpu);
    const Memory::Areas areas = memory->reserve(largest, largest, {}, 0);
    const GpuStream stream;
    barrier_.arrive_and_wait();
    const NcclLibrary::Rank handles{ranks_[rank].library->join(id_, size(), rank),
                                    rank,
                                    size(),
                                    areas.input,
                                    areas.output,
                                    stream.handle()};
    for (const Call& call : calls_) {
      const NcclTiming timing = measure(call, TestData(call, size(), rank, *memory, areas), stream, handles);
      if (rank == 0) report(timing);
    }
  }

  int size() const { return static_cast<int>(ranks_.size()); }

 private:
  NcclTiming measure(const Call& call, const TestData& data, const GpuStream& stream,
                     const NcclLibrary::Rank& handles) {
    const int rank = handles.rank;
    data.fill_input();
    data.clear_output();

    NcclTiming timing;
    const int iterations = iterations_(call);
    Time sampled;  // the same on every rank, so that all stop together
    for (int sample = 0; sample <= least_samples || sampled < least_sampling; ++sample) {
      barrier_.arrive_and_wait();
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < iterations; ++i) ranks_[rank].library->enqueue(call, handles);
      stream.synchronize();
      periods_[rank] = Time::from_seconds(
                           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()) /
                       iterations;
      barrier_.arrive_and_wait();
      if (sample == 0) continue;  // It warms up.
      sampled +=
          timing.samples.emplace_back(std::accumulate(periods_.begin(), periods_.end(), Time()) / size()) *
          iterations;
    }

    right_[rank] = static_cast<char>(!data.find_fault());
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

}  // namespace collsim::run
