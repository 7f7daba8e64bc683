#pragma once

#include <deque>
#include <functional>

#include "sim/reduce/exchange/handovers.hpp"
#include "sim/timing/gpu/kernel.hpp"
#include "sim/timing/gpu/launcher.hpp"

namespace collsim::inline reduce {

/// One communicator's kernels, batch by batch.
class BatchRun {
 public:
  /// A batch that has ended.
  struct Report {
    int team;
    int channel;
    const Stamp& start;
    const Stamp& end;
    Bytes sent;  // by one member
  };

  BatchRun(EventLoop& loop, Roads& roads, Party& party);

  void watch(std::function<void(const Report&)> observer) { observer_ = std::move(observer); }
  /// The launcher counts ranks among those that are simulated.
  void start(Launcher& launcher);
  std::int64_t transfers() const { return handovers_.transfers(); }
  /// Of the busiest SM, until `end`.
  double sm_utilisation(Time end) const;

 private:
  /// Runs one queue of batches.
  struct Channel final : Process {
    Channel(EventLoop& loop, BatchRun& of) : Process(loop), run(of) {}
    void resume() override { run.start_batch(*this); }
    void wake() override { resume_at(clock.at()); }

    BatchRun& run;
    int batch = end_of_list;
    int pending = 0;  // its sends and receives
    Bytes sent;
    Time own_time;
    Time own_time_of_batch;
    Stamp started;
    Stamp clock;
  };

  struct TeamKernel {
    KernelStart start;
    Time batch_setup;
    int calls_started = 0;
    int running = 0;
    Stamp clock;
  };

  void start_call(int team);
  void start_batch(Channel& channel);
  void end_part(const Handovers::Ending& ending);

  const Teams& teams_;
  const Batches& batches_;
  Handovers handovers_;
  std::function<void(const Report&)> observer_;
  Launcher* launcher_ = nullptr;
  std::vector<TeamKernel> kernels_;  // by simulated team
  std::deque<Channel> channels_;     // of the queues that have batches
  std::vector<Channel*> by_queue_;
};

}  // namespace collsim::inline reduce
