#pragma once

#include <memory>
#include <span>

#include "sim/reduce/pipeline/stage_graph.hpp"

namespace collsim::inline reduce {

/// When a stage's slice can be started on by the next stage, and when it is through.
struct Pass {
  Time head;
  Time end;

  void include(const Pass& other, Time latency) {
    head = std::max(head, other.head + latency);
    end = std::max(end, other.end + latency);
  }
  /// When a stage can start on this as its input.
  Time usable_by(const StageGraph::Stage& stage) const { return stage.cost->turn ? head : end; }
  /// What that stage makes of it, if it starts then.
  Pass through(const StageGraph::Stage& stage, Time start) const {
    const Time turn = stage.cost->turn.value_or(Time());
    const Time done = std::max(start + stage.step, end + turn);
    return {stage.cost->passes_head_on ? start + turn : done, done};
  }
};

/// Works out when each kernel ends a call from when each starts it. With fixed durations, a stage's slices
/// follow each other evenly, so only the first and the last are followed, and the cost does not depend on
/// their number.
class Recurrence {
 public:
  virtual ~Recurrence() = default;

  /// `ends` must come no later than the answer, which takes its place.
  virtual void call(std::span<const Time> starts, std::span<Time> ends) = 0;
  /// Begins a loop of so many calls. It must follow `StageGraph::time_stages`.
  virtual void restart(int calls) = 0;
  /// What the time from the start of the last call to its latest end went to.
  virtual ByLimit<Time> critical_path() const = 0;
};

/// For graphs that have no cycle: trees and chains.
std::unique_ptr<Recurrence> make_flow_through(const StageGraph& graph);
std::unique_ptr<Recurrence> make_circulation(const StageGraph& graph);

/// Adds some of the time of a stage's step, or of all its steps, to a critical path.
inline void charge_step(ByLimit<Time>& path, const StageGraph::Stage& stage, Time time) {
  const Time lead = std::min(time, stage.cost->lead.alone);
  path[stage.cost->lead_limit] += lead;
  path[stage.limit] += time - lead;
}
inline void charge_all_steps(ByLimit<Time>& path, const StageGraph::Stage& stage, Time time) {
  const StageCost& cost = *stage.cost;
  const bool by_itself =
      stage.paced_by == cost.move_limit && stage.cost->fixed > Time() && stage.limit == Limit::channel;
  const Time fixed = by_itself ? time.scaled(std::min(1.0, ratio(cost.fixed, stage.all))) : Time();
  path[Limit::latency] += fixed;
  path[stage.paced_by] += time - fixed;
}

}  // namespace collsim::inline reduce
