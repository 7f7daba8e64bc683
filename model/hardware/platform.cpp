#include "model/hardware/platform.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/builtin.hpp"
#include "model/base/version.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/catalog.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

bool serves(const Value& plugin, NetworkKind kind) {
  return plugin.at("network").as_enum<NetworkKind>(network_kind_names) == kind;
}

/// A file may give only the compute capability, which then stands for each model that has it.
bool is_model(const Gpu& gpu, const std::string& model) {
  return gpu.model.empty() ? find_gpu_model(model)->compute_capability == gpu.compute_capability
                           : gpu.model == model;
}

template <class Kind>
bool any_part(const Host& host, const auto& test) {
  return std::ranges::any_of(host.all<Kind>(), [&](PartId id) { return test(host.parts[id]); });
}

bool is_such_a_host(const Value& pattern, const Host& host) {
  const Value* speed = pattern.find("speed");
  const Value* cpu = pattern.find("cpu");
  const auto has_model = [&](const Part& part) {
    return is_model(part.as<Gpu>(), pattern.at("gpu").as_text());
  };
  const auto has_speed = [&](const Part& part) { return part.uplink.rate == speed->as_rate(); };
  const auto has_vendor = [&](const Part& part) {
    return part.as<Cpu>().vendor == cpu->as_enum<CpuVendor>(cpu_vendor_names);
  };
  return any_part<Gpu>(host, has_model) && (speed == nullptr || any_part<Port>(host, has_speed)) &&
         (cpu == nullptr || any_part<Cpu>(host, has_vendor));
}

}  // namespace

Value read_plugin_file(const std::string& name) {
  const std::string path = "plugins/" + name + ".yaml";
  return parse_yaml(std::ranges::find(builtin_files(), path, &BuiltinFile::name)->text, path);
}

const Value& builtin_plugins() {
  static const Value plugins = read_plugin_file("plugins");
  return plugins;
}

bool has_plugins(NetworkKind kind) {
  return std::ranges::any_of(builtin_plugins().entries(),
                             [&](const Value& plugin) { return serves(plugin, kind); });
}

std::string usual_plugin(const Blueprint& blueprint) {
  const auto fits = [&](const Value& pattern) { return is_such_a_host(pattern, blueprint.hosts.front()); };
  for (const Value& plugin : builtin_plugins().entries()) {
    const Value* hosts = plugin.find("hosts");
    if (serves(plugin, blueprint.network.kind) &&
        (hosts == nullptr || std::ranges::any_of(hosts->items(), fits)))
      return plugin.key();
  }
  return "";
}

std::string read_plugin_name(const Value& value, NetworkKind kind) {
  std::vector<std::string_view> names{"none"};
  for (const Value& plugin : builtin_plugins().entries()) {
    if (serves(plugin, kind)) names.emplace_back(plugin.key());
  }
  if (!find_name(value.as_text(), names))
    value.expected(fmt::format("for {}, {}", name_of(kind), list_accepted(value.as_text(), names)));
  const std::size_t index = value.as_index(names);
  return index == 0 ? "" : std::string(names[index]);
}

std::string read_plugin_version(const Value& value, const std::string& plugin, Warnings& warnings) {
  const std::optional<Version> version = parse_version(value.as_text());
  if (!version) value.expected("a release of the plugin, such as \"1.16.3\"");
  if (!plugin.empty() && builtin_plugins().at(plugin).has("releases")) return to_string(*version);
  warnings.add(value.where(), "has no effect: only AWS's plugin is modelled by release");
  return "";
}

}  // namespace collsim::inline hardware
