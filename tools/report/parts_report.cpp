#include "tools/report/parts_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "model/base/unit_text.hpp"
#include "tools/report/json.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

std::string noun_of_part(std::size_t part, bool one) {
  const std::string_view noun = one ? part_names[part].one : part_names[part].many;
  return noun.starts_with("nic") ? "NIC" + std::string(noun.substr(3)) : std::string(noun);
}

std::string exact_money(const std::optional<double>& amount) {
  if (!amount) return "-";
  const double cents = std::round(*amount * 100);
  const double fraction = std::fmod(cents, 100);
  return with_commas((cents - fraction) / 100) + (fraction > 0 ? fmt::format(".{:02.0f}", fraction) : "");
}

Json links_to_json(const LinkCounts& links) {
  std::int64_t all = 0;
  double gigabytes = 0;
  for (const auto& [rate, count] : links) {
    all += count;
    gigabytes += rate.gigabytes() * static_cast<double>(count);
  }
  std::string speed = links.empty() ? "" : to_bit_string(links.begin()->first);
  if (links.size() > 1) speed += " to " + to_bit_string(links.rbegin()->first);
  return {{"count", all}, {"speed", speed}, {"GBps", gigabytes}};
}

}  // namespace

std::string with_commas(double number) {
  std::string text = fixed(std::abs(number), 0);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, 1, ',');
  return number < 0 ? "-" + text : text;
}

std::string describe_money(double amount) {
  if (amount >= 999.95e9) return with_commas(amount / 1e9) + " billion";
  if (amount >= 999.95e6) return fmt::format("{:.4g} billion", amount / 1e9);
  if (amount >= 999'999.5) return fmt::format("{:.4g} million", amount / 1e6);
  return amount >= 99.995 ? with_commas(amount) : fmt::format("{:.4g}", amount);
}

Json bill_to_json(const Bill& bill) {
  Json json;
  Json costs;
  for (std::size_t i = 0; i < part_names.size(); ++i) {
    const std::string name(part_names[i].many);
    json["parts"][name] = bill.parts.all()[i]->count;
    costs[name] = or_null(bill.cost_of(i));
  }
  if (bill.has_prices) json.update({{"cost", or_null(bill.cost())}, {"cost_of", costs}});
  return json;
}

std::string describe_bill(const Bill& bill) {
  std::vector<std::string> counts;
  Table table;
  for (std::size_t i = 0; i < part_names.size(); ++i) {
    const std::int64_t count = bill.parts.all()[i]->count;
    const std::string written = with_commas(static_cast<double>(count));
    counts.push_back(written + " " + noun_of_part(i, count == 1));
    table.row().text("part", noun_of_part(i, false)).number("count", written);
    table.number("price", exact_money(bill.prices[i])).number("cost", exact_money(bill.cost_of(i)));
  }
  if (!bill.has_prices) return fmt::format("Parts: {}\n", fmt::join(counts, ", "));
  table.row().text("part", "total").number("count", "").number("price", "");
  return "Parts:\n" + table.number("cost", exact_money(bill.cost())).to_plain_text();
}

Json tiers_to_json(const Parts& parts) {
  Json tiers = Json::array();
  for (const TierPorts& tier : parts.tiers) {
    tiers.push_back({{"name", tier.tier},
                     {"ports", tier.ports},
                     {"switches", tier.switches},
                     {"below", links_to_json(parts.links_below.at(tiers.size()))}});
  }
  return {{"nodes", parts.nodes.count},
          {"gpus", parts.gpus},
          {"nodes_per_domain", parts.nodes_per_domain},
          {"has_fabric", parts.has_fabric},
          {"planes", parts.planes},
          {"sites", parts.sites.count},
          {"distance", parts.sites.distance},
          {"across", links_to_json(parts.links_across)},
          {"tiers", tiers}};
}

}  // namespace collsim::report
