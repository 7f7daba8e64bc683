#include "validate/run/nccl/validate_nccl.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <barrier>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <thread>

#include "validate/run/load/watch.hpp"
#include "validate/run/nccl/case_log.hpp"

namespace collsim::run {
namespace {

constexpr std::string_view failed_rank_mark = "failed ";

/// Where ranks that are threads meet.
class MeetingRoom {
 public:
  explicit MeetingRoom(int ranks) : barrier_(ranks), texts_(ranks), times_(ranks) {}

  Meeting seat(int rank) {
    return {[this, rank](const std::string& own) { return first_of(share(texts_, rank, own)); },
            [this, rank](Time own) {
              const std::vector<Time> all = share(times_, rank, own);
              return std::accumulate(all.begin(), all.end(), Time()) / static_cast<int>(all.size());
            },
            true};
  }

 private:
  template <class T>
  std::vector<T> share(std::vector<T>& board, int rank, const T& own) {
    board[rank] = own;
    barrier_.arrive_and_wait();
    std::vector<T> all = board;
    barrier_.arrive_and_wait();
    return all;
  }

  std::barrier<> barrier_;
  std::vector<std::string> texts_;
  std::vector<Time> times_;
};

class NcclValidation {
 public:
  NcclValidation(const NcclOptions& options, Equipment equipment, const logs::Recorder& recorder)
      : options_(options),
        equipment_(std::move(equipment)),
        recorder_(recorder),
        gpus_(static_cast<int>(equipment_.gpus.size())),
        loopback_(options.loopback || gpus_ == 1 || options.ranks > gpus_) {}

  void run() {
    equipment_.record(recorder_);
    std::vector<WatchedGpu> used(loopback_ ? 1 : options_.ranks.value_or(gpus_));
    for (int gpu = 0; gpu < std::ssize(used); ++gpu) used[gpu] = equipment_.watched(gpu);
    LoadWatch watch(recorder_, equipment_.cores, used);
    for (const NcclSetting& setting : settings_of(options_, loopback_, loopback_ ? 2 : gpus_)) {
      measure(setting);
      watch.check(used);
    }
  }

 private:
  void measure(const NcclSetting& setting) {
    while (loopback_ && std::ssize(copies_) < setting.ranks)
      copies_.emplace_back(equipment_.library, static_cast<int>(copies_.size()));
    const Placement placement{loopback_ ? setting.ranks : 1, loopback_ ? 1 : setting.ranks, loopback_,
                              static_cast<int>(equipment_.cores.size())};
    const std::vector<TimedCall> calls = calls_of(options_, setting, loopback_, placement.nodes);
    CaseLog log(options_, setting, calls, placement, equipment_.version, recorder_);
    const auto receive = [&](const std::string& line) {
      if (line.starts_with(failed_rank_mark)) throw std::runtime_error(line.substr(failed_rank_mark.size()));
      log.receive(line);
    };
    run_in_child([&](const LineSink& send) { run_ranks(setting, calls, log, send); }, receive,
                 options_.patience);
  }

  /// In the child.
  void run_ranks(const NcclSetting& setting, const std::vector<TimedCall>& calls, const CaseLog& log,
                 const LineSink& send) const {
    const NcclEnvironment environment(setting, loopback_, "lo");
    if (loopback_) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);  // Each rank needs its own queues.
    std::deque<NcclLibrary> libraries;
    for (int rank = 0; rank < setting.ranks; ++rank) {
      if (loopback_) setenv(copies_[rank].host_variable().c_str(), fmt::format("rank{}", rank).c_str(), 1);
      libraries.emplace_back(loopback_ ? copies_[rank].path() : equipment_.library);
    }
    const TimingSink report = log.sender(send, [&] { return environment.detected_topology(); });
    MeetingRoom room(setting.ranks);
    std::vector<std::jthread> threads;
    threads.reserve(libraries.size());
    for (int rank = 0; rank < setting.ranks; ++rank) {
      threads.emplace_back([&, rank] {
        try {
          time_nccl_calls({&libraries[rank], loopback_ ? 0 : rank, rank, setting.ranks}, calls,
                          room.seat(rank), report);
        } catch (const std::exception& error) {
          send(fmt::format("{}{}", failed_rank_mark, error.what()));
          _exit(1);
        }
      });
    }
  }

  const NcclOptions& options_;
  Equipment equipment_;
  const logs::Recorder& recorder_;
  int gpus_;
  bool loopback_;
  std::deque<DisguisedNccl> copies_;
};

}  // namespace

void validate_nccl(const NcclOptions& options, const logs::Recorder& recorder) {
  Equipment equipment;
  try {
    run_in_child([&](const LineSink& send) { send(Equipment::inspect(options.library).text()); },
                 [&](const std::string& line) { equipment = Equipment::from_text(line); }, options.patience);
  } catch (const std::runtime_error& error) {
    recorder.add({"nccl", logs::CaseStatus::skipped, error.what()});
    return;
  }
  NcclValidation(options, std::move(equipment), recorder).run();
}

}  // namespace collsim::run
