#pragma once

#include <optional>
#include <string>

#include "tools/cli/command.hpp"
#include "tools/report/page.hpp"

namespace collsim::cli {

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
