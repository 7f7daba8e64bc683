#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/study/gain.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/text.hpp"
#include "tools/report/tune_files.hpp"

namespace collsim::report {
namespace {

std::string verdict(const Tuning& tuning) {
  const std::size_t sizes = tuning.best.results.size();
  const std::string over = sizes > 1 ? fmt::format(" (geometric mean of {} sizes)", sizes) : "";
  std::string text;
  if (tuning.best.environment != tuning.baseline.environment) {
    text = fmt::format("{} {} {} as fast as the baseline{}.",
                       tuning.defaults_are_best ? "NCCL's defaults are best. They" : "The proposed settings",
                       tuning.best.step ? "make the step" : "are",
                       factor(tuning.best.step ? step_gain(tuning) : mean_gain(tuning, tuning.best.results)),
                       over);
  } else if (tuning.held_back.empty()) {
    text = fmt::format("{} are best: no safe setting that was tried is more than 2% faster{}.",
                       tuning.defaults_are_best ? "NCCL's defaults" : "The scenario's settings", over);
  } else {
    text = fmt::format("Nothing is changed: every setting that was more than 2% faster{} slows other calls.",
                       over);
  }
  if (!tuning.table) return text;
  return text + fmt::format(" With the tuner table, which chooses for each size, the gain is {}.",
                            factor(mean_gain(tuning, tuning.table->results)));
}

std::string describe_threads(const Tuning& tuning) {
  const std::optional<int> limit = tuning.limits.cores;
  return fmt::format("These settings keep {} busy on each node{}, and the baseline keeps {}.",
                     count_of(tuning.best.busy_threads, "CPU thread"),
                     limit ? fmt::format(" (--max-cores allows {})", *limit) : "",
                     tuning.baseline.busy_threads);
}

std::string describe_other_calls(const Tuning& tuning) {
  if (tuning.best.step)
    return "Only the step's calls were timed. These settings also apply to the job's others, such as those "
           "of a checkpoint.";
  switch (tuning.other_calls) {
    case OtherCalls::none:
      return "No other call was timed (--other-calls none). These settings apply to every communicator of a "
             "process, and may slow any other.";
    case OtherCalls::in_node:
      return "Other calls were timed inside a node only (--other-calls in-node). These settings may slow "
             "those between nodes.";
    case OtherCalls::similar:
      return fmt::format(
                 "These settings slow no call inside a node by more than {}, nor the scenario's collectives "
                 "and "
                 "sizes on other communicators.",
                 percent(tolerated_slowdown(tuning.experiment.scenario()) - 1)) +
             (tuning.unguarded
                  ? fmt::format(
                        " However, the proposal {}. If the job makes many such calls, use --other-calls any.",
                        tuning.unguarded->describe())
                  : "");
    default: return "The other collectives, sizes and communicators that such a job has were timed too.";
  }
}

std::string describe_difference(const Environment& proposed, const Environment& baseline) {
  std::vector<std::string> words;
  for (const auto& [variable, value] : proposed) {
    const auto written = baseline.find(variable);
    if (written == baseline.end() || written->second != value)
      words.push_back(fmt::format("{}={}", variable, shell_word(value)));
  }
  for (const auto& entry : baseline) {
    if (!proposed.contains(entry.first)) words.push_back(entry.first + " unset");
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string describe_reordered(const Tuning& tuning, const Reordered& reordered) {
  const std::string settings = reordered.environment == tuning.best.environment ? "the same settings"
                               : reordered.environment == tuning.baseline.environment
                                   ? "the baseline's settings"
                                   : describe_difference(reordered.environment, tuning.baseline.environment);
  return fmt::format(
      "The gain is {} if the ranks are in the order of their nodes' sites and leaves, with {}. Give the "
      "launcher its hosts in that order. Here, that is --set {}.",
      factor(reordered.gain), settings, shell_word(set_argument(reordered.placement)));
}

std::string describe_held_back(const Tuning& tuning, const HeldBack& held) {
  constexpr std::array job_makes{"makes only the scenario's calls", "makes its other calls inside a node",
                                 "makes only the scenario's collectives and sizes between nodes"};
  return fmt::format(
      "A gain of {:.2f}x is possible with {}. It was held back because it {}. If the job {}, use "
      "--other-calls {} to get it.",
      mean_gain(tuning, held.setting.results),
      describe_difference(held.setting.environment, tuning.baseline.environment), held.harm.describe(),
      job_makes.at(static_cast<std::size_t>(held.safe_with)), name(held.safe_with));
}

std::string describe_likely_gain(std::string_view gain, const GainRange& range) {
  return fmt::format(
      "In 80% of cases, the measured {} should be {} to {}.{}", gain, factor(range.low), factor(range.high),
      range.within_noise() ? " That is within the noise: measure it before you rely on it." : "");
}

std::vector<std::string> step_reasons(const Tuning& tuning) {
  const TrainingStepTimes& before = tuning.baseline.step.value();
  const TrainingStepTimes& after = tuning.best.step.value();
  const std::string likely =
      fmt::format("In 80% of runs, it should take {} to {} us.", fixed(after.range.value().low.us()),
                  fixed(after.range.value().high.us()));
  if (tuning.best.environment == tuning.baseline.environment) {
    return {fmt::format("The step takes {} us, of which {} us are communication that is not hidden. {}",
                        fixed(after.time.us()), fixed(after.mean.exposed.us()), likely)};
  }
  const auto change = [](Time from, Time to) {
    return fmt::format("from {} to {} us", fixed(from.us()), fixed(to.us()));
  };
  return {fmt::format("The step goes {}. {}", change(before.time, after.time), likely),
          fmt::format("Communication that is not hidden goes {}. Compute, which shares the GPU with the "
                      "channels, goes {}.",
                      change(before.mean.exposed, after.mean.exposed),
                      change(before.mean.compute, after.mean.compute)),
          describe_likely_gain("gain", step_gain_range(tuning))};
}

}  // namespace

double step_gain(const Tuning& tuning) {
  const Time after = tuning.best.step.value().time;
  return after > Time() ? ratio(tuning.baseline.step.value().time, after) : 1;
}

GainRange step_gain_range(const Tuning& tuning) {
  if (tuning.best.environment == tuning.baseline.environment) return {};
  const auto side = [](const Setting& setting) {
    return Compared{setting.step.value().time, setting.step.value().range.value()};
  };
  return range_of_gain(step_gain(tuning), side(tuning.baseline), side(tuning.best));
}

const std::vector<CallResult>& final_results(const Tuning& tuning) {
  return tuning.table ? tuning.table->results : tuning.best.results;
}

double mean_gain(const Tuning& tuning, const std::vector<CallResult>& results) {
  return gain_over(tuning.baseline.results, results).value().mean;
}

GainRange gain_range(const Tuning& tuning, const std::vector<CallResult>& results, std::size_t index) {
  const CallResult& before = tuning.baseline.results[index];
  const CallResult& after = results[index];
  if (tuning.best.environment == tuning.baseline.environment && before.time() == after.time()) return {};
  const int ranks = tuning.experiment.system().layout().ranks();
  return range_of_gain(gain_over({&before, 1}, after).value(), compared(before, ranks),
                       compared(after, ranks));
}

GainRange mean_gain_range(const Tuning& tuning, const std::vector<CallResult>& results) {
  std::vector<GainRange> ranges(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) ranges[i] = gain_range(tuning, results, i);
  return mean_range(ranges);
}

std::vector<std::string> tuning_reasons(const Tuning& tuning) {
  if (tuning.best.step) return step_reasons(tuning);
  const std::vector<CallResult>& results = final_results(tuning);
  const auto gain = [&](const CallResult& result) {
    return gain_over(tuning.baseline.results, result).value();
  };
  const auto explain = [&](const CallResult& after, std::string_view verb) {
    const CallResult& before = tuning.baseline.results[&after - results.data()];
    const std::string move = bottleneck_of(before).kind == bottleneck_of(after).kind
                                 ? "is still"
                                 : "moves from " + describe_bottleneck(before) + " to";
    return fmt::format("{} of {} {} most, and is {:.2f}x as fast. Its bottleneck {} {}.",
                       name(after.call.collective), to_string(after.call.size), verb, gain(after), move,
                       describe_bottleneck(after));
  };
  const auto [worst, best] = std::ranges::minmax_element(results, {}, gain);
  std::vector<std::string> lines;
  if (gain(*best) > least_gain) lines.push_back(explain(*best, "gains"));
  if (gain(*worst) * least_gain < 1) lines.push_back(explain(*worst, "loses"));
  if (gain(*best) > least_gain)
    lines.push_back(
        describe_likely_gain(results.size() > 1 ? "mean gain" : "gain", mean_gain_range(tuning, results)));
  return lines;
}

std::vector<std::string> tuning_findings(const Tuning& tuning, const Warnings& warnings) {
  std::vector<std::string> findings = tuning_reasons(tuning);
  findings.insert(findings.begin(), verdict(tuning));
  if (tuning.best.busy_threads > 0) findings.push_back(describe_threads(tuning));
  if (tuning.table || tuning.best.environment != tuning.baseline.environment)
    findings.push_back(describe_other_calls(tuning));
  if (tuning.reordered) findings.push_back(describe_reordered(tuning, *tuning.reordered));
  for (const HeldBack& held : tuning.held_back) findings.push_back(describe_held_back(tuning, held));
  findings.insert(findings.end(), tuning.notes.begin(), tuning.notes.end());
  RangeNotes range_notes;
  range_notes.add(final_results(tuning));
  if (tuning.best.step) range_notes.add(tuning.best.step->range.value());
  for (const std::string& sentence : range_notes.sentences()) findings.push_back(sentence);
  for (const std::string& warning : warnings.messages()) findings.push_back("Warning: " + warning);
  return findings;
}

}  // namespace collsim::report
