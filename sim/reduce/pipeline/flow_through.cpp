// The recurrence of trees and chains.

#include <algorithm>

#include "sim/reduce/pipeline/recurrence.hpp"

namespace collsim::inline reduce {
namespace {

/// Each stage after its inputs. The search goes depth first, which keeps the stages of a machine together.
std::vector<int> order_by_inputs(const StageGraph& graph) {
  const auto count = static_cast<int>(graph.stages().size());
  std::vector<int> order;
  order.reserve(count);
  std::vector<bool> placed(count);
  std::vector<int> open;
  for (int last = 0; last < count; ++last) {
    if (!placed[last]) open.push_back(last);
    while (!open.empty()) {
      const std::span<const StageGraph::Input> inputs = graph.inputs(open.back());
      const auto missing =
          std::ranges::find_if(inputs, [&](const auto& input) { return !placed[input.from]; });
      if (missing != inputs.end()) {
        open.push_back(missing->from);
        continue;
      }
      placed[order.emplace_back(open.back())] = true;
      open.pop_back();
    }
  }
  return order;
}

class FlowThrough final : public Recurrence {
 public:
  explicit FlowThrough(const StageGraph& graph)
      : graph_(graph), order_(order_by_inputs(graph)), states_(order_.size()) {}

  void restart(int calls) override {
    calls_ = calls;
    std::ranges::fill(states_, State());
  }

  void call(std::span<const Time> starts, std::span<Time> ends) override {
    for (const int index : order_) pass_first(index, starts);
    graph_.for_each_shared_part([&](std::span<const StageGraph::Share> shares,
                                    const StageGraph::SharedPart& part) { share_fairly(shares, part); });
    for (const int index : order_) pass_last(index);
    if (hold_senders_back()) {
      for (const int index : order_) pass_last(index);
    }
    for (int index = 0; index < std::ssize(states_); ++index) {
      const int kernel = graph_.stages()[index].kernel;
      if (kernel < 0) continue;
      ends[kernel] = std::max(ends[kernel], states_[index].last.end);
      // A proxy posts no receive for a call until the call before is consumed.
      for (const StageGraph::Input& input : graph_.inputs(index)) {
        if (graph_.stages()[input.from].cost->lead_limit != Limit::proxy_thread) continue;
        Time& reopens = states_[input.from].reopens;
        reopens = std::max(reopens, states_[index].last.end + input.credit);
      }
    }
  }

  ByLimit<Time> critical_path() const override {
    ByLimit<Time> path{};
    const auto end_of = [](const State& state) { return state.last.end; };
    auto index = static_cast<int>(std::ranges::max_element(states_, {}, end_of) - states_.begin());
    for (Pass State::*slice = &State::last;;) {
      const StageGraph::Stage& stage = graph_.stages()[index];
      const State& state = states_[index];
      const auto arrival = [&](const StageGraph::Input& input) {
        return (states_[input.from].*slice).end + input.latency;
      };
      const std::span<const StageGraph::Input> inputs = graph_.inputs(index);
      const auto latest = std::ranges::max_element(inputs, {}, arrival);
      if (latest != inputs.end() && arrival(*latest) + stage.step >= (state.*slice).end) {
        charge_step(path, stage, (state.*slice).end - arrival(*latest));
        path[Limit::latency] += latest->latency;
        index = latest->from;
      } else if (slice == &State::last) {
        if (state.held_by) {
          path[*state.held_by] += state.last.end - state.first.end;
        } else {
          charge_all_steps(path, stage, state.last.end - state.first.end);
        }
        slice = &State::first;
      } else {
        charge_step(path, stage, stage.step);
        return path;
      }
    }
  }

 private:
  struct State {
    Pass first;
    Pass last;
    Time first_start;
    Time last_start;               // if its inputs keep up
    Time period;                   // of the steps before that
    Time reopens;                  // the earliest start of the next call
    std::optional<Limit> held_by;  // if that is later than it would be by itself
    int ahead = 0;                 // of the slow stage that holds it back, in steps
  };

  struct Stream {
    Time start;
    Time work;  // once it has begun, on the clock of what each stream has been served
    const StageGraph::Share* share;
  };

  void pass_first(int index, std::span<const Time> starts) {
    const StageGraph::Stage& stage = graph_.stages()[index];
    State& state = states_[index];
    Pass given;
    for (const StageGraph::Input& input : graph_.inputs(index))
      given.include(states_[input.from].first, input.latency);
    const Time start =
        std::max({given.usable_by(stage), state.reopens, stage.kernel >= 0 ? starts[stage.kernel] : Time()});
    state.first = given.through(stage, start);
    state.first_start = start;
    state.last_start = start + stage.all - stage.step;
    state.held_by.reset();
    state.ahead = 0;
  }

  /// Each stage's work comes to a link as a stream from its first step on, and the link serves those that it
  /// has in equal parts. Streams of a tree begin at different times, and the early ones have the link to
  /// themselves for a while.
  void share_fairly(std::span<const StageGraph::Share> shares, const StageGraph::SharedPart& part) {
    streams_.clear();
    for (const StageGraph::Share& share : shares)
      streams_.push_back({states_[share.stage].first_start, graph_.work_of(share, part), &share});
    Time work;
    for (const Stream& stream : streams_) work += stream.work;
    const Time lost = graph_.time_lost(work);
    std::ranges::sort(streams_, {}, &Stream::start);

    // Calls follow each other down a chain, so streams that miss each other in one call may meet over the
    // loop.
    const Time period = work - (streams_.back().start - streams_.front().start) / calls_;
    for (const Stream& stream : streams_) {
      Time& reopens = states_[stream.share->stage].reopens;
      reopens = std::max(reopens, stream.start + period);
    }

    Time now;
    Time served;  // to each stream that has been there all along
    std::size_t ended = 0;
    for (std::size_t begun = 0; ended < streams_.size();) {
      const auto sharing = static_cast<std::int64_t>(begun - ended);
      const Time next_end = sharing > 0 ? now + (streams_[ended].work - served) * sharing : Time::never();
      if (begun < streams_.size() && streams_[begun].start < next_end) {
        if (sharing > 0) served += (streams_[begun].start - now) / sharing;
        now = streams_[begun].start;
        streams_[begun].work += served;
        for (std::size_t place = begun++; place > ended && streams_[place].work < streams_[place - 1].work;
             --place)
          std::swap(streams_[place], streams_[place - 1]);
        continue;
      }
      const Stream& stream = streams_[ended++];
      now = next_end;
      served = stream.work;
      State& state = states_[stream.share->stage];
      const StageGraph::Stage& stage = graph_.stages()[stream.share->stage];
      const Time last_start = now + lost - stage.step + (part.is_thread ? Time() : stage.lead);
      if (last_start <= state.last_start) continue;
      state.last_start = last_start;
      state.held_by = part.kind;
    }
  }

  void pass_last(int index) {
    const StageGraph::Stage& stage = graph_.stages()[index];
    State& state = states_[index];
    Pass given;
    for (const StageGraph::Input& input : graph_.inputs(index))
      given.include(states_[input.from].last, input.latency);
    state.last = given.through(stage, std::max(state.last_start, given.usable_by(stage)));
  }

  /// A sender can be only a window ahead of a slow receiver, and that delays its other receivers too.
  bool hold_senders_back() {
    bool any = false;
    for (auto index = order_.rbegin(); index != order_.rend(); ++index) {
      State& state = states_[*index];
      const StageGraph::Stage& stage = graph_.stages()[*index];
      const std::int64_t steps = stage.cost->steps;
      if (state.ahead == 0 && steps > 1) state.period = (state.last_start - state.first_start) / (steps - 1);
      for (const StageGraph::Input& input : graph_.inputs(*index)) {
        const Time credit = state.last_start + stage.step - state.period * input.window + input.credit;
        State& sender = states_[input.from];
        if (state.ahead + input.window >= steps || credit <= sender.last_start) continue;
        sender.last_start = credit;
        sender.period = state.period;
        sender.held_by = state.held_by.value_or(stage.paced_by);
        sender.ahead = state.ahead + input.window;
        any = true;
      }
    }
    return any;
  }

  const StageGraph& graph_;
  int calls_ = 1;
  std::vector<int> order_;
  std::vector<State> states_;  // by stage
  std::vector<Stream> streams_;
};

}  // namespace

std::unique_ptr<Recurrence> make_flow_through(const StageGraph& graph) {
  return std::make_unique<FlowThrough>(graph);
}

}  // namespace collsim::inline reduce
