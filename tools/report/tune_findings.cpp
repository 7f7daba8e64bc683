#include "tools/report/tune_findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/base/unit_text.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/study/gain.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

constexpr double beyond_model_error = 1.1;

std::string verdict(const Tuning& tuning) {
  const std::size_t sizes = tuning.best.results.size();
  const std::string over = sizes > 1 ? fmt::format(", as the geometric mean of {} sizes", sizes) : "";
  const double gain = mean_gain(tuning, tuning.best.results);
  std::string text;
  if (tuning.best.environment == tuning.baseline.environment && !tuning.held_back.empty()) {
    text = fmt::format(
        "Nothing is changed: each setting tried that is more than 2% faster{}{} slows other calls.", over,
        sizes > 1 ? "," : "");
  } else if (tuning.best.environment == tuning.baseline.environment) {
    text = fmt::format("{} are best: no safe setting tried within the limits is more than 2% faster{}.",
                       tuning.defaults_are_best ? "NCCL's defaults" : "The scenario's settings", over);
  } else {
    text = fmt::format("{}Gain over the baseline: {:.2f}x{}.",
                       tuning.defaults_are_best ? "NCCL's defaults are best. " : "", gain, over);
  }
  if (tuning.table)
    text += fmt::format(" Choosing for each size, with the tuner table, gives {:.2f}x.",
                        mean_gain(tuning, tuning.table->results));
  return text;
}

std::string describe_threads(const Tuning& tuning) {
  const std::optional<int> limit = tuning.limits.cores;
  return fmt::format("Busy threads on a node: {}{}; the baseline has {}.", tuning.best.busy_threads,
                     limit ? fmt::format(" of at most {} (--max-cores)", *limit) : "",
                     tuning.baseline.busy_threads);
}

std::string describe_other_calls(const Tuning& tuning) {
  switch (tuning.other_calls) {
    case OtherCalls::none:
      return "No other call was timed (--other-calls none). These settings apply to every communicator of a "
             "process, and may slow any other.";
    case OtherCalls::in_node:
      return "Other calls were timed inside a node only (--other-calls in-node). These settings may slow "
             "those between nodes.";
    case OtherCalls::similar:
      return "No call inside a node takes over 5% longer, nor do the scenario's collectives and sizes on "
             "other "
             "communicators." +
             (tuning.unguarded
                  ? fmt::format(" The proposal {}; if the job makes many such calls, use --other-calls any.",
                                tuning.unguarded->describe())
                  : "");
    default: return "The other collectives, sizes and communicators that such a job has were timed too.";
  }
}

std::string describe_held_back(const Tuning& tuning, const HeldBack& held) {
  constexpr std::array job_makes{"makes only the scenario's calls", "makes its other calls inside a node",
                                 "makes only the scenario's collectives and sizes between nodes"};
  std::vector<std::string> words;
  for (const auto& [variable, value] : held.setting.environment) {
    const auto written = tuning.baseline.environment.find(variable);
    if (written == tuning.baseline.environment.end() || written->second != value)
      words.push_back(fmt::format("{}={}", variable, shell_word(value)));
  }
  for (const auto& entry : tuning.baseline.environment) {
    if (!held.setting.environment.contains(entry.first)) words.push_back("no " + entry.first);
  }
  return fmt::format("Held back: {:.2f}x with {}. That {}. If the job {}, --other-calls {} proposes it.",
                     mean_gain(tuning, held.setting.results), fmt::join(words, ", "), held.harm.describe(),
                     job_makes.at(static_cast<std::size_t>(held.safe_with)), name(held.safe_with));
}

}  // namespace

const std::vector<CallResult>& final_results(const Tuning& tuning) {
  return tuning.table ? tuning.table->results : tuning.best.results;
}

double mean_gain(const Tuning& tuning, const std::vector<CallResult>& results) {
  return gain_over(tuning.baseline.results, results).value().mean;
}

std::vector<std::string> tuning_reasons(const Tuning& tuning) {
  const std::vector<CallResult>& results = final_results(tuning);
  const auto gain = [&](const CallResult& result) {
    return gain_over(tuning.baseline.results, result).value();
  };
  const auto explain = [&](const CallResult& after, std::string_view verb) {
    const CallResult& before = tuning.baseline.results[&after - results.data()];
    const Bottleneck from = bottleneck_of(before);
    const Bottleneck to = bottleneck_of(after);
    const std::string move = from.kind == to.kind
                                 ? fmt::format("stays {} ({})", name(to.kind), to.name)
                                 : fmt::format("moves from {} ({}) to {} ({})", name(from.kind), from.name,
                                               name(to.kind), to.name);
    return fmt::format("{} of {} {} most, {:.2f}x: the bottleneck {}.", name(after.call.collective),
                       to_string(after.call.size), verb, gain(after), move);
  };
  const auto [worst, best] = std::ranges::minmax_element(results, {}, gain);
  std::vector<std::string> lines;
  if (gain(*best) > least_gain) lines.push_back(explain(*best, "gains"));
  if (gain(*worst) * least_gain < 1) lines.push_back(explain(*worst, "loses"));
  if (gain(*best) > least_gain && gain(*best) < beyond_model_error)
    lines.emplace_back("A gain this small is within the model's error: measure it before you rely on it.");
  return lines;
}

std::vector<std::string> tuning_findings(const Tuning& tuning, const Warnings& warnings) {
  std::vector<std::string> findings = tuning_reasons(tuning);
  findings.insert(findings.begin(), verdict(tuning));
  if (tuning.best.busy_threads > 0) findings.push_back(describe_threads(tuning));
  if (tuning.table || tuning.best.environment != tuning.baseline.environment)
    findings.push_back(describe_other_calls(tuning));
  for (const HeldBack& held : tuning.held_back) findings.push_back(describe_held_back(tuning, held));
  findings.insert(findings.end(), tuning.notes.begin(), tuning.notes.end());
  for (const std::string& warning : warnings.messages()) findings.push_back("Warning: " + warning);
  return findings;
}

}  // namespace collsim::report
