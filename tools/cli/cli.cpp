#include "tools/cli/cli.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <ostream>
#include <sstream>
#include <system_error>

#include "model/base/usable_memory.hpp"
#include "tools/cli/batch/team.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/interruption.hpp"
#include "tools/cli/output_flags.hpp"

namespace collsim::cli {
namespace {

constexpr const char* overview = R"(Examples:
  sim run --topology hgx-h100 --nodes 2 --collective all_reduce -b 8 -e 8G -f 2
  sim run scenarios/hgx-h100-all-reduce.yaml --set topology.nodes=4
  sim explain --topology hgx-h100 --nodes 2
  sim check all_reduce_perf.log
  sim topo hgx-b200
  sim tune scenarios/tune-ethernet.yaml
  sim validate sockets --quick

`sim COMMAND --help` has more. Exit status: 0 done, 1 failed, 2 bad input or usage,
3 `check` found a slow or failed run, 4 it found none but could not judge every run.)";

void declare(CLI::App& app, const Command& command) {
  CLI::App* parser =
      app.add_subcommand(command.name, command.summary)->footer("Examples:\n" + command.examples);
  parser->allow_extras();  // so that reject_extras can suggest a spelling
  for (const Flag& flag : command.flags) {
    if (flag.value_name.empty()) {
      parser->add_flag(flag.names)->description(flag.help);
      continue;
    }
    CLI::Option* option = parser->add_option(flag.names)->description(flag.help)->type_name(flag.value_name);
    if (flag.repeatable) option->take_all();
    if (flag.value_name == "FILE...") option->allow_extra_args();
  }
  for (const Command& inner : command.subcommands) declare(*parser, inner);
}

void reject_extras(const CLI::App& parser, const Command& command) {
  const std::vector<std::string> extras = parser.remaining();
  if (extras.empty()) return;
  std::vector<std::string_view> names;
  for (const Flag& flag : command.flags) names.push_back(flag.key());
  const auto nearest = nearest_name(split(extras.front(), '=').front(), names);
  throw InputError(fmt::format(
      "unexpected argument {}. {}", quote(extras.front()),
      nearest ? fmt::format("Did you mean '{}'?", *nearest) : std::string("--help lists the flags.")));
}

std::vector<std::string_view> names_of(const std::vector<Command>& commands) {
  std::vector<std::string_view> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.push_back(command.name);
  return names;
}

int invoke(const CLI::App& parser, const Command& command, Invocation& invocation) {
  for (const Command& inner : command.subcommands) {
    if (parser.got_subcommand(inner.name) && parser.remaining().empty())
      return invoke(*parser.get_subcommand(inner.name), inner, invocation);
  }
  if (!command.subcommands.empty()) {
    const std::string word = parser.remaining().empty() ? "" : parser.remaining().front();
    throw InputError(fmt::format("`sim {}` must be followed by {}", command.name,
                                 list_accepted(word, names_of(command.subcommands))));
  }
  reject_extras(parser, command);
  for (const Flag& flag : command.flags) {
    const std::string key(flag.key());
    if (const CLI::Option* option = parser.get_option(key); option->count() > 0)
      invocation.given[key] = option->results();
  }
  if (!launched_to_follow()) check_output_flags(invocation);
  return command.run(invocation);
}

int dispatch(std::vector<std::string> arguments, Invocation& invocation) {
  const std::vector commands{run_command(),       explain_command(), sweep_command(), tune_command(),
                             topo_command(),      accept_command(),  check_command(), validate_command(),
                             calibrate_command(), keys_command()};
  CLI::App app("Predicts how long NCCL collectives take, and what limits them.", "sim");
  app.footer(overview)->set_version_flag("--version", "collsim " COLLSIM_VERSION);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);  // It would wrap the examples as prose.
#endif
  for (const Command& command : commands) declare(app, command);
  if (arguments.empty()) {
    invocation.err << app.help();
    return exit_bad_input;
  }
  const auto command = std::ranges::find(commands, arguments.front(), &Command::name);
  if (command == commands.end() && !arguments.front().starts_with('-')) {
    throw InputError(fmt::format("unknown command {}, expected {}", quote(arguments.front()),
                                 list_accepted(arguments.front(), names_of(commands))));
  }
  try {
    std::ranges::reverse(arguments);
    app.require_subcommand(1)->parse(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request, invocation.out, invocation.err);
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  if (command == commands.end()) throw InputError("the command comes first, as in `sim run ...`");
  return invoke(*app.get_subcommand(command->name), *command, invocation);
}

struct Ending {
  int status;
  std::string failure;
};

Ending attempt(std::vector<std::string> arguments, Invocation& invocation) {
  try {
    const int status = dispatch(std::move(arguments), invocation);
    if (!invocation.out.flush()) throw std::runtime_error("could not write to standard output");
    return {status};
  } catch (const InputError& error) {
    return {exit_bad_input, error.what()};
  } catch (const OverwriteError& error) {
    return {exit_bad_input, error.what()};
  } catch (const Cancelled&) {
    return {exit_interrupted, interrupted};
  } catch (const std::bad_alloc&) {
    return {exit_failed,
            fmt::format(
                "out of memory: this process may use {} MiB. Fewer --jobs, nodes, sizes or points need less",
                usable_memory() / 1_MiB)};
  } catch (const std::system_error& error) {
    const bool lacks_threads = error.code() == std::errc::resource_unavailable_try_again;
    return {exit_failed, lacks_threads ? "cannot start a thread; give fewer --jobs" : error.what()};
  } catch (const std::exception& error) {
    return {exit_failed, error.what()};
  }
}

/// A launcher ends the whole job when one process fails, so a follower leaves failing to its leader.
void follow(std::vector<std::string> arguments, Team& team) {
  using Kind = Team::Letter::Kind;
  std::ostringstream unseen;
  Invocation invocation{{}, unseen, unseen, {}, &team};
  const auto [status, failure] = attempt(std::move(arguments), invocation);
  team.send(status == exit_done        ? Kind::goodbye
            : status == exit_bad_input ? Kind::bad_input
                                       : Kind::failure,
            failure);
}

}  // namespace

int run_cli(std::vector<std::string> arguments, std::ostream& out, std::ostream& err) {
  Team team = !arguments.empty() && arguments.front() == "sweep" ? Team(err) : Team();
  if (!team.leads()) {
    if (team.connected()) follow(std::move(arguments), team);
    return exit_done;
  }
  Invocation invocation{{}, out, err, {}, &team};
  const auto [status, failure] = attempt(std::move(arguments), invocation);
  for (const std::string& warning : invocation.warnings.messages()) err << "warning: " << warning << '\n';
  if (!failure.empty()) err << "error: " << failure << '\n';
  return status;
}

}  // namespace collsim::cli
