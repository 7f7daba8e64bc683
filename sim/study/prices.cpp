#include "sim/study/prices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "model/scenario/keys.hpp"

namespace collsim::inline study {
namespace {

constexpr std::size_t switch_part = 2;
static_assert(part_names[switch_part].one == "switch");

void warn_of_gaps(const Bill& bill, Warnings& warnings) {
  for (std::size_t i = 0; i < part_names.size(); ++i) {
    const std::set<std::string>& models = bill.parts.all()[i]->models;
    if (!bill.cost_of(i)) {
      warnings.add(
          fmt::format("prices.{} is missing, so there is no cost; write 0 if another price covers the {}",
                      part_names[i].one, part_names[i].many));
    } else if (models.size() > 1 && bill.prices[i] > 0) {
      warnings.add(fmt::format("prices.{} stands for {} that differ ({}), so it must be their mean",
                               part_names[i].one, part_names[i].many, fmt::join(models, "; ")));
    }
  }
}

/// A fabric that is not derived from `ports` can have switches that nobody would buy.
void warn_of_odd_switches(const Parts& parts, Warnings& warnings) {
  if (parts.tiers.empty()) return;
  if (!parts.has_fabric && parts.tiers.front().ports > usual_switch_ports) {
    warnings.add(fmt::format(
        "with no fabric, one switch of over {} ports joins all nodes, and is priced as one switch; set "
        "topology.fabric.ports for the cost of a real fabric",
        usual_switch_ports));
  }
  const int most = std::ranges::max(parts.tiers, {}, &TierPorts::ports).ports;
  for (const TierPorts& tier : parts.tiers) {
    // Two that are half empty could be one. A leaf is left out, since its place in a rack or a rail may need
    // it.
    if (tier.tier == "leaf" || tier.switches < 2 || 2 * tier.ports > most) continue;
    warnings.add(fmt::format(
        "each {} has at most half as many ports in use as the largest switch, yet costs the same; "
        "topology.fabric.ports builds the tree from as few switches as it can",
        tier.tier));
  }
}

}  // namespace

std::optional<double> Bill::cost_of(std::size_t part) const {
  const std::int64_t count = parts.all()[part]->count;
  if (count == 0) return 0;
  const std::optional<double>& price = prices[part];
  return price ? std::optional(*price * static_cast<double>(count)) : std::nullopt;
}

std::optional<double> Bill::cost() const {
  double sum = 0;
  for (std::size_t i = 0; i < part_names.size(); ++i) {
    const std::optional<double> of_part = cost_of(i);
    if (!of_part) return std::nullopt;
    sum += *of_part;
  }
  return sum;
}

bool sets_a_price(const Edit& edit) { return edit.key == "prices" || edit.key.starts_with("prices."); }

Bill make_bill(const Cluster& cluster, const Value& scenario, Warnings& warnings) {
  Bill bill{count_parts(cluster)};
  const Value* written = scenario.find("prices");
  if (written == nullptr) return bill;
  bill.has_prices = true;
  const Fields prices(*written, scenario_keys().find("prices")->type);
  for (std::size_t i = 0; i < part_names.size(); ++i) prices.read(part_names[i].one, bill.prices[i]);
  warn_of_gaps(bill, warnings);
  if (bill.cost_of(switch_part) > 0) warn_of_odd_switches(bill.parts, warnings);
  return bill;
}

void warn_of_shared_prices(std::span<const Bill* const> bills, Warnings& warnings) {
  for (std::size_t i = 0; i < part_names.size(); ++i) {
    std::map<double, std::set<std::string>> models_at;
    for (const Bill* bill : bills) {
      const std::set<std::string>& models = bill->parts.all()[i]->models;
      if (bill->cost_of(i) > 0)
        models_at[bill->prices[i].value()].insert(fmt::format("{}", fmt::join(models, " with ")));
    }
    for (const auto& [price, models] : models_at) {
      if (models.size() < 2) continue;
      warnings.add(fmt::format("prices.{} is {} for {} that differ ({}); a point can set its own price",
                               part_names[i].one, price, part_names[i].many, fmt::join(models, "; ")));
    }
  }
}

}  // namespace collsim::inline study
