#include "validate/run/nccl/case_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"
#include "sim/experiment/edit.hpp"
#include "validate/run/host.hpp"

namespace collsim::run {
namespace {

constexpr std::string_view topology_mark = "topology ";

bool is_preset(const Value& topology) {
  return topology.is_scalar() && std::ranges::count(preset_names(), topology.as_text()) > 0;
}

}  // namespace

CaseLog::CaseLog(const NcclOptions& options, NcclSetting setting, std::vector<TimedCall> calls,
                 Placement placement, std::string version, const logs::Recorder& recorder)
    : setting_(std::move(setting)),
      calls_(std::move(calls)),
      placement_(std::move(placement)),
      version_(std::move(version)),
      recorder_(recorder) {
  if (!placement_.gpus_per_node) {
    note_ = "not predicted: the nodes have different numbers of ranks";
  } else if (!options.topology.is_null()) {
    adopt(options.topology);
  } else if (placement_.loopback) {
    job_ = map_of({{"topology", loopback_topology(placement_.nodes, placement_.cores)}});
  }
}

void CaseLog::adopt(const Value& topology) {
  const int nodes = placement_.nodes;
  const int gpus = placement_.gpus_per_node.value();
  Warnings assumptions;  // `sim topo` shows them.
  Value job = map_of({{"topology", topology}});
  Cluster cluster = read_cluster(topology, assumptions);
  if (cluster.loopback != placement_.loopback) {
    topology.fail(placement_.loopback ? "the ranks share one GPU, which only a loopback topology describes"
                                      : "this is for ranks that share one GPU, and each has its own");
  }
  if (nodes > 1 && summarize(cluster).hosts > cluster.nodes_per_machine)
    topology.fail("a node here is several hosts, and the ranks' nodes cannot be matched to those");
  if (cluster.nodes() < nodes) {
    job = edited(job, {{"topology.nodes", nodes}});
    cluster = read_cluster(job.at("topology"), assumptions);
  }
  if (cluster.gpus_per_node() < gpus)
    topology.fail(fmt::format("a node has {} ranks, but only {} GPUs here", gpus, cluster.gpus_per_node()));
  // The saved cases must open where the file is not.
  if (!is_preset(topology)) job.put("topology", parse_yaml(to_yaml(cluster), cluster.name, "topology"));
  if (cluster.nodes() > nodes) job = edited(job, {{"job.nodes", nodes}});
  job_ = edited(job, {{"job.gpus_per_node", gpus}});
}

void CaseLog::adopt_detected(const std::string& text) {
  try {
    if (!text.starts_with('{')) throw InputError(text);
    adopt(parse_yaml(text, "NCCL's topology", "topology"));
  } catch (const InputError& error) {
    note_ = fmt::format("not predicted without --topology: {}", error.what());
  }
}

TimingSink CaseLog::sender(const LineSink& send, std::function<std::string()> detect_topology) const {
  return [send, detect = std::move(detect_topology),
          wanted = job_.is_null() && note_.empty()](const NcclTiming& timing) mutable {
    if (std::exchange(wanted, false)) {
      std::string found;
      try {
        found = detect();
      } catch (const InputError& error) {
        found = error.what();  // The times are still worth having.
      }
      send(std::string(topology_mark) + found);
    }
    std::ostringstream words;
    words << std::quoted(timing.fault);
    for (const Time sample : timing.samples) words << ' ' << sample.ps();
    send(words.str());
  };
}

void CaseLog::receive(const std::string& line) {
  if (line.starts_with(topology_mark)) {
    adopt_detected(line.substr(topology_mark.size()));
    return;
  }
  std::istringstream words(line);
  std::string fault;
  words >> std::quoted(fault);
  std::vector<Time> samples;
  for (std::int64_t ps = 0; words >> ps;) samples.push_back(Time::from_whole_ps(ps));
  logs::MeasuredCase measured = describe(calls_.at(next_++));
  logs::summarize_samples(samples, measured);
  if (!fault.empty()) {
    measured.status = logs::CaseStatus::wrong;
    measured.note = fault;
  }
  recorder_.add(std::move(measured));
}

logs::MeasuredCase CaseLog::describe(const TimedCall& timed) const {
  const std::string_view collective = name(timed.call.collective);
  logs::MeasuredCase measured{
      .name = fmt::format("nccl/{}", collective), .note = note_, .size = timed.call.size};
  measured.settings = {{"ranks", std::to_string(setting_.ranks)}};
  if (placement_.nodes > 1 && !placement_.loopback)
    measured.settings.emplace_back("nodes", std::to_string(placement_.nodes));
  Edits keys{{"job.iterations", timed.iterations}, {"nccl.version", version_}, {"collective", collective}};
  for (const auto& [variable, value] : setting_.env) {
    measured.settings.emplace_back(variable.substr(variable.find('_') + 1), value);
    keys.push_back(set_variable(variable, value));
  }
  if (!job_.is_null()) measured.scenario = edited(job_, keys);
  return measured;
}

}  // namespace collsim::run
