#include "model/nccl/plugin.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/hardware/platform.hpp"
#include "model/nccl/nics.hpp"
#include "model/nccl/settings_file.hpp"

namespace collsim::inline nccl {
namespace {

using Role = PluginVariable::Role;

constexpr std::array<std::string_view, 3> tuner_loading_names{"absent", "on_request", "built_in"};

Version version_at(const Value& release, std::string_view key) {
  return parse_version(release.at(key).as_text()).value();
}

void add_variables(const Value* values, Role role, Plugin& plugin) {
  if (values == nullptr) return;
  for (const Value& value : values->entries())
    plugin.variables.push_back({value.key(), value.as_text(), role});
}

/// With no version stated, the plugin is taken to be as old as NCCL.
bool is_installed(const Value& release, const Network& network, Version nccl) {
  if (network.plugin_version.empty()) return version_at(release, "nccl") <= nccl;
  Version first = version_at(release, "version");
  first.patch = 0;
  return first <= parse_version(network.plugin_version).value();
}

void add_release(const Value& release, Version nccl, Plugin& plugin) {
  add_variables(release.find("sets"), Role::automatic, plugin);
  if (const Value* latency = release.find("latency")) plugin.nic_latency = latency->as_time();
  if (release.find("nvls_from") != nullptr && nccl < version_at(release, "nvls_from"))
    plugin.variables.push_back({"NCCL_NVLS_ENABLE", "0", Role::automatic});
  if (const Value* tuner = release.find("tuner"); tuner != nullptr && !plugin.tuner_libraries.empty())
    plugin.tuner = tuner->as_enum<Plugin::TunerLoading>(tuner_loading_names);
}

Plugin read_plugin(const Network& network, Version nccl) {
  const Value& data = builtin_plugins().at(network.plugin);
  Plugin plugin{.name = network.plugin};
  add_variables(data.find("enforced"), Role::enforced, plugin);
  add_variables(data.find("profile"), Role::profile, plugin);
  if (const Value* offloads = data.find("offloads")) plugin.offloads = offloads->as_bool();
  if (const Value* carried = data.find("protocols")) {
    for (const Value& protocol : carried->items())
      plugin.protocols.push_back(protocol.as_enum<Protocol>(protocol_names));
  }
  const Value* releases = data.find("releases");
  if (const Value* tuner = data.find("tuner")) {
    for (const Value& library : tuner->at("libraries").items())
      plugin.tuner_libraries.push_back(library.as_text());
    if (const Value* regions = tuner->find("regions")) plugin.tuner_regions = regions->as_text();
    if (releases == nullptr) plugin.tuner = Plugin::TunerLoading::on_request;
  }
  if (releases == nullptr) return plugin;
  for (const Value& release : releases->items()) {
    if (is_installed(release, network, nccl)) add_release(release, nccl, plugin);
  }
  return plugin;
}

void enforce(const PluginVariable& variable, const Plugin& plugin, const Settings& settings,
             Warnings& warnings) {
  const auto given = settings.given.find(variable.name);
  if (given == settings.given.end() || trim(given->second.as_text()) == variable.value) return;
  const Value& value = given->second;
  // A log shows a job that did start, so its checker was off or had other rules.
  if (settings.file && settings.file->log && value.where().file == settings.file->path) {
    return warnings.add(value.where(),
                        fmt::format("departs from the profile of {}, which has {}: no measurement backs this",
                                    plugin.name, variable.value));
  }
  value.fail(
      fmt::format("found {}, but the checker of {} stops a job at start-up unless this is {}; to predict a "
                  "job without the vendor's profile and checker, set topology.network.plugin to none",
                  quote(value.as_text()), plugin.name, variable.value));
}

}  // namespace

bool Plugin::carries(Protocol protocol) const {
  return protocols.empty() || std::ranges::count(protocols, protocol) > 0;
}

const PluginVariable* Plugin::find(std::string_view variable) const {
  const auto found = std::ranges::find(variables, variable, &PluginVariable::name);
  return found == variables.end() ? nullptr : &*found;
}

Settings with_plugin(Settings settings, const Cluster& cluster, int job_nodes, Warnings& warnings) {
  if (cluster.network.plugin.empty() || transport_kind(cluster, settings) != cluster.network.kind)
    return settings;
  Plugin plugin = read_plugin(cluster.network, settings.release.version);
  // A job on one node has no need of the vendor's exports. The plugin is loaded all the same.
  std::erase_if(plugin.variables, [&](const PluginVariable& variable) {
    return job_nodes == 1 && variable.role != Role::automatic;
  });
  for (const PluginVariable& variable : plugin.variables) {
    if (variable.role == Role::enforced) enforce(variable, plugin, settings, warnings);
    set_default(settings, variable.name, variable.value);
  }
  settings.plugin = std::make_shared<const Plugin>(std::move(plugin));
  return settings;
}

}  // namespace collsim::inline nccl
