#include "sim/run.hpp"

#include <numeric>

#include "sim/parallel.hpp"

namespace collsim {

std::vector<CallResult> run_calls(const System& system, const std::vector<Call>& calls,
                                  const RunOptions& options) {
  std::vector<CallResult> results;
  results.reserve(calls.size());
  for (const Call& call : calls) results.push_back({call, system.plan().choose(call)});
  if (options.plan_only) return results;

  // The largest go first, so that no thread is left alone with one at the end.
  std::vector<std::size_t> order(calls.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return calls[i].size; });
  if (options.progress != nullptr) options.progress->total += static_cast<int>(calls.size());
  parallel_for(order.size(), options.jobs, [&](std::size_t i) {
    CallResult& result = results[order[i]];
    result.timing = predict(system, result.call, result.choice, options);
    if (options.progress != nullptr) ++options.progress->done;
  });
  return results;
}

}  // namespace collsim
