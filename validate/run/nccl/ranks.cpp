#include "validate/run/nccl/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <sstream>

#include "validate/run/cuda/staging.hpp"
#include "validate/run/data/test_data.hpp"
#include "validate/run/group/tcp_socket.hpp"

namespace collsim::run {
namespace {

constexpr int least_samples = 5;
constexpr Time least_sampling = Time::from_us(80'000);

NcclLibrary::UniqueId share_id(const NcclRank& rank, const Meeting& meeting) {
  std::string own;
  if (rank.rank == 0) {
    for (const char byte : rank.library->make_unique_id().bytes)
      own += fmt::format("{} ", static_cast<int>(static_cast<unsigned char>(byte)));
  }
  std::istringstream numbers(meeting.first_text(own));
  NcclLibrary::UniqueId id{};
  for (char& byte : id.bytes) {
    int number = 0;
    numbers >> number;
    byte = static_cast<char>(number);
  }
  return id;
}

/// `run` makes so many calls back to back, and waits for them.
std::vector<Time> take_samples(const std::function<void(int)>& run, int iterations, const Meeting& meeting) {
  std::vector<Time> samples;
  Time sampled;  // the same on every rank, so that all stop together
  for (int sample = 0; sample <= least_samples || sampled < least_sampling; ++sample) {
    meeting.first_text("");
    // Otherwise a rank would time its wait for those that were told later.
    if (!meeting.punctual) run(1);
    const net::Stopwatch watch;
    run(iterations);
    const Time period = meeting.mean(watch.elapsed() / iterations);
    if (sample > 0) sampled += samples.emplace_back(period) * iterations;  // The first warms up.
  }
  return samples;
}

struct RankBuffers {
  std::unique_ptr<Memory> memory;
  GpuStream stream;
};

}  // namespace

std::string first_of(const std::vector<std::string>& texts) {
  const auto first = std::ranges::find_if(texts, [](const std::string& text) { return !text.empty(); });
  return first != texts.end() ? *first : "";
}

void time_nccl_calls(const NcclRank& rank, const std::vector<TimedCall>& calls, const Meeting& meeting,
                     const TimingSink& report) {
  select_gpu(rank.gpu);
  // Never freed, as the process soon ends: after a failure, freeing would wait for a kernel that is stuck.
  RankBuffers& buffers = *std::make_unique<RankBuffers>(RankBuffers{make_gpu_memory(rank.gpu), {}}).release();
  // An allocation can wait for another rank's kernel, which would be waiting for this rank.
  Bytes largest;
  for (const TimedCall& timed : calls) largest = std::max(largest, timed.call.size);
  const Memory::Areas areas = buffers.memory->reserve(largest, largest, {}, 0);
  const NcclLibrary::Rank handles{rank.library->join(share_id(rank, meeting), rank.ranks, rank.rank),
                                  rank.rank,
                                  rank.ranks,
                                  areas.input,
                                  areas.output,
                                  buffers.stream.handle()};
  for (const TimedCall& timed : calls) {
    const TestData data(timed.call, rank.ranks, rank.rank, *buffers.memory, areas);
    data.fill_input();
    data.clear_output();
    const auto run = [&](int count) {
      for (int i = 0; i < count; ++i) rank.library->enqueue(timed.call, handles);
      buffers.stream.synchronize();
    };
    NcclTiming timing{take_samples(run, timed.iterations, meeting)};
    timing.fault = meeting.first_text(data.find_fault().value_or(""));
    if (rank.rank == 0) report(timing);
  }
}

}  // namespace collsim::run
