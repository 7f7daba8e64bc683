#include "tools/cli/page_flag.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "model/input/output_file.hpp"
#include "model/input/spelling.hpp"

namespace collsim {
namespace {

namespace fs = std::filesystem;

/// As in `sim check --html a.log b.log`, where the flag was taken for a switch.
bool holds_something_else(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || lower_case(path.extension().string()).starts_with(".htm"))
    return false;
  std::string first_line;
  return std::getline(std::ifstream(path), first_line) && first_line != "<!DOCTYPE html>";
}

void check_target(const Value& flag, const Invocation& invocation) {
  std::error_code ignored;
  const fs::path path = flag.as_text();
  if (path.empty() || fs::is_directory(path, ignored)) flag.expected("the name of a file");
  if (path.has_parent_path() && !fs::is_directory(path.parent_path(), ignored))
    flag.fail(fmt::format("cannot write {}: there is no such folder", path.string()));
  if (holds_something_else(path))
    flag.fail(fmt::format("{} is not a page, and would be overwritten; name another file", path.string()));
  const auto resolve = [&](const fs::path& any) {
    return fs::weakly_canonical(fs::absolute(any, ignored), ignored);
  };
  for (const char* other : {"SCENARIO", "LOG", "--output", "--trace"}) {
    for (const std::string& taken : invocation.all(other)) {
      if (resolve(taken) == resolve(path))
        flag.fail(fmt::format("{} is also given as {}; name another file", path.string(), other));
    }
  }
}

}  // namespace

Flag html_flag() { return {"--html", "FILE", "Also write a page of charts, which works offline"}; }

RequestedPage::RequestedPage(std::string_view command, const Invocation& invocation) : Page(command) {
  if (!invocation.has("--html")) return;
  check_target(invocation.value("--html"), invocation);
  path_ = invocation.value("--html").as_text();
}

void RequestedPage::write(const Report& report, const Warnings& warnings) const {
  if (path_) write_file_atomically(*path_, to_html(report, warnings));
}

}  // namespace collsim
