#include "model/scenario/cost/profile.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/base/builtin.hpp"
#include "model/base/yaml.hpp"
#include "model/nccl/release.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::inline scenario {
namespace {

std::size_t generation_index(int compute_capability) {
  // Chips made for graphics have less of an SM, and a shorter way to it, than their data-centre peers.
  const bool rtx = (compute_capability > 80 && compute_capability < 90) || compute_capability >= 120;
  return rtx ? generation_names.size() - 1 : static_cast<std::size_t>(gpu_class(compute_capability));
}

void assign(const CostEntry& entry, const Fields& costs, std::string_view key) {
  if (const auto* time = std::get_if<Time*>(&entry.value)) return costs.read(key, **time);
  if (const auto* rate = std::get_if<Rate*>(&entry.value)) return costs.read(key, **rate);
  if (const auto* size = std::get_if<Bytes*>(&entry.value)) return costs.read(key, **size);
  costs.read(key, *std::get<CostEntry::Ratio>(entry.value).value);
}

/// `prefix` is the dotted path that leads to `costs`.
void apply_level(const std::vector<CostEntry>& entries, const std::string& prefix, const Fields& costs) {
  for (const Value& value : costs.map().entries()) {
    if (const KeyType& type = costs.type(value.key()); type.keys.empty()) {
      const auto entry = std::ranges::find(entries, prefix + value.key(), &CostEntry::key);
      if (entry == entries.end()) throw std::logic_error("a retired cost was left in a map of costs");
      assign(*entry, costs, value.key());
    } else {
      apply_level(entries, prefix + value.key() + ".", {value, type});
    }
  }
}

/// In the order of their names, so that fitted.yaml replaces estimates.yaml.
CostProfile read_builtin_costs() {
  CostProfile profile;
  for (const BuiltinFile& file : builtin_files()) {
    if (file.name.starts_with("costs/")) profile.apply_file(parse_yaml(file.text, std::string(file.name)));
  }
  return profile;
}

}  // namespace

CostProfile CostProfile::builtin() {
  static const CostProfile defaults = read_builtin_costs();
  return defaults;
}

std::string_view gpu_generation(int compute_capability) {
  return generation_names[generation_index(compute_capability)];
}

const GpuCosts& CostProfile::gpu(int compute_capability) const {
  return gpus[generation_index(compute_capability)];
}

void CostProfile::apply(const Value& costs) {
  if (!costs.is_null()) apply_level(entries(), "", {costs, cost_keys()});
}

void CostProfile::apply_file(const Value& document) {
  check_format(document, profile_format);
  check_keys(document, profile_keys());
  apply(document.at("costs"));
}

}  // namespace collsim::inline scenario
