#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/hardware/wording.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

/// Slurm puts hosts in its own order, unless it is given the host of each rank.
constexpr std::string_view start_with_slurm = R"sh(start() { # HOSTS RANKS-A-HOST COMMAND...
  local host names=() layout=()
  if [[ -v keep_order ]]; then
    for host in $1; do for ((i = 0; i < $2; i++)); do names+=("$host"); done; done
    layout=(-m arbitrary -n "${#names[@]}")
    unset SLURM_NNODES SLURM_JOB_NUM_NODES
  else
    read -ra names <<<"$1"
    layout=(-N "${#names[@]}" -n $(($2 * ${#names[@]})) --ntasks-per-node "$2")
  fi
  local IFS=,
  (set -x; timeout "$limit" srun --overlap --cpu-bind none "${layout[@]}" -w "${names[*]}" "${@:3}")
}
)sh";

constexpr std::string_view start_with_mpirun = R"sh(start() { # HOSTS RANKS-A-HOST COMMAND...
  local host slots=()
  for host in $1; do slots+=("$host:$2"); done
  local IFS=,
  (set -x; timeout "$limit" mpirun -np $(($2 * ${#slots[@]})) --bind-to none -H "${slots[*]}" "${@:3}")
}
)sh";

constexpr std::string_view run_one = R"sh(run() { # NAME NODES RANKS-A-HOST COMMAND...
  local node names=()
  for node in ${2//,/ }; do names+=("${hosts[node]}"); done
  { start "${names[*]}" "${@:3}" || echo "the launcher: Exited with exit code $?"; } >"$logs/$1.log" 2>&1 </dev/null
}
)sh";

std::string opening(const check::Acceptance& plan, Launcher launcher) {
  const bool slurm = launcher == Launcher::slurm;
  std::string text = "#!/bin/bash\n";
  if (slurm) {
    text += fmt::format(
        "#SBATCH --job-name accept --exclusive --mem 0 --nodes {} --gpus-per-node {}\n#SBATCH --no-kill "
        "--no-requeue\n",
        plan.nodes, plan.gpus_per_node);
  }
  const auto comment = [](const std::string& words) { return wrap(words, "# ", "# "); };
  text += comment(fmt::format("Accepts {} of {} in {}, with {} of nccl-tests.", count_of(plan.nodes, "node"),
                              plan.machine, count_of(static_cast<int>(plan.rounds.size()), "round"),
                              count_of(plan.runs(), "run")));
  text +=
      comment(fmt::format("Start it with {}. NCCL_TESTS may name the folder of the programs, which must be "
                          "built with MPI=1, LOGS a new "
                          "folder for the logs, and LIMIT the seconds that one run may take.",
                          slurm                ? "sbatch"
                          : plan.hosts.empty() ? "a file of host names as its argument"
                                               : "bash"));
  if (slurm)
    text += comment("If srun does not join MPI's ranks by default, set SLURM_MPI_TYPE, usually to pmix.");
  for (const std::string& gap : plan.gaps) text += comment("Note that " + gap + ".");
  text += "set -uf\n\n";

  if (!plan.hosts.empty()) {
    std::string names;
    for (const std::string& host : std::span(plan.hosts).first(plan.nodes))
      names += shell_word(printable(host)) + " ";
    text += "hosts=(" + std::string(trim(names)) + ")\n";
  } else {
    text += fmt::format(
        "mapfile -t hosts < <({} | sort -Vu)\n",
        slurm ? R"(scontrol show hostnames "$SLURM_JOB_NODELIST")"
              : R"(awk 'NF && $1 !~ /^#/ {print $1}' "${1:?give a file of host names}" | tr -d '\r')");
    text += fmt::format(R"sh(if ((${{#hosts[@]}} != {0})); then
  echo "found ${{#hosts[@]}} hosts, expected {0}" >&2
  exit 2
fi
)sh",
                        plan.nodes);
  }
  return text + R"sh(tests=${NCCL_TESTS:+$NCCL_TESTS/}
limit=${LIMIT:-600}
logs=${LOGS:-accept-$(date +%Y%m%d-%H%M%S)}
mkdir -- "$logs" || exit 2

)sh" + std::string(slurm ? start_with_slurm : start_with_mpirun) +
         "\n" + std::string(run_one);
}

std::string function_of(const check::Trial& trial, std::size_t round, Launcher launcher) {
  std::string text = fmt::format("{}_{}() {{\n", trial.name, round);
  if (launcher == Launcher::slurm && trial.groups[0].size() > 2 && !std::ranges::is_sorted(trial.groups[0]))
    text += "  local keep_order=yes\n";
  for (const check::TestOrder& test : trial.tests) {
    const std::string line =
        fmt::format(R"(run "{}-{}-${{1%%,*}}-{}" "$1" {} {})", round, trial.name,
                    test.devices.empty() ? std::string(name(test.collective)) : "gpu$gpu", test.gpus_per_node,
                    test_words(test, R"("$gpu")", R"("$tests")"));
    text += test.devices.empty()
                ? fmt::format("  {}\n", line)
                : fmt::format("  for gpu in {}; do\n    {}\n  done\n", fmt::join(test.devices, " "), line);
  }
  return text + "}\n";
}

std::string script_of(const check::Acceptance& plan, Launcher launcher) {
  std::string text = opening(plan, launcher);
  for (std::size_t i = 0; i < plan.rounds.size(); ++i) {
    const check::Round& round = plan.rounds[i];
    text +=
        fmt::format("\necho {}\n",
                    shell_word(fmt::format("Round {} of {}: {}", i + 1, plan.rounds.size(), round.purpose)));
    for (const check::Trial& trial : round.trials) {
      std::string groups;
      for (const std::vector<int>& group : trial.groups) groups += fmt::format("{} ", fmt::join(group, ","));
      text += function_of(trial, i + 1, launcher) + wrap(std::string(trim(groups)) + "'", "groups='", "  ") +
              fmt::format(R"(for nodes in $groups; do {}_{} "$nodes" & done)", trial.name, i + 1) + "\n";
    }
    text += "wait\n";
  }
  return text + R"sh(
printf 'Now run: sim check %q --scenario SCENARIO\n' "$logs"
printf 'If it passes: sim calibrate SCENARIO --measured %q/*-sizes*.log -o profile.yaml\n' "$logs"
)sh";
}

Json json_of(const check::TestOrder& test) {
  return {{"collective", name(test.collective)},
          {"gpus_per_node", test.gpus_per_node},
          {"devices", test.devices},
          {"env", test.env},
          {"min_bytes", test.least.count()},
          {"max_bytes", test.most.count()},
          {"step_factor", test.factor}};
}

}  // namespace

Report report_of(const check::Acceptance& plan, Launcher launcher) {
  Json rounds = Json::array();
  Json records = Json::array();
  for (const check::Round& round : plan.rounds) {
    Json trials = Json::array();
    for (const check::Trial& trial : round.trials) {
      trials.push_back(
          {{"name", trial.name}, {"tests", list_of(trial.tests, json_of)}, {"groups", trial.groups}});
      for (const std::vector<int>& group : trial.groups) {
        records.push_back({{"round", rounds.size() + 1},
                           {"purpose", round.purpose},
                           {"name", trial.name},
                           {"nodes", fmt::format("{}", fmt::join(group, " "))}});
      }
    }
    rounds.push_back({{"purpose", round.purpose}, {"trials", trials}});
  }
  const std::string script = script_of(plan, launcher);
  return {script,
          {{"nodes", plan.nodes},
           {"hosts", plan.hosts},
           {"runs", plan.runs()},
           {"rounds", rounds},
           {"untested", plan.gaps},
           {"script", script}},
          records};
}

}  // namespace collsim::report
