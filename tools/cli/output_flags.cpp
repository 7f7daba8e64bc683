#include "tools/cli/output_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <ostream>

#include "model/base/output_file.hpp"
#include "model/base/spelling.hpp"
#include "tools/report/text.hpp"

namespace collsim::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array output_flags{"--output", "--trace", "--conf", "--tuner-table", "--html"};

/// Neither need exist yet. Any number of outputs can go to a device, such as /dev/null.
bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  if (!fs::exists(a, ignored)) return resolve(a) == resolve(b);
  return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
}

/// A file on the command line is the user's input even where the command turns out not to need it.
void add_arguments_as_inputs(const Invocation& invocation) {
  for (const auto& [flag, words] : invocation.given) {
    if (flag == "-o" || std::ranges::count(output_flags, flag) > 0)
      continue;  // A sweep's -o may be --output.
    for (const std::string& word : words) {
      if (struct stat file{}; stat(word.c_str(), &file) == 0) invocation.files->add_input(file);
    }
  }
}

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

void check_output_flags(const Invocation& invocation) {
  add_arguments_as_inputs(invocation);
  std::vector<std::pair<const char*, std::string>> taken;
  for (const char* output : output_flags) {
    for (const std::string& path : invocation.all(output)) {
      check_writable(path, {output});
      invocation.files->add_output(path, output);
      for (const auto& [other, other_path] : taken) {
        if (is_same_file(path, other_path))
          throw InputError({output}, fmt::format("names the same file as {}", other));
      }
      taken.emplace_back(output, path);
    }
  }
}

Flag trace_flag() {
  return {"--trace", "FILE", "Write one call's slices and link loads for ui.perfetto.dev"};
}

void write_trace(Invocation& invocation, const report::TraceFile& trace) {
  const std::string path = invocation.all("--trace").back();
  write_file_atomically(invocation.value("--trace"), trace.text);
  invocation.err << fmt::format("Wrote {} for ui.perfetto.dev: {}.\n", report::printable(path), trace.title);
  for (const std::string& note : trace.notes) invocation.err << "  " << note << '\n';
}

Flag launcher_flag() { return {"--launcher", "NAME", "Write commands for slurm (default) or mpirun"}; }

report::Launcher launcher_of(const Invocation& invocation) {
  if (!invocation.has("--launcher")) return report::Launcher::slurm;
  return invocation.value("--launcher").as_enum<report::Launcher>(report::launcher_names);
}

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
