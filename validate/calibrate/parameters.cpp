#include "validate/calibrate/parameters.hpp"

#include <algorithm>
#include <cmath>

namespace collsim::calibrate {
namespace {

constexpr double usual_prior = 0.6;        // a factor of 1.8
constexpr double efficiency_prior = 0.15;  // links of one kind differ little
constexpr double own_prior = 1.2;          // no published sweep stands behind the costs of our own executors
constexpr double light_tails = 30;
constexpr double widest_factor = 100;
// The simulator's times jump by about 0.3% as events change order, so small steps would measure only that.
constexpr double usual_probe = 0.12;
constexpr double efficiency_probe = 0.06;

/// What a profile may hold, in the units of magnitude().
std::pair<double, double> physical_range(const CostEntry& entry) {
  if (const auto* ratio = std::get_if<CostEntry::Ratio>(&entry.value)) return {ratio->least, ratio->most};
  return std::holds_alternative<Time*>(entry.value) ? std::pair(1e-4, 1e6) : std::pair(1e-3, 1e6);
}

Parameter make_parameter(const CostEntry& entry, std::size_t index, Source source) {
  const bool efficiency = entry.key.ends_with("efficiency");
  const bool more_is_faster = efficiency || std::holds_alternative<Rate*>(entry.value);
  const auto [least, most] = physical_range(entry);
  return {.key = entry.key,
          .entry = index,
          .source = source,
          .prior = efficiency                      ? efficiency_prior
                   : entry.key.starts_with("own.") ? own_prior
                                                   : usual_prior,
          .least = std::log(std::clamp(least / magnitude(entry), 1 / widest_factor, 1.0)),
          .most = std::log(std::clamp(most / magnitude(entry), 1.0, widest_factor)),
          .probe = (efficiency ? efficiency_probe : usual_probe) * (more_is_faster ? -1 : 1)};
}

double narrow_prior(std::string_view key) {
  if (!key.ends_with("efficiency")) return 0.45;
  // What these links deliver follows from their framing, and is measured without NCCL.
  const bool standard = key.starts_with("network.") || key.starts_with("fabric.") ||
                        key == "pcie.efficiency" || key == "host.memory_efficiency";
  return standard ? 0.02 : 0.1;
}

/// Whether the series has the part that the cost belongs to, and can tell of it.
bool has_part(const Series& series, std::string_view key) {
  const auto part_is = [&](std::string_view part) { return split(key, '.')[1] == part; };
  const System& system = series.experiment.system();
  const Executor executor = system.job().executor;
  if (key.starts_with("startup.")) return false;
  if (key.starts_with("own.")) return part_is(executor_names[static_cast<std::size_t>(executor)]);
  if (key.starts_with("gpu.")) {
    const Gpu& gpu = system.cluster().machine.devices[system.plan().gpu_of(0)].as<Gpu>();
    return executor == Executor::nccl && part_is(gpu_generation(gpu.compute_capability));
  }
  if (key.starts_with("fabric.")) return system.cluster().fabric != nullptr;
  if (key.starts_with("sharp.")) return system.plan().collnet_chain_search().has_value();
  // The costs of launches are those of NCCL's code.
  if (!key.starts_with("network."))
    return executor == Executor::nccl || key.starts_with("pcie.") || key.ends_with("efficiency");
  return system.layout().nodes() > 1 &&
         part_is(network_kind_names[static_cast<std::size_t>(system.plan().network_kind())]);
}

}  // namespace

void scale(const CostEntry& entry, double factor) {
  if (const auto* time = std::get_if<Time*>(&entry.value)) {
    **time = (*time)->scaled(factor);
  } else if (const auto* rate = std::get_if<Rate*>(&entry.value)) {
    **rate = **rate * factor;
  } else {
    const auto& ratio = std::get<CostEntry::Ratio>(entry.value);
    *ratio.value = std::clamp(*ratio.value * factor, ratio.least, ratio.most);
  }
}

double magnitude(const CostEntry& entry) {
  if (const auto* time = std::get_if<Time*>(&entry.value)) return (*time)->us();
  if (const auto* rate = std::get_if<Rate*>(&entry.value)) return (*rate)->gigabytes();
  if (const auto* size = std::get_if<Bytes*>(&entry.value)) return (*size)->real();
  return *std::get<CostEntry::Ratio>(entry.value).value;
}

std::string_view unit_of(const CostEntry& entry) {
  constexpr std::array<std::string_view, 4> units{"us", "GB/s", "B", ""};
  return units[entry.value.index()];
}

bool concerns(const Parameter& parameter, const Series& series) {
  return parameter.source == series.source() && has_part(series, parameter.key);
}

std::vector<Parameter> find_parameters(const Dataset& dataset) {
  std::vector<std::optional<Parameter>> found;
  for (const Series& series : dataset.series) {
    CostProfile start = series.scenario.costs;
    const std::vector<CostEntry> entries = start.entries();
    found.resize(entries.size());
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (found[i] && (found[i]->source == Source::nccl || series.source() == Source::own)) continue;
      if (std::holds_alternative<Bytes*>(entries[i].value) || magnitude(entries[i]) == 0) continue;
      if (has_part(series, entries[i].key)) found[i] = make_parameter(entries[i], i, series.source());
    }
  }
  std::vector<Parameter> parameters;
  for (const std::optional<Parameter>& parameter : found) {
    if (parameter) parameters.push_back(*parameter);
  }
  return parameters;
}

void hold_near(std::vector<Parameter>& parameters, const Value& profile, CostProfile start) {
  CostProfile expected = start;
  expected.apply_file(profile);
  const std::vector<CostEntry> from = start.entries();
  const std::vector<CostEntry> to = expected.entries();
  const Value* fit = profile.find("fit");
  if (const Value* skipped = fit != nullptr ? fit->find("skip") : nullptr) {
    for (const Value& key : skipped->items()) {
      if (std::ranges::count(from, key.as_text(), &CostEntry::key) == 0)
        key.expected("the dotted key of a cost");
      std::erase_if(parameters, [&](const Parameter& parameter) { return parameter.key == key.as_text(); });
    }
  }
  for (Parameter& parameter : parameters) {
    parameter.prior = narrow_prior(parameter.key);
    parameter.freedom = light_tails;
    const double was = magnitude(from[parameter.entry]);
    if (was > 0)
      parameter.centre =
          std::clamp(std::log(magnitude(to[parameter.entry]) / was), parameter.least, parameter.most);
  }
}

CostProfile costs_at(const Series& series, const std::vector<Parameter>& parameters, const Offsets& offsets) {
  CostProfile costs = series.scenario.costs;
  const std::vector<CostEntry> entries = costs.entries();
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (offsets[k] != 0) scale(entries[parameters[k].entry], std::exp(offsets[k]));
  }
  costs.apply(series.fixed_costs);
  return costs;
}

}  // namespace collsim::calibrate
