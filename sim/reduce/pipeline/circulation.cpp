// The recurrence of closed rings. A rank's last chunk has either come a long way without waiting, or has
// waited its turn at the ring's slowest stage; the rank ends at the later of the two.

#include <algorithm>

#include "sim/reduce/pipeline/recurrence.hpp"

namespace collsim::inline reduce {
namespace {

/// One channel's ring.
class Circuit {
 public:
  /// `stages` are in the order that data flows.
  explicit Circuit(std::vector<int> stages) : stages_(std::move(stages)) {}

  void measure(const StageGraph& graph) {
    lanes_.clear();
    const StageGraph::Stage& first = graph.stages()[stages_.front()];
    chunks_ = first.cost->steps / graph.slices();
    hops_ = chunks_ - first.cost->steps / graph.steps_a_round();  // A round's first chunk is the rank's own.
    slowest_ = stages_.front();
    way_ = {};

    Pass slice;
    for (const int index : stages_) {
      const StageGraph::Stage& stage = graph.stages()[index];
      const StageGraph::Input& input = graph.inputs(index).front();
      Pass given;
      if (!lanes_.empty()) given.include(slice, input.latency);
      const Time start = given.usable_by(stage);
      slice = given.through(stage, start);
      charge_step(way_, stage, slice.end - given.end);
      way_[Limit::latency] += input.latency;
      if (stage.all > graph.stages()[slowest_].all) slowest_ = index;

      if (!lanes_.empty()) {
        lanes_.back().slack += static_cast<double>(input.window) / graph.slices();
        lanes_.back().credit += input.credit;
      }
      if (stage.kernel >= 0) lanes_.push_back({stage.kernel, start});
      lanes_.back().period = std::max(lanes_.back().period, stage.all / chunks_);
    }
    const StageGraph::Input& closing = graph.inputs(stages_.front()).front();
    lap_ = slice.end + closing.latency;
    lanes_.back().slack += static_cast<double>(closing.window) / graph.slices();
    lanes_.back().credit += closing.credit;
    period_ = graph.stages()[slowest_].all / chunks_;
  }

  void call(std::span<const Time> starts, std::span<Time> ends) const {
    const auto end_no_sooner = [&](const Lane& lane, Time end) {
      ends[lane.kernel] = std::max(ends[lane.kernel], end);
    };
    follow_chunks(starts, end_no_sooner);
    if (period_ > mean_hop()) wait_at_slow_lanes(starts, end_no_sooner);
  }

  Time duration() const { return std::max(period_, mean_hop()) * chunks_; }

  ByLimit<Time> critical_path(const StageGraph& graph) const {
    ByLimit<Time> path{};
    if (period_ > mean_hop()) {
      charge_all_steps(path, graph.stages()[slowest_], duration());
    } else {
      for (std::size_t kind = 0; kind < path.size(); ++kind)
        path[kind] = way_[kind].scaled(ratio(duration(), lap_));
    }
    return path;
  }

 private:
  /// With the network that follows it, if any does.
  struct Lane {
    int kernel;
    Time reached;      // by a chunk that left the first lane at zero
    Time period;       // the least from one chunk to the next
    double slack = 0;  // the chunks by which it can be ahead of the next lane
    Time credit;
  };

  std::int64_t size() const { return std::ssize(lanes_); }
  Time mean_hop() const { return lap_ / size(); }
  /// From a lane to the next.
  Time hop(std::int64_t lane) const {
    return (lane + 1 < size() ? lanes_[lane + 1].reached : lap_) - lanes_[lane].reached;
  }

  /// A chain of waits from lane i to lane j takes j - i hops, give or take whole laps, and spends the steps
  /// that are left at one lane. Hops take longer, so the longest chain starts within a lap of the farthest
  /// lane.
  void follow_chunks(std::span<const Time> starts, const auto& end_no_sooner) const {
    const Time wait = std::min(period_, mean_hop());
    const Time gain_a_lap = lap_ - wait * size();
    const auto gain = [&](std::int64_t lane) { return lanes_[lane].reached - wait * lane; };
    const auto lead = [&](std::int64_t lane) { return starts[lanes_[lane].kernel] - gain(lane); };

    std::vector<Time> best_from(size(), lead(size() - 1));
    for (std::int64_t lane = size() - 2; lane >= 0; --lane)
      best_from[lane] = std::max(best_from[lane + 1], lead(lane));
    Time best_before = Time() - Time::never() / 2;
    for (std::int64_t farthest = 0; farthest < size(); ++farthest) {
      const std::int64_t laps = (farthest + hops_) / size();
      const std::int64_t lane = (farthest + hops_) % size();
      const Time best = std::max(best_from[farthest], best_before - gain_a_lap);
      end_no_sooner(lanes_[lane], best + gain_a_lap * laps + gain(lane) + wait * chunks_);
      best_before = std::max(best_before, lead(farthest));
    }
  }

  /// A slow lane ends after all its steps. Those behind it need fewer and fewer of them, and so do those
  /// before it, which wait for its credits.
  void wait_at_slow_lanes(std::span<const Time> starts, const auto& end_no_sooner) const {
    struct Queue {
      Time end;
      Time period;
    };
    std::vector<Time> own_ends(size());
    Time start = Time() - Time::never() / 2;
    Queue behind{start};
    for (int lap = 0; lap < 3; ++lap) {
      for (std::int64_t index = 0; index < size(); ++index) {
        const Lane& lane = lanes_[index];
        start = std::max(start, starts[lane.kernel]);
        if (lane.period > mean_hop()) own_ends[index] = start + lane.period * chunks_;
        if (lane.period > mean_hop() && own_ends[index] >= behind.end)
          behind = {own_ends[index], lane.period};
        if (behind.period > Time()) end_no_sooner(lane, behind.end);
        start += hop(index) - period_;
        behind.end += hop(index) - behind.period;
      }
    }
    Queue before{};
    for (int lap = 0; lap < 2; ++lap) {
      for (std::int64_t index = size() - 1; index >= 0; --index) {
        const Lane& lane = lanes_[index];
        before.end -= std::max(before.period.scaled(lane.slack) - lane.credit - hop(index), Time());
        if (own_ends[index] >= before.end) before = {own_ends[index], lane.period};
        end_no_sooner(lane, before.end);
      }
    }
  }

  std::vector<int> stages_;
  std::vector<Lane> lanes_;
  std::int64_t chunks_ = 0;  // that each lane moves
  std::int64_t hops_ = 0;    // in the longest chain of those
  Time lap_;
  ByLimit<Time> way_{};  // what that goes to
  int slowest_ = 0;
  Time period_;  // of that stage
};

class Circulation final : public Recurrence {
 public:
  explicit Circulation(const StageGraph& graph) : graph_(graph) {
    std::vector<bool> placed(graph.stages().size());
    const auto before = [&](int stage) { return graph.inputs(stage).front().from; };
    for (int first = 0; first < std::ssize(placed); ++first) {
      // A ring is opened behind the network, where a slice comes whole.
      if (placed[first] || graph.stages()[before(first)].kernel >= 0) continue;
      std::vector<int> stages;
      for (int stage = before(first); !placed[stage]; stage = before(stage))
        placed[stages.emplace_back(stage)] = true;
      std::ranges::reverse(stages);
      circuits_.emplace_back(std::move(stages));
    }
  }

  void restart(int /*calls*/) override {
    for (Circuit& circuit : circuits_) circuit.measure(graph_);
  }

  void call(std::span<const Time> starts, std::span<Time> ends) override {
    for (const Circuit& circuit : circuits_) circuit.call(starts, ends);
  }

  ByLimit<Time> critical_path() const override {
    return std::ranges::max_element(circuits_, {}, &Circuit::duration)->critical_path(graph_);
  }

 private:
  const StageGraph& graph_;
  std::vector<Circuit> circuits_;
};

}  // namespace

std::unique_ptr<Recurrence> make_circulation(const StageGraph& graph) {
  return std::make_unique<Circulation>(graph);
}

}  // namespace collsim::inline reduce
