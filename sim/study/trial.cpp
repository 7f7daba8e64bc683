#include "sim/study/trial.hpp"

#include <set>

#include "model/nccl/p2p.hpp"
#include "model/nccl/settings_file.hpp"
#include "sim/reduce/fastest.hpp"

namespace collsim::inline study {
namespace {

Scenario with_environment(Scenario scenario, const Environment& environment, Warnings& warnings) {
  Value nccl;
  nccl.put("version", {Value::Kind::scalar, {}, to_string(scenario.nccl.release.version)});
  Value& env = nccl.put("env", {});
  for (const auto& [variable, text] : environment) {
    // A value that the user wrote keeps its place, so that a warning of it reads as it does for the scenario.
    const auto given = scenario.nccl.given.find(variable);
    const bool written = given != scenario.nccl.given.end() && given->second.as_text() == text;
    env.put(variable, written ? given->second : Value(Value::Kind::scalar, {{}, 0, variable}, text));
  }
  StatedTuner tuner = std::move(scenario.nccl.tuner);
  std::shared_ptr<const SettingsFile> file = std::move(scenario.nccl.file);
  // A log still shows that a job ran with its values, but its plan is not one to compare with.
  if (file && file->log) file = std::make_shared<SettingsFile>(SettingsFile{file->path, {}, DebugLog()});
  scenario.nccl = read_settings(nccl, warnings);
  scenario.nccl.tuner = std::move(tuner);
  scenario.nccl.file = std::move(file);
  return scenario;
}

Scenario with_table(Scenario scenario, const std::shared_ptr<const TunerRules>& table) {
  if (table) scenario.nccl.tuner = {.table = table};
  return scenario;
}

int busy_threads_in(const Plan& plan, const Cluster& cluster, const Call& call, int threads_per_end) {
  const Layout& layout = plan.layout();
  const Choice choice = plan.choose(call);
  const auto schedule = make_schedule(layout, call, choice);
  std::vector<int> threads(layout.nodes());
  std::set<int> proxies;
  for (const Connection& connection : schedule->connections()) {
    if (layout.node_of(connection.from) == layout.node_of(connection.to)) continue;
    for (const int rank : {connection.from, connection.to}) {
      threads[cluster.loopback ? 0 : layout.node_of(rank)] +=
          threads_per_end + (proxies.insert(rank).second ? 1 : 0);
    }
  }
  return std::ranges::max(threads);
}

}  // namespace

Trial::Trial(Scenario scenario, const Environment& environment)
    : scenario_(with_environment(std::move(scenario), environment, warnings_)),
      system_(scenario_, fastest_on, warnings_) {}

Trial::Trial(Scenario scenario, const Setup& setup)
    : Trial(with_table(std::move(scenario), setup.table), setup.environment) {}

bool Trial::warns_of(std::string_view variable) const {
  const std::string place = scenario_.nccl.where(variable).describe("");
  return !place.empty() && std::ranges::any_of(warnings_.messages(), [&](const std::string& message) {
    return message.starts_with(place);
  });
}

Way way_of(const Plan& plan, const Call& call, const Choice& choice) {
  const bool crosses = plan.layout().nodes() > 1;
  const SocketPlan sockets = crosses ? plan.sockets().value_or(SocketPlan()) : SocketPlan();
  // A chunk that is larger than the whole call is never filled.
  const Bytes enough = std::max(call.size, 1_B) * buffer_slots;
  return {static_cast<int>(call.collective), call.size.count(), static_cast<int>(call.type),
          static_cast<int>(call.op), call.root, static_cast<int>(call.strategy),
          static_cast<int>(choice.algorithm), static_cast<int>(choice.protocol),
          static_cast<int>(choice.network_protocol), std::ssize(choice.shares), choice.channels, choice.warps,
          std::min(choice.chunk, enough).count(), std::min(choice.network_chunk, enough).count(),
          choice.algorithm == Algorithm::p2p ? plan.layout().p2p_channels : 0, sockets.threads,
          sockets.sockets, std::min(sockets.piece, enough).count(),
          // An alltoallv has other messages than the average one.
          choice.messages ? choice.messages->simple_chunk.count() : 0,
          choice.messages ? choice.messages->usual_parts : 0,
          choice.messages ? choice.messages->most_parts : 0};
}

std::string nccl_name(Collective collective) {
  std::string text(name(collective));
  std::erase(text, '_');
  return text;
}

std::vector<Call> largest_calls(const std::vector<Call>& calls) {
  std::vector<Call> largest;
  for (const Call& call : calls) {
    const auto known = std::ranges::find(largest, call.collective, &Call::collective);
    if (known == largest.end()) {
      largest.push_back(call);
    } else if (call.size > known->size) {
      *known = call;
    }
  }
  return largest;
}

int busy_threads(const Plan& plan, const Cluster& cluster, const std::vector<Call>& calls) {
  const std::optional<SocketPlan>& sockets = plan.sockets();
  if (!sockets) return 0;
  int most = 0;
  for (const Call& call : largest_calls(calls)) {
    most = std::max(most, busy_threads_in(plan, cluster, call, sockets->threads));
    if (!is_point_to_point(call.collective)) most = std::max(most, sockets->busy_threads_per_node);
  }
  return most;
}

}  // namespace collsim::inline study
