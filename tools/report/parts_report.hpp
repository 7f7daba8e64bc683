#pragma once

#include <string>

#include "sim/study/prices.hpp"
#include "tools/report/report.hpp"

// How `topo`, `sweep` and the pages show a cluster's parts and their cost.

namespace collsim::report {

/// "4,096".
std::string with_commas(double number);
/// To four figures, or to the unit between a hundred and a million: "172.4 million", "41,250".
std::string describe_money(double amount);

/// `parts`, and with prices `cost` and `cost_of`.
Json bill_to_json(const Bill& bill);
/// One line, or with prices a table.
std::string describe_bill(const Bill& bill);
/// What a page draws, as `Tiers` in page/data.d.ts describes it.
Json tiers_to_json(const Parts& parts);

}  // namespace collsim::report
