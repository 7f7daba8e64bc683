#pragma once

#include <nlohmann/json_fwd.hpp>

#include <array>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "model/base/diagnostics.hpp"

namespace collsim::report {

using Json = nlohmann::ordered_json;

enum class Format { table, json, csv };
inline constexpr std::array<std::string_view, 3> format_names{"table", "json", "csv"};

/// An entry of a document as a row of CSV. A result's `reduction` is about the simulator, so it is left out.
Json as_record(Json entry);

/// What a command found, in each of the three formats.
class Report {
 public:
  /// `records` is a list of objects, one for each row of CSV. Nested objects give columns such as
  /// `bottleneck_kind`.
  Report(std::string text, Json document, const Json& records);

  const std::string& text() const { return text_; }
  const Json& records() const { return *records_; }
  Json document(const Warnings& warnings) const;

 private:
  std::string text_;
  std::shared_ptr<const Json> document_;
  std::shared_ptr<const Json> records_;
};

void print(const Report& report, Format format, const Warnings& warnings, std::ostream& out);

}  // namespace collsim::report
