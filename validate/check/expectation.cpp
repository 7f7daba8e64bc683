#include "validate/check/expectation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/faults.hpp"
#include "model/input/yaml.hpp"
#include "model/topology/nearest_preset.hpp"
#include "model/topology/wording.hpp"
#include "model/units/text.hpp"
#include "sim/run.hpp"
#include "validate/check/range.hpp"

namespace collsim {
namespace {

const Value* find_key(const Value& document, std::string_view path) {
  const Value* value = &document;
  for (const std::string_view key : split(path, '.'))
    value = value != nullptr && value->is_map() ? value->find(key) : nullptr;
  return value;
}

bool names_a_machine(const Value& scenario) {
  const Value* topology = scenario.find("topology");
  return topology != nullptr &&
         (!topology->is_map() ||
          std::ranges::any_of(std::array{"preset", "file", "numa_nodes", "hosts", "gpus"},
                              [&](const char* key) { return topology->find(key) != nullptr; }));
}

/// Warns of each setting that the log overrules. A file may describe a whole cluster and many tests, so of
/// the job's shape only flags count.
void warn_of_overruled(const Value& given, const Value& used, Warnings& warnings) {
  const auto compare = [&](const std::string& key, bool flags_only) {
    const Value* asked = find_key(given, key);
    const Value* logged = find_key(used, key);
    if (asked == nullptr || logged == nullptr || (flags_only && !asked->where().file.starts_with("--")))
      return;
    const auto same = [&](const Value& item) {
      return item.is_scalar() && find_name(item.as_text(), std::array{std::string_view(logged->as_text())});
    };
    if (logged->is_scalar() && std::ranges::none_of(asked->items(), same))
      warnings.add(asked->where(),
                   fmt::format("has no effect, as the log shows {}", quote(logged->as_text())));
  };
  for (const char* key : {"topology.nodes", "job.nodes", "job.gpus_per_node", "job.gpus_per_thread",
                          "job.iterations", "collective"})
    compare(key, true);
  compare("nccl.version", false);
  if (const Value* env = find_key(given, "nccl.env")) {
    for (const Value& variable : env->entries()) compare("nccl.env." + variable.key(), false);
  }
  for (const char* key : {"sizes", "dtype", "op", "root"}) {
    if (const Value* value = given.find(key); value != nullptr && value->where().file.starts_with("--"))
      warnings.add(value->where(), "has no effect, as each row of the log has its own");
  }
}

class ExpectationMaker {
 public:
  ExpectationMaker(const TestRun& run, const Value& scenario) : run_(run), given_(scenario) {}

  Expectation make(Warnings& warnings) const {
    if (names_a_machine(given_)) return on(given_, warnings);
    const std::string& gpu = run_.gpu.empty() ? run_.log.gpu : run_.gpu;
    if (recognise_gpu(gpu) != nullptr) return on_usual(gpu, "the nearest preset to " + quote(gpu), warnings);

    // The slowest machine that can be this fast gives the run the benefit of the doubt.
    const std::string lack =
        gpu.empty() ? "the log does not name the GPU" : quote(gpu) + " is not a known GPU";
    const std::string why = "the slowest usual machine that is this fast, as " + lack;
    std::string_view slowest = "b200";
    for (const std::string_view model : {"l40s", "v100", "a100", "h100"}) {
      Warnings unwanted;
      if ((model == "l40s" && gpu.empty()) || outruns(on_usual(model, why, unwanted))) continue;
      slowest = model;
      break;
    }
    Expectation expectation = on_usual(slowest, why, warnings);
    expectation.doubts.push_back(lack + ", so the machine is a guess from these very times; give --topology");
    expectation.gpu_unknown = !gpu.empty();
    return expectation;
  }

 private:
  bool outruns(const Expectation& expectation) const {
    const TestRow& row = *std::ranges::max_element(run_.rows, {}, &TestRow::size);
    const System& system = expectation.healthy->system;
    const Call call = call_of(row, expectation);
    const Time predicted = run_calls(system, {call}, {}).front().timing.value().time;
    return ExpectedRange(platform_of(system)).position(row.size, row.time, predicted) < -1;
  }

  int gpus_on_first_host() const {
    if (!run_.hosts.empty()) return static_cast<int>(std::ranges::count(run_.hosts, run_.hosts.front()));
    if (const Value* stated = find_key(given_, "job.gpus_per_node")) return stated->as_int(1, 1024);
    return run_.log.gpus_per_node.value_or(HostClues().gpus);
  }

  Expectation on_usual(std::string_view gpu, const std::string& why, Warnings& warnings) const {
    const Location where{run_.where.file};
    const DebugLog& log = run_.log;
    Value topology =
        nearest_preset({std::string(gpu), gpus_on_first_host(), log.network, log.nvls}, where).value();
    Warnings unwanted;
    const Cluster usual = read_cluster(topology, unwanted);
    const auto set = [&](std::string_view key, std::string_view text) {
      topology.set(key, {Value::Kind::scalar, where, std::string(text)});
    };
    // Sockets in the log are a suspect, and never what is expected of a machine that has better.
    if (log.network && log.network != NetworkKind::tcp) set("network.kind", name_of(*log.network));
    const std::optional<Rate> speed = logged_speed();
    if (speed) set("network.speed", to_bit_string(*speed));
    if (const Value* own = given_.find("topology")) topology.merge(*own);
    Value scenario = given_;
    scenario.put("topology", topology);

    Expectation expectation = on(scenario, warnings, usual.nodes_per_domain);
    std::vector<Assumption> assumed{{fmt::format("the machine is {}, {}", usual.name, why), "--topology"}};
    const System& system = expectation.healthy->system;
    if (speed && system.layout().machines > 1 && ports_of(system).speed == *speed) {
      assumed.push_back(
          {fmt::format("the NICs are meant to run at the {} that the log shows", to_bit_string(*speed)),
           "--set topology.network.speed=RATE"});
    }
    expectation.assumptions.insert(expectation.assumptions.begin(), assumed.begin(), assumed.end());
    return expectation;
  }

  /// That of the fastest RDMA port in the log.
  std::optional<Rate> logged_speed() const {
    std::optional<Rate> fastest;
    if (!run_.log.network || !uses_verbs(*run_.log.network)) return fastest;
    for (const LoggedNic& nic : run_.log.nics) fastest = std::max(fastest, nic.speed);
    return fastest;
  }

  /// `usual_domain` is the most nodes in an NVLink domain, if that too is ours to assume.
  Expectation on(const Value& scenario, Warnings& warnings, int usual_domain = 1) const {
    TestJob job = job_of_run(run_, scenario, UnclearRanks::guess, warnings);
    warn_of_overruled(given_, job.scenario, warnings);
    if (usual_domain > 1 && job.nodes > 1 && find_key(given_, "topology.nodes_per_domain") == nullptr) {
      int nodes = std::min(usual_domain, job.nodes);
      while (job.nodes % nodes != 0) --nodes;
      job.scenario = changed(job.scenario, {{"topology.nodes_per_domain", std::to_string(nodes)}});
      job.assumptions.push_back({fmt::format("NVLink joins the nodes in domains of {}", nodes),
                                 "--set topology.nodes_per_domain=N"});
    }
    Expectation expectation{job.collective, std::make_unique<PlannedScenario>(job.scenario, warnings),
                            std::move(job.assumptions)};
    if (job.ranks_guessed) expectation.doubts.emplace_back("the nodes and their GPUs are a guess");
    if (job.other_collective)
      expectation.doubts.push_back(
          fmt::format("if the test was {0}, give --collective {0}", name(*job.other_collective)));
    expectation.machine_is_preset = is_preset(expectation.healthy->system.cluster());
    assume_network(expectation);
    assume_faults(expectation);
    assume_software(expectation);
    return expectation;
  }

  bool is_preset(const Cluster& cluster) const {
    if (!names_a_machine(given_) || find_key(given_, "topology.preset") != nullptr) return true;
    const Value& named = given_.at("topology");
    return named.is_scalar() && named.as_text() == cluster.name;
  }

  static void assume_faults(Expectation& expectation) {
    const Scenario& scenario = expectation.healthy->scenario;
    if (!scenario.faults) return;
    for (const Fault& fault : scenario.faults->list)
      expectation.assumptions.push_back(
          {"the expected times are with the scenario's fault: " + fault.name, "--set 'faults=[]'"});
  }

  void assume_network(Expectation& expectation) const {
    const System& system = expectation.healthy->system;
    if (system.layout().machines == 1) return;
    expectation.network_assumed =
        expectation.machine_is_preset && find_key(given_, "topology.network.speed") == nullptr;
    if (expectation.network_assumed) {
      const PortSummary ports = ports_of(system);
      expectation.assumptions.push_back(
          {fmt::format("a node has {} x {} {}{}", ports.count, to_bit_string(ports.speed),
                       name_of(system.cluster().network.kind), ports.gdr ? " with GPUDirect" : ""),
           "--set topology.network.speed=RATE, .nics_per_node=N, .kind=KIND"});
    }
    if (!system.cluster().fabric)
      expectation.assumptions.push_back({"the switches never block", "--set topology.fabric=..."});
  }

  void assume_software(Expectation& expectation) const {
    const auto lacks = [&](std::string_view key) {
      return find_key(expectation.healthy->document, key) == nullptr;
    };
    std::vector<Assumption>& assumed = expectation.assumptions;
    if (lacks("job.gpus_per_thread")) assumed.push_back({"each GPU has a thread of its own", "-g"});
    if (lacks("nccl.version")) assumed.push_back({"NCCL is " + to_string(newest_version), "--nccl"});
    std::vector<std::string> logged;
    for (const auto& [variable, value] : expectation.healthy->scenario.nccl.given) {
      if (run_.env.contains(variable)) logged.push_back(variable + "=" + value.as_text());
    }
    if (!logged.empty()) {
      assumed.push_back({fmt::format("what the log sets is meant, so the expected times are with {}",
                                     fmt::join(logged, " ")),
                         "sim sweep --vary shows what each does"});
    } else if (lacks("nccl.env")) {
      assumed.push_back({"NCCL is meant to run with its defaults", "--set nccl.env.NAME=VALUE"});
    }
  }

  const TestRun& run_;
  const Value& given_;
};

/// Calls come from the log, so the document's own must not be refused or warned of.
Value with_one_size(Value document) {
  document.put("sizes", {Value::Kind::scalar, {}, "1GiB"});
  return document;
}

}  // namespace

PlannedScenario::PlannedScenario(Value written, Warnings& warnings)
    : document(with_one_size(std::move(written))),
      scenario(read_scenario(document, warnings)),
      system(scenario, warnings) {}

Expectation expectation_for(TestRun run, const Value& scenario, Warnings& warnings) {
  Clues clues = take_suspect_settings(run, scenario);
  Expectation expectation = ExpectationMaker(run, scenario).make(warnings);
  compare_transports(run.log, expectation.healthy->system, clues);
  expectation.clues = std::move(clues);
  return expectation;
}

Call call_of(const TestRow& row, const Expectation& expectation) {
  // The ranks may be a guess.
  const int root = row.root.value_or(0) % expectation.healthy->system.layout().ranks();
  return {expectation.collective, row.size, row.type, row.op.value_or(ReduceOp::sum),
          has_root(expectation.collective) ? root : 0};
}

}  // namespace collsim
