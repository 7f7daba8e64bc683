#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/command_files.hpp"
#include "model/base/value.hpp"

namespace collsim::cli {

class Team;

enum ExitStatus {
  exit_done = 0,
  exit_failed = 1,
  exit_bad_input = 2,
  exit_unhealthy = 3,
  exit_unknown = 4,
  exit_interrupted = 130
};

struct Flag {
  /// "-b,--minbytes", or "SCENARIO" for a positional argument. The last name is its `key`, to look it up by.
  std::string names;
  std::string value_name;  // empty for a switch; "FILE..." takes several values
  std::string help;
  bool repeatable = false;

  std::string_view key() const { return std::string_view(names).substr(names.rfind(',') + 1); }
};

/// What a command is called with.
struct Invocation {
  std::map<std::string, std::vector<std::string>, std::less<>> given;  // by flag
  std::ostream& out;
  std::ostream& err;
  Warnings warnings;
  Team* team = nullptr;  // the processes that share the command
  std::shared_ptr<CommandFiles> files = std::make_shared<CommandFiles>();

  bool has(std::string_view flag) const { return given.contains(flag); }
  std::vector<std::string> all(std::string_view flag) const {
    return has(flag) ? given.find(flag)->second : std::vector<std::string>();
  }
  std::optional<std::string> text(std::string_view flag) const {
    return has(flag) ? std::optional(all(flag).back()) : std::nullopt;
  }
  /// The value of a flag, as input that names the flag in its errors. Null if it was not given.
  Value value(const std::string& flag) const {
    return has(flag) ? Value(Value::Kind::scalar, at(flag), given.at(flag).back()) : Value();
  }
  /// All the values of a flag, as a list from that place.
  Value list(std::string_view flag, const Location& where) const {
    Value values(Value::Kind::list, where);
    for (const std::string& text : all(flag)) values.append({Value::Kind::scalar, where, text});
    return values;
  }
  /// Where a flag's values come from. A positional argument has no name to show.
  Location at(const std::string& flag = {}) const { return {.file = flag, .files = files}; }
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Flag> flags;
  std::function<ExitStatus(Invocation&)> run;
  /// If there are any, one of them runs in its place.
  std::vector<Command> subcommands;
};

Command run_command();
Command explain_command();
Command sweep_command();
Command tune_command();
Command topo_command();
Command keys_command();
Command accept_command();
Command check_command();
Command validate_command();
Command calibrate_command();

}  // namespace collsim::cli
