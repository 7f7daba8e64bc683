#pragma once

#include <array>
#include <optional>
#include <span>

#include "sim/experiment/edit.hpp"
#include "sim/study/parts.hpp"

namespace collsim::inline study {

/// A cluster's parts, at the prices of a scenario. Money is in the user's currency.
struct Bill {
  Parts parts;
  bool has_prices = false;
  std::array<std::optional<double>, part_names.size()> prices;  // of one, in the order of `part_names`

  /// Of all parts of one name. None if there are some, and they have no price.
  std::optional<double> cost_of(std::size_t part) const;
  /// None unless each part that there is has a price.
  std::optional<double> cost() const;
};

bool sets_a_price(const Edit& edit);

/// Reads the `prices` of a scenario document, if it has any. Warns of a price that is missing, and of one
/// that has to stand for parts of different worth.
Bill make_bill(const Cluster& cluster, const Value& scenario, Warnings& warnings);

/// Of designs that are set side by side: a tray of four GPUs at the price of a node of eight is likelier an
/// oversight than a quote.
void warn_of_shared_prices(std::span<const Bill* const> bills, Warnings& warnings);

}  // namespace collsim::inline study
