#pragma once

#include <string>

#include "tools/report/json.hpp"

namespace collsim::report {

/// The columns of a CSV file, in the order in which its records first have them.
class CsvColumns {
 public:
  /// Nested objects give columns such as `bottleneck_kind`.
  void add(const Json& record);

  std::string headings() const { return row(names_); }
  /// A cell is empty where the record lacks its field.
  std::string row(const Json& record) const;

 private:
  Json names_ = Json::object();  // each under itself
};

}  // namespace collsim::report
