#include "validate/check/given_scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace collsim::check {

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

}  // namespace collsim::check
