#include "tools/report/fleet_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "model/hardware/wording.hpp"
#include "tools/report/json.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

using check::Findings;
using check::SuspectPart;
using check::Verdict;

const check::CheckedPoint& largest_of(const check::CheckedRun& run) {
  return *std::ranges::max_element(run.points, {},
                                   [](const check::CheckedPoint& point) { return point.call.size; });
}

/// "host gpu37".
std::string title_of(const SuspectPart& suspect) {
  const bool says_its_kind = suspect.kind == check::PartKind::cluster || suspect.name.starts_with("uplinks ");
  const std::string_view kind = suspect.kind == check::PartKind::nic ? "NIC" : name(suspect.kind);
  return says_its_kind ? suspect.name : fmt::format("{} {}", kind, suspect.name);
}

/// Parts that are tied share the entry of the first.
std::vector<SuspectPart> without_rivals(std::vector<SuspectPart> suspects) {
  std::set<std::string> mentioned;
  std::erase_if(suspects, [&](const SuspectPart& suspect) {
    if (mentioned.contains(suspect.name)) return true;
    mentioned.insert(suspect.rivals.begin(), suspect.rivals.end());
    return false;
  });
  return suspects;
}

/// Of many, the first few.
std::string describe_rivals(const SuspectPart& suspect) {
  constexpr std::size_t most = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(most, suspect.rivals.size()); ++i) text += " or " + suspect.rivals[i];
  return suspect.rivals.size() > most ? fmt::format("{} or {} more", text, suspect.rivals.size() - most)
                                      : text;
}

/// A sentence without its full stop.
std::string headline_of(const Findings& findings) {
  if (findings.trace) return findings.trace->headline;
  const int failed = findings.count(Verdict::failed);
  const std::string failures =
      failed > 0 ? fmt::format(", and {} of {} runs failed", failed, findings.runs.size()) : "";
  if (!findings.suspects.empty()) {
    const SuspectPart& first = findings.suspects.front();
    if (first.shortfall) {
      constexpr double far = 1.8;
      return fmt::format("{} is {}below its hardware{}", first.name, *first.shortfall > far ? "far " : "",
                         failures);
    }
    const auto others = static_cast<int>(without_rivals(findings.suspects).size()) - 1;
    const std::string_view finding = first.kind == check::PartKind::cluster ? "runs go wrong: "
                                     : first.runs.size() == 1
                                         ? "one run, which should be repeated, points to "
                                         : "the fault is in ";
    return fmt::format("{}{}{}{}{}", finding, title_of(first), describe_rivals(first),
                       others > 0 ? ", with " + count_of(others, "more suspect") : "", failures);
  }
  if (const int slow = findings.count(Verdict::slow); slow + failed > 0)
    return fmt::format("no part is to blame, though {} of {} runs are slow or failed", slow + failed,
                       findings.runs.size());
  const auto unknown = std::ranges::find(findings.runs, Verdict::unknown, &check::CheckedRun::verdict);
  if (unknown == findings.runs.end()) return "no fault was found";
  return fmt::format("{} of {} runs cannot be judged, the first because {}", findings.count(Verdict::unknown),
                     findings.runs.size(), unknown->summary);
}

/// Of the causes that come first, and only if they reproduce the times or none does.
std::string describe_causes(const SuspectPart& suspect) {
  constexpr std::size_t most = 3;
  std::vector<std::string> words;
  for (const check::Cause& cause : suspect.causes) {
    if (cause.place == 1 && words.size() < most)
      words.push_back(fmt::format("{} ({})", cause.cause, cause.detail));
  }
  if (words.empty()) return "";
  return fmt::format("{}: {}",
                     suspect.causes.front().fits ? "likely cause" : "nearest cause, though a poor fit",
                     fmt::join(words, ", or "));
}

/// Those that hold for most runs.
std::vector<logs::Assumption> shared_assumptions(const Findings& findings) {
  std::vector<logs::Assumption> shared = findings.assumptions;
  std::vector<logs::Assumption> seen;
  std::vector<std::size_t> counts;
  for (const check::CheckedRun& run : findings.runs) {
    for (const logs::Assumption& assumption : run.assumptions) {
      const auto at = std::ranges::find(seen, assumption.what, &logs::Assumption::what) - seen.begin();
      if (at == std::ssize(seen)) {
        seen.push_back(assumption);
        counts.push_back(0);
      }
      if (++counts[at] == findings.runs.size() / 2 + 1) shared.push_back(assumption);
    }
  }
  return shared;
}

/// The largest tests and those with bad runs come first.
std::string table_of_tests(const Findings& findings, std::size_t most) {
  std::vector<check::TestSummary> tests = findings.tests;
  std::ranges::stable_sort(tests, std::greater(), [](const check::TestSummary& test) {
    return std::pair(test.failed + test.lagging > 0, test.runs);
  });
  Table table;
  for (const check::TestSummary& test : std::span(tests).first(std::min(most, tests.size()))) {
    table.row()
        .text("test", test.name)
        .count("runs", test.runs)
        .count("failed", test.failed)
        .count("behind peers", test.lagging);
    if (!test.typical) continue;
    const check::CheckedRun& run = findings.runs[*test.typical];
    const check::CheckedPoint& point = largest_of(run);
    table.number("usual busbw", fixed(run.busbw(point, point.measured), 1), "GB/s")
        .number("predicted", fixed(run.busbw(point, point.predicted), 1), "GB/s")
        .text("usual run", name(run.verdict));
  }
  return table.to_plain_text();
}

}  // namespace

std::string count_verdicts(const Findings& findings) {
  return fmt::format("{}: {} normal, {} slow, {} fast, {} failed, {} unknown",
                     count_of(static_cast<int>(findings.runs.size()), "run"), findings.count(Verdict::normal),
                     findings.count(Verdict::slow), findings.count(Verdict::fast),
                     findings.count(Verdict::failed), findings.count(Verdict::unknown));
}

std::string next_command(const check::NextTest& test, const Findings& findings, Launcher launcher) {
  if (!test.hosts.empty()) return command_line(test, findings.gpus_of_node, launcher);
  const int gpus = test.order.gpus_per_node;
  const std::string start =
      launcher == Launcher::mpirun
          ? fmt::format("mpirun -np {} -N {} --bind-to none", test.nodes * gpus, gpus)
          : fmt::format("srun -N {} --ntasks-per-node {} --cpu-bind none", test.nodes, gpus);
  return start + " " + test_words(test.order, "", "");
}

std::string fleet_text(const Findings& findings, Launcher launcher, bool all) {
  const auto most = [&](std::size_t on_a_screen) { return all ? findings.runs.size() + 100 : on_a_screen; };
  std::string text = wrap(headline_of(findings) + ".", "Verdict: ", "  ");
  text += fmt::format("{}, {}.\n\n", count_of(static_cast<int>(findings.hosts.size()), "host"),
                      count_verdicts(findings));
  text += table_of_tests(findings, most(6));
  text += first_items(
      "Suspects, likeliest first", without_rivals(findings.suspects), most(5),
      [](const SuspectPart& suspect, std::size_t i) {
        const std::string causes = describe_causes(suspect);
        return wrap(fmt::format("{}{}: {}.", title_of(suspect), describe_rivals(suspect), suspect.evidence),
                    fmt::format("{:2}. ", i + 1), "    ") +
               (causes.empty() ? "" : wrap(causes + ".", "    ", "    "));
      });
  text += first_items("Not tested", findings.untested, most(4),
                      [](const std::string& gap, std::size_t) { return wrap(gap + ".", "  - ", "    "); });
  text += first_items("Run next, beside the logs, and check them all again", findings.next_tests, most(4),
                      [&](const check::NextTest& test, std::size_t) {
                        return "  " + comment_line("This " + test.reason + ".") + "  " +
                               command_line(test, findings.gpus_of_node, launcher) + "\n";
                      });
  if (all || (!findings.suspects.empty() && findings.suspects.front().shortfall)) {
    text += first_items("Assumed", shared_assumptions(findings), most(2),
                        [](const logs::Assumption& one, std::size_t) {
                          return wrap(fmt::format("{} ({})", one.what, one.flag), "  - ", "    ");
                        });
  }
  return text;
}

Json fleet_json(const Findings& findings, Launcher launcher) {
  Json counts;
  for (const Verdict verdict :
       {Verdict::normal, Verdict::slow, Verdict::fast, Verdict::failed, Verdict::unknown})
    counts[std::string(name(verdict))] = findings.count(verdict);
  const auto of_suspect = [](const SuspectPart& suspect) {
    const auto of_cause = [](const check::Cause& cause) {
      return Json{{"cause", cause.cause},
                  {"detail", cause.detail},
                  {"next_step", cause.next_step},
                  {"place", cause.place},
                  {"fits", cause.fits}};
    };
    return Json{{"kind", name(suspect.kind)},  {"name", suspect.name},
                {"title", title_of(suspect)},  {"evidence", suspect.evidence},
                {"tied_with", suspect.rivals}, {"hosts", suspect.hosts},
                {"runs", suspect.runs},        {"causes", list_of(suspect.causes, of_cause)}};
  };
  const auto of_next = [&](const check::NextTest& test) {
    return Json{
        {"command", next_command(test, findings, launcher)}, {"reason", test.reason}, {"hosts", test.hosts}};
  };
  const auto of_test = [](const check::TestSummary& test) {
    return Json{{"name", test.name},
                {"runs", test.runs},
                {"failed", test.failed},
                {"lagging", test.lagging},
                {"typical_run", or_null(test.typical)},
                {"noise", test.noise}};
  };
  const auto of_assumption = [](const logs::Assumption& one) {
    return Json{{"assumed", one.what}, {"set_with", one.flag}};
  };
  return {{"summary", headline_of(findings)},
          {"is_fleet", findings.is_fleet()},
          {"counts", counts},
          {"hosts", findings.hosts},
          {"suspects", list_of(findings.suspects, of_suspect)},
          {"untested", findings.untested},
          {"next_tests", list_of(findings.next_tests, of_next)},
          {"tests", list_of(findings.tests, of_test)},
          {"assumptions", list_of(shared_assumptions(findings), of_assumption)}};
}

}  // namespace collsim::report
