#include "sim/fastest.hpp"

#include <map>
#include <mutex>

#include "sim/predict.hpp"

namespace collsim {
namespace {

/// NCCL's estimates are often off by a factor of two, so only a far worse one rules a candidate out.
constexpr double hopeless_estimate = 4;

Candidate simulate_candidates(const System& system, const Call& call) {
  const std::vector<Candidate> candidates = system.plan().candidates(call);
  std::optional<std::pair<Time, Candidate>> best;
  for (const Candidate& candidate : candidates) {
    if (best && candidate.estimate.us() > hopeless_estimate * candidates.front().estimate.us()) break;
    const Choice choice = system.plan().choose(call, candidate.algorithm, candidate.protocol);
    const Time time = predict(system, call, choice, {}).time;
    if (!best || time < best->first) best = {time, candidate};
  }
  return best.value().second;
}

class Verdicts {
 public:
  explicit Verdicts(System system) : system_(std::move(system)) {}

  Candidate on(const Call& call) {
    Verdict& verdict = entry(call);
    const std::lock_guard lock(verdict.judging);
    if (!verdict.pick) verdict.pick = simulate_candidates(system_, call);
    return *verdict.pick;
  }

 private:
  struct Verdict {
    std::mutex judging;
    std::optional<Candidate> pick;
  };

  Verdict& entry(const Call& call) {
    const std::lock_guard lock(listing_);
    return verdicts_[{call.collective, call.size, call.type, call.op, call.root}];
  }

  System system_;
  std::mutex listing_;
  std::map<std::tuple<Collective, Bytes, DataType, ReduceOp, int>, Verdict> verdicts_;
};

}  // namespace

Plan::Judge fastest_on(System system) {
  return [verdicts = std::make_shared<Verdicts>(std::move(system))](const Call& call) {
    return verdicts->on(call);
  };
}

}  // namespace collsim
