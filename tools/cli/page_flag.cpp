#include "tools/cli/page_flag.hpp"

#include <filesystem>
#include <fstream>

#include "model/base/output_file.hpp"
#include "model/base/spelling.hpp"

namespace collsim::cli {
namespace {

namespace fs = std::filesystem;

/// As in `sim check --html a.log b.log`, where the flag was taken for a switch.
bool holds_something_else(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || lower_case(path.extension().string()).starts_with(".htm"))
    return false;
  constexpr std::string_view page_start = "<!DOCTYPE html>";
  std::string start(page_start.size(), '\0');
  return std::ifstream(path).read(start.data(), std::ssize(start)).gcount() > 0 && start != page_start;
}

}  // namespace

Flag html_flag() { return {"--html", "FILE", "Also write a page of charts, which works offline"}; }

RequestedPage::RequestedPage(std::string_view command, const Invocation& invocation) : report::Page(command) {
  if (!invocation.has("--html")) return;
  const std::string& path = name_.emplace(invocation.value("--html")).as_text();
  if (holds_something_else(path))
    throw InputError({"--html"}, path + " is not a page, and would be overwritten; name another file");
}

void RequestedPage::write(const report::Report& report, const Warnings& warnings) const {
  if (name_) write_file_atomically(*name_, to_html(report, warnings));
}

}  // namespace collsim::cli
