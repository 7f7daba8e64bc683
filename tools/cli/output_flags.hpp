#pragma once

#include <optional>

#include "tools/cli/command.hpp"
#include "tools/report/launch.hpp"
#include "tools/report/page.hpp"
#include "tools/report/trace_file.hpp"

// The flags that say what to write, and where.

namespace collsim::cli {

/// Puts the outputs on the command's record before any work is done, so that it stops at the first reading of
/// one. Throws InputError for one that cannot be written, or is another flag's too.
void check_output_flags(const Invocation& invocation);

Flag trace_flag();
/// Writes the file that --trace names, and says what it shows.
void write_trace(Invocation& invocation, const report::TraceFile& trace);

/// Of the commands that are written for the user to run.
Flag launcher_flag();
report::Launcher launcher_of(const Invocation& invocation);

Flag html_flag();

/// The page that --html asks for.
class RequestedPage : public report::Page {
 public:
  /// Throws InputError, before any work is done, for a file that holds something else.
  RequestedPage(std::string_view command, const Invocation& invocation);

  explicit operator bool() const { return name_.has_value(); }
  /// Does nothing without the flag.
  void write(const report::Report& report, const Warnings& warnings) const;

 private:
  std::optional<Value> name_;
};

}  // namespace collsim::cli
