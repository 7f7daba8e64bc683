#include "validate/check/expectation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "model/base/unit_text.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/import/sketch.hpp"
#include "model/hardware/source.hpp"
#include "model/hardware/wording.hpp"
#include "validate/check/range.hpp"
#include "validate/check/usual_machine.hpp"

namespace collsim::check {
namespace {

/// The value at a dotted path; null if there is none.
const Value* find_key(const Value& document, std::string_view path) {
  const Value* value = &document;
  for (const std::string_view key : split(path, '.'))
    value = value != nullptr && value->is_map() ? value->find(key) : nullptr;
  return value;
}

/// Whether the user's scenario says what the machine is, and not only something about it.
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
  for (const char* key : {"nccl.version", "job.graph", "job.buffers"}) compare(key, false);
  const Value* asked_nodes = find_key(given, "job.placement");
  if (asked_nodes != nullptr && asked_nodes->where().file.starts_with("--") &&
      find_key(used, "job.placement")->where().file != asked_nodes->where().file)
    warnings.add(asked_nodes->where(), "has no effect, as the log names its hosts");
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
  ExpectationMaker(const logs::TestRun& run, const Value& scenario, const Clues& clues, int gpus_seen)
      : run_(run), given_(scenario), clues_(clues), gpu_(gpu_of(run)), gpus_seen_(gpus_seen) {}

  Expectation make(Warnings& warnings) const {
    if (names_a_machine(given_)) return on_given(warnings);
    const Value* stated = find_key(given_, "topology.gpu");
    if (stated != nullptr && stated->is_map()) stated = stated->find("model");
    if (stated != nullptr && recognise_gpu(gpu_) == nullptr && !is_amd() &&
        recognise_gpu(stated->as_text()) != nullptr)
      return on_usual(stated->as_text(), "the nearest preset to " + quote(stated->as_text()), warnings);
    if (recognise_gpu(gpu_) == nullptr) return on_slowest_that_fits(warnings);

    Expectation expectation = on_usual(gpu_, "the nearest preset to " + quote(gpu_), warnings);
    for (const std::string& other : run_.gpus) {
      if (const GpuModel* model = recognise_gpu(other); model != nullptr && model != recognise_gpu(gpu_))
        expectation.unknown_gpu = fmt::format("it ran on both {} and {}; give a --topology with node_types",
                                              quote(gpu_), quote(other));
    }
    return expectation;
  }

 private:
  bool is_amd() const { return gpu_.starts_with("AMD") || gpu_.find("Instinct") != std::string::npos; }

  std::string lack_of_gpu() const {
    if (is_amd()) return fmt::format("it ran on {}: {}", quote(gpu_), only_nvidia);
    return (gpu_.empty() ? "the log does not name the GPU" : "the model has no " + quote(gpu_)) +
           "; give --topology, or --set topology.gpu=MODEL";
  }

  /// An imported file may only guess at the GPU, as a matrix does.
  Expectation on_given(Warnings& warnings) const {
    const TopologySource source = load_topology_source(given_.at("topology"));
    const bool guessed = source.sketch && source.sketch->origin != Sketch::Origin::dump &&
                         std::ranges::count(source.sketch->assumed, "gpu", &TopologyAssumption::key) > 0 &&
                         !is_overridden(source, "gpu") && source.keys.find("like") == nullptr;
    const GpuModel* model = recognise_gpu(gpu_);
    Value scenario = given_;
    if (guessed && model != nullptr)
      set_scenario_key(scenario, "topology.gpu", {Value::Kind::scalar, run_.where, std::string(model->name)});
    Expectation expectation = on(scenario, warnings);
    if (is_amd() || (guessed && model == nullptr)) expectation.unknown_gpu = lack_of_gpu();
    return expectation;
  }

  /// Something to show the times beside. It gives the run the benefit of the doubt.
  Expectation on_slowest_that_fits(Warnings& warnings) const {
    const std::string why = "the slowest usual one that is this fast";
    const int board = HostClues().gpus;
    const bool fits_a_board = gpus_on_first_host() <= board || gpus_on_first_host() % board == 0;
    std::string_view slowest = "b200";
    for (const std::string_view model : {"l40s", "v100", "a100", "h100"}) {
      Warnings unwanted;
      if (fits_a_board && outruns(on_usual(model, why, unwanted))) continue;
      slowest = model;
      break;
    }
    logs::TestRun unnamed = run_;
    unnamed.gpus.clear();
    Expectation expectation =
        ExpectationMaker(unnamed, given_, clues_, gpus_seen_).on_usual(slowest, why, warnings);
    expectation.unknown_gpu = lack_of_gpu();
    return expectation;
  }

  bool outruns(const Expectation& expectation) const {
    const logs::TestRow& row = *std::ranges::max_element(run_.rows, {}, &logs::TestRow::size);
    const System& system = expectation.healthy.system();
    const Call call = call_of(row, expectation);
    const Time predicted = expectation.healthy.predict_call(call, {}).timing.value().time;
    return ExpectedRange(platform_of(system)).position(row.size, row.time, predicted) < -1;
  }

  int gpus_on_first_host() const {
    if (!run_.hosts.empty())
      return std::max(gpus_seen_, static_cast<int>(std::ranges::count(run_.hosts, run_.hosts.front())));
    if (const Value* stated = find_key(given_, "job.gpus_per_node")) return stated->as_int(1, 1024);
    return run_.log.gpus_per_node.value_or(HostClues().gpus);
  }

  /// A few GPUs may be a mesh, part of a larger board or bridged cards, and NCCL makes other channels on
  /// each.
  Expectation on_usual(std::string_view gpu, const std::string& why, Warnings& warnings) const {
    constexpr int most_on_a_mesh = 4;
    const int gpus = gpus_on_first_host();
    const UsualMachine usual = usual_machine(run_, gpu, gpus);
    const auto has_logged_channels = [&](const UsualMachine& machine) {
      Warnings unwanted;
      return on_machine(machine, why, unwanted).healthy.system().plan().channels() == run_.log.plan.channels;
    };
    if (run_.log.plan.channels && run_.log.nvls != true && clues_.shown.empty() && gpus <= most_on_a_mesh &&
        !has_logged_channels(usual)) {
      for (const bool linked : {false, true}) {
        const UsualMachine other = usual_machine(run_, gpu, gpus, linked);
        if (has_logged_channels(other))
          return on_machine(other,
                            fmt::format("{} that gives the log's {} channels", why, *run_.log.plan.channels),
                            warnings);
      }
    }
    return on_machine(usual, why, warnings);
  }

  Expectation on_machine(const UsualMachine& machine, const std::string& why, Warnings& warnings) const {
    Value scenario = given_;
    Value& topology = scenario.put("topology", machine.topology);
    if (const Value* own = given_.find("topology")) topology.merge(*own);

    Expectation expectation = on(scenario, warnings, machine.nodes_per_domain);
    std::vector<logs::Assumption> assumed{
        {fmt::format("the machine is {}, {}{}", machine.name, why,
                     machine.wired_as_shown ? ", wired as the file shows" : ""),
         "--topology"}};
    const System& system = expectation.healthy.system();
    const PortSummary ports = system.layout().machines > 1 ? ports_of(system) : PortSummary();
    if (machine.logged_speed == ports.speed) {
      assumed.push_back(
          {fmt::format("the NICs are meant to run at the {} that the log shows", to_bit_string(ports.speed)),
           "--set topology.network.speed=RATE"});
    }
    if (machine.logged_nics == ports.count && find_key(given_, "topology.network.nics_per_node") == nullptr) {
      expectation.doubts.push_back(
          fmt::format("the log shows {} a node, and no more are expected; if a node has more, give --set "
                      "topology.network.nics_per_node=N",
                      count_of(ports.count, "NIC")));
    }
    expectation.assumptions.insert(expectation.assumptions.begin(), assumed.begin(), assumed.end());
    return expectation;
  }

  /// `usual_domain` is the most nodes in an NVLink domain, if that too is ours to assume.
  Expectation on(const Value& scenario, Warnings& warnings, int usual_domain = 1) const {
    logs::TestJob job = logs::job_of_run(run_, scenario, logs::UnclearRanks::guess, warnings);
    warn_of_overruled(given_, job.scenario, warnings);
    if (usual_domain > 1 && job.nodes > 1 && find_key(given_, "topology.nodes_per_domain") == nullptr) {
      int nodes = std::min(usual_domain, job.nodes);
      while (job.nodes % nodes != 0) --nodes;
      job.scenario = edited(job.scenario, {{"topology.nodes_per_domain", nodes}});
      job.assumptions.push_back({fmt::format("NVLink joins the nodes in domains of {}", nodes),
                                 "--set topology.nodes_per_domain=N"});
    }
    // Calls come from the log, so the document's own must not be refused or warned of.
    const Value document = edited(job.scenario, {{"sizes", 1_GiB}});
    Expectation expectation{job.collective, Experiment(document, warnings, Scope::one_communicator),
                            std::move(job.assumptions)};
    if (job.ranks_guessed) expectation.doubts.emplace_back("the nodes and their GPUs are a guess");
    if (job.other_collective)
      expectation.doubts.push_back(
          fmt::format("if the test was {0}, give --collective {0}", name(*job.other_collective)));
    expectation.machine_is_preset = is_preset(expectation.healthy.system().cluster());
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
    const Scenario& scenario = expectation.healthy.scenario();
    if (!scenario.faults) return;
    for (const Fault& fault : scenario.faults->list)
      expectation.assumptions.push_back(
          {"the expected times are with the scenario's fault: " + fault.name, "--set 'faults=[]'"});
  }

  void assume_network(Expectation& expectation) const {
    const System& system = expectation.healthy.system();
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
      return find_key(expectation.healthy.document(), key) == nullptr;
    };
    std::vector<logs::Assumption>& assumed = expectation.assumptions;
    expectation.launch_assumed = lacks("job.gpus_per_thread");
    if (expectation.launch_assumed) assumed.push_back({"each GPU has a thread of its own", "-g"});
    if (lacks("nccl.version")) assumed.push_back({"NCCL is " + to_string(newest_version), "--nccl"});
    std::vector<std::string> logged;
    for (const auto& [variable, value] : expectation.healthy.scenario().nccl.given) {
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

  const logs::TestRun& run_;
  const Value& given_;
  const Clues& clues_;
  std::string gpu_;
  int gpus_seen_;
};

}  // namespace

Expectation expectation_for(logs::TestRun run, const Value& scenario, Warnings& warnings, int gpus_seen) {
  Clues clues = take_suspect_settings(run, scenario);
  Expectation expectation = ExpectationMaker(run, scenario, clues, gpus_seen).make(warnings);
  compare_transports(run.log, expectation.healthy.system(), clues);
  compare_nvlinks(run, expectation.healthy.system(), clues, warnings);
  expectation.clues = std::move(clues);
  return expectation;
}

Call call_of(const logs::TestRow& row, const Expectation& expectation) {
  // The ranks may be a guess.
  const int root = row.root.value_or(0) % expectation.healthy.system().layout().ranks();
  return {expectation.collective, row.size, row.type, row.op.value_or(ReduceOp::sum),
          has_root(expectation.collective) ? root : 0};
}

}  // namespace collsim::check
