#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "validate/check/expectation.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

/// A few of a run's sizes, at which changes to its healthy job are timed.
class Probes {
 public:
  /// All three must outlive it. A run that is not slow has only its largest size as a probe.
  Probes(const Experiment& healthy, const CheckedRun& run, const RunOptions& options);

  const System& system() const { return healthy_.system(); }
  std::size_t size() const { return indices_.size(); }
  /// The largest is first.
  const CheckedPoint& operator[](std::size_t probe) const { return points_[indices_[probe]]; }
  /// Among the run's points.
  std::size_t index_of(std::size_t probe) const { return indices_[probe]; }

  /// Whether screening gives rough times, which are not to be shown.
  bool are_rough() const { return are_rough_; }
  /// False if screening is rough, and a change would leave the job to the event engine for a long time.
  bool can_afford(const Edits& change) const;
  /// The job's times with a change, at so many of the probes. Empty if it could not run so.
  std::vector<Time> screen(const Edits& change, std::size_t count) const;
  /// The same at one probe.
  std::optional<Time> screen_at(const Edits& change, std::size_t probe) const;
  /// Its full predictions with a change that can run: at the largest probe, and wherever else they are quick.
  std::vector<std::optional<Time>> predict(const Edits& change) const;

 private:
  using Changed = std::pair<Edits, Experiment>;

  /// The times of a change at the first probes.
  struct Screened {
    std::vector<Time> times;
    std::map<Algorithm, std::optional<int>> seeds;  // A smaller call's flows are among a larger one's.
  };

  /// Throws CannotRun.
  Experiment with(const Edits& change) const;
  /// Throws CannotRun.
  Time time_of(const Edits& change, std::size_t probe, Screened& larger) const;

  const Experiment& healthy_;
  const std::vector<CheckedPoint>& points_;
  const RunOptions& options_;
  std::vector<std::size_t> indices_;
  bool are_rough_ = false;
  std::vector<double> corrections_;  // the healthy job's full prediction over its screened time
  mutable std::mutex mutex_;
  mutable std::deque<Changed> recent_;  // Planning can take longer than screening.
  mutable std::map<Edits, Screened> screened_;
};

}  // namespace collsim::check
