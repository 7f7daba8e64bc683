#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "sim/timing/gpu/call_run.hpp"
#include "sim/timing/record/link_meters.hpp"

namespace collsim::inline timing {

/// Writes down one simulated call.
class CallRecorder final : private LaneObserver {
 public:
  CallRecorder(const RecordLimits& limits, const Folding& folding) : limits_(limits), folding_(folding) {}

  /// For the hardware, before anything is wired to it.
  LinkMeters& meters() { return meters_; }
  void watch(CallRun& run, const System& communicator, const Schedule& schedule);
  /// Runs every event.
  CallRecord record(EventLoop& loop);

 private:
  struct Communicator {
    CallRun* run;
    System system;
    const Schedule* schedule;
  };
  struct Watched {
    const Communicator* communicator;
    int rank;  // the job's
    int row;
    Time* row_end;
    std::vector<std::int64_t> sent;   // by output
    std::vector<std::int64_t> taken;  // by input
    bool started = false;
  };
  struct Arrival {
    Time first_byte;
    Time last_byte;
  };

  void choose_lanes();
  void watch_lanes(const Communicator& communicator, const std::set<int>& ranks,
                   const std::set<int>& channels);
  void note_shortcuts(const Communicator& communicator);
  void received(Time first_byte, Time last_byte) override { arrivals_.push_back({first_byte, last_byte}); }
  void stepped(const Lane& lane, const Step& step, Time start, Time end, Limit limit) override;
  void sample_links();
  void add_counters();
  bool is_full() const {
    return std::max(std::ssize(timeline_.slices), std::ssize(timeline_.messages) / 2) >= limits_.slices;
  }

  RecordLimits limits_;
  const Folding& folding_;
  LinkMeters meters_;
  Timeline timeline_;
  std::deque<Communicator> communicators_;
  std::unordered_map<const Lane*, Watched> lanes_;
  std::map<std::array<int, 3>, Time> row_ends_;  // by rank, channel and row
  std::vector<Arrival> arrivals_;
  /// The slices that sent each message, by its connection and number.
  std::map<std::pair<const Connection*, std::int64_t>, std::vector<int>> senders_;
  std::int64_t steps_ = 0;  // of the lanes that are watched
  Time last_end_;
  std::set<int> machines_;
  std::vector<const LinkMeters::Meter*> sampled_;
  std::vector<std::vector<Time>> work_done_;  // by the start of each interval, and sampled link
};

}  // namespace collsim::inline timing
