#pragma once

#include <boost/container/small_vector.hpp>

#include <optional>
#include <string>
#include <vector>

#include "model/schedule/schedule.hpp"
#include "sim/timing/gpu/lane_costs.hpp"
#include "sim/timing/gpu/lane_observer.hpp"
#include "sim/timing/transport/wiring.hpp"

namespace collsim::inline timing {

class Block;

/// Runs one lane of a schedule on the clock.
class LaneProcess final : public Process {
 public:
  LaneProcess(EventLoop& loop, const Schedule& schedule, const Lane& lane, Wiring& wiring, Block& block);

  const Lane& lane() const { return lane_; }
  std::int64_t transfers() const { return transfers_; }

  void watch(LaneObserver& observer) { observer_ = &observer; }
  /// Begins the lane's part of the next call.
  void start(const Stamp& stamp);
  void wake() override;
  void resume() override;

  /// If the lane is held up by a peer: "rank 3 waits on channel 0 for data from rank 2".
  std::optional<std::string> describe_wait() const;

 private:
  /// Ports and their routes usually fit inside the process, which the event loop loads ahead as one piece.
  template <class T, std::size_t count>
  using Inline = boost::container::small_vector<T, count>;

  struct Port : EndTerms {
    Inline<Leg, 2> legs;
    std::int64_t next = 0;  // message number, which carries on from call to call
    bool direct = true;
    bool opens_call = true;            // of an output, until it has sent in this call
    const Message* message = nullptr;  // of an input, once the current step has it
  };
  struct Wait {
    int connection;
    Side side;
  };

  std::span<Port> receiving() {
    return {inputs_.data() + step_.receives.first, static_cast<std::size_t>(step_.receives.count)};
  }
  std::span<Port> sending() {
    return {outputs_.data() + step_.sends.first, static_cast<std::size_t>(step_.sends.count)};
  }
  void load_step();
  /// Whether the step passes its bytes on as it goes, and not all at its end.
  bool streams() const { return costs_.granule() > Bytes() && step_.data.bytes() > costs_.granule(); }
  bool can_start();
  void begin_step();
  bool has_tails();
  void await_end();
  bool end_step();
  void report_step(Time start, Limit limit);

  Stamp clock_;
  Step step_;
  std::int64_t index_ = 0;
  std::int64_t transfers_ = 0;
  Time own_time_;  // what its steps of this call would take if they waited for nothing
  Inline<Port, 1> inputs_;
  Inline<Port, 1> outputs_;
  const Schedule& schedule_;
  const Lane& lane_;
  LaneCosts costs_;
  Block& block_;
  LaneObserver* observer_ = nullptr;
  bool shares_sm_ = true;
  bool moving_ = false;  // a step has begun
  Time turn_;            // what that step takes for its first or last granule
  Transfer transfer_{*this};
  std::optional<Wait> wait_;
};

}  // namespace collsim::inline timing
