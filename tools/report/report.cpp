#include "tools/report/report.hpp"

#include <ostream>

#include "tools/report/csv.hpp"
#include "tools/report/json.hpp"

namespace collsim::report {
namespace {

constexpr int json_format = 1;

std::string to_csv(const Json& records) {
  CsvColumns columns;
  for (const Json& record : records) columns.add(record);
  std::string text = columns.headings();
  for (const Json& record : records) text += columns.row(record);
  return text;
}

}  // namespace

Json as_record(Json entry) {
  entry.erase("reduction");
  return entry;
}

Report::Report(std::string text, Json document, const Json& records)
    : text_(std::move(text)),
      document_(std::make_shared<Json>(std::move(document))),
      records_(std::make_shared<Json>(list_of(records, as_record))) {}

Json Report::document(const Warnings& warnings) const {
  Json document{{"format", json_format}, {"warnings", warnings.messages()}};
  document.update(*document_);
  return document;
}

void print(const Report& report, Format format, const Warnings& warnings, std::ostream& out) {
  switch (format) {
    case Format::table: out << report.text(); break;
    case Format::csv: out << to_csv(report.records()); break;
    case Format::json:
      out << report.document(warnings).dump(1, ' ', false, Json::error_handler_t::replace) << '\n';
  }
  out.flush();  // A page or a trace may take long after it.
}

}  // namespace collsim::report
