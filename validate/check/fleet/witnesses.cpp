#include "validate/check/fleet/witnesses.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "validate/check/diagnosis.hpp"

namespace collsim::check {
namespace {

constexpr std::size_t most_witnesses = 12;
constexpr std::size_t most_diagnoses = 4;
/// To predict the witnesses of a fleet's suspect once. Its diagnosis takes some thirty times that.
constexpr WorkTime witnesses_work(0.2);

FaultSite site_of(const SuspectPart& suspect) {
  if (suspect.shortfall)
    return suspect.hosts.size() > 2 && suspect.runs.size() > suspect.hosts.size() / 4 ? FaultSite::every_host
                                                                                      : FaultSite::anywhere;
  if (suspect.kind == PartKind::cluster) return FaultSite::anywhere;
  return suspect.kind == PartKind::host  ? FaultSite::host
         : suspect.kind == PartKind::nic ? FaultSite::nic
                                         : FaultSite::fabric;
}

class CauseFinder {
 public:
  CauseFinder(const Fleet& fleet, Findings& findings, const RunOptions& options)
      : fleet_(fleet), runs_(findings.runs), options_(options) {}

  /// Returns the causes that they share.
  std::vector<Cause> hear(const std::vector<std::size_t>& runs, FaultSite site) {
    std::vector<Witness> witnesses;
    for (const std::size_t run : runs) {
      if (is_diagnosable(run) || (runs_[run].verdict == Verdict::normal && has_known_gpu(run)))
        witnesses.push_back({&fleet_.healthy.of(run)->expectation, &runs_[run]});
    }
    const auto slow =
        std::ranges::find(witnesses, Verdict::slow, [](const Witness& one) { return one.run->verdict; });
    if (slow == witnesses.end()) return {};
    diagnose(witnesses, site, options_);
    return slow->run->causes;
  }

  /// One run of each test stands for the suspect's others. Small jobs say as much as large ones, and are
  /// quicker.
  void diagnose_part(SuspectPart& suspect) {
    std::map<std::size_t, std::size_t> by_test;
    for (const std::size_t run : suspect.runs) {
      const std::size_t test = fleet_.observations[run].test;
      if (is_diagnosable(run) && (!by_test.contains(test) || run == fleet_.tests[test].summary.typical))
        by_test[test] = run;
    }
    if (suspect.shortfall) {
      for (std::size_t test = 0; test < fleet_.tests.size(); ++test) {
        const std::optional<std::size_t>& typical = fleet_.tests[test].summary.typical;
        if (typical && runs_[*typical].verdict == Verdict::normal) by_test.emplace(test, *typical);
      }
    }
    std::vector<std::size_t> heard;
    heard.reserve(by_test.size());
    for (const auto& entry : by_test) heard.push_back(entry.second);
    std::ranges::stable_sort(heard, {}, [&](std::size_t run) {
      return std::pair(runs_[run].verdict != Verdict::slow, runs_[run].ranks);
    });
    if (heard.empty()) return;
    WorkTime work(0);
    const auto is_past_budget = [&](std::size_t run) {
      const HealthyRun& healthy = *fleet_.healthy.of(run);
      work += forecast_calls(healthy.expectation.healthy.system(), healthy.calls, /*exact=*/false).total;
      return run != heard.front() && work > witnesses_work;
    };
    heard.erase(std::ranges::find_if(heard, is_past_budget), heard.end());
    suspect.causes = hear(heard, site_of(suspect));

    for (const std::size_t run : suspect.runs) {
      if (!is_diagnosable(run)) continue;
      const auto like = by_test.find(fleet_.observations[run].test);
      const std::size_t source = runs_[like->second].causes.empty() ? heard.front() : like->second;
      runs_[run].causes = runs_[source].causes;
      for (Cause& cause : runs_[run].causes) {
        cause.evidence = "as in " + runs_[source].where.describe(cause.evidence);
        cause.curve.assign(runs_[run].points.size(), std::nullopt);
      }
    }
  }

 private:
  bool has_known_gpu(std::size_t run) const {
    return fleet_.healthy.of(run)->expectation.unknown_gpu.empty();
  }

  bool is_diagnosable(std::size_t run) const {
    return runs_[run].verdict == Verdict::slow && !runs_[run].slow_in_part && has_known_gpu(run) &&
           runs_[run].causes.empty();
  }

  const Fleet& fleet_;
  std::vector<CheckedRun>& runs_;
  const RunOptions& options_;
};

}  // namespace

void find_causes(const Fleet& fleet, Findings& findings, const RunOptions& options) {
  CauseFinder finder(fleet, findings, options);
  if (findings.runs.size() <= most_witnesses) {
    // A few logs may be of several clusters, so only the runs on the same hosts are heard together.
    std::map<std::pair<std::vector<HostId>, std::string>, std::vector<std::size_t>> jobs;
    for (std::size_t run = 0; run < findings.runs.size(); ++run)
      jobs[{fleet.hosts_of(run), fleet.hosts_of(run).empty() ? fleet.logs[run].where.file : ""}].push_back(
          run);
    for (const auto& job : jobs) finder.hear(job.second, FaultSite::anywhere);
    for (SuspectPart& suspect : findings.suspects) {
      for (const std::size_t run : suspect.runs) {
        if (suspect.causes.empty()) suspect.causes = findings.runs[run].causes;
      }
    }
    return;
  }
  std::map<std::vector<std::size_t>, std::vector<Cause>> known;  // Rivals have the same runs.
  for (SuspectPart& suspect : findings.suspects) {
    if (suspect.runs.empty()) continue;
    if (!known.contains(suspect.runs) && known.size() < most_diagnoses) {
      finder.diagnose_part(suspect);
      known.emplace(suspect.runs, suspect.causes);
    }
    if (known.contains(suspect.runs)) suspect.causes = known.at(suspect.runs);
    // A fault of the whole cluster is in every run, and would be taken for that of a part.
    if (suspect.shortfall) return;
  }
}

}  // namespace collsim::check
