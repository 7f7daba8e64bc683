#include "validate/logs/echoed_command.hpp"

#include <algorithm>

#include "model/base/hostlist.hpp"
#include "model/base/spelling.hpp"

namespace collsim::logs {
namespace {

/// Of srun's -w or mpirun's --host, which may give each name its slots. None if a shell has yet to expand it.
std::vector<std::string> listed_hosts(WordSpan launcher) {
  constexpr std::size_t most_hosts = 1 << 17;
  std::string list;
  for (const std::string_view flag : {"-w", "--nodelist", "-H", "--host"}) {
    for (std::size_t i = 0; i + 1 < launcher.size(); ++i) {
      if (launcher[i] == flag) list = launcher[i + 1];  // srun's comes after salloc's.
    }
  }
  if (list.find('$') != std::string::npos && !list.starts_with('\'')) return {};
  std::erase_if(list, [](char c) { return c == '\'' || c == '"'; });
  try {
    std::vector<std::string> hosts = expand_hostlist(list, most_hosts, {});
    for (std::string& host : hosts) host.resize(std::min(host.find_first_of(":."), host.size()));
    return hosts;
  } catch (const InputError&) {
    return {};  // Another program's -w.
  }
}

}  // namespace

std::optional<EchoedCommand> read_echoed_command(WordSpan line) {
  const auto program = std::ranges::find_if(
      line, [](const std::string& word) { return word.ends_with("_perf") || word.ends_with("_perf_mpi"); });
  if (line.end() - program < 2 || !program[1].starts_with('-')) return std::nullopt;
  const WordSpan before(line.begin(), program);
  EchoedCommand command{.program = std::string(split(*program, '/').back()), .hosts = listed_hosts(before)};
  command.flags.read_arguments({program + 1, line.end()});
  for (const std::string_view launcher : {"mpirun", "mpiexec"}) {
    const WordSpan flags = after(before, {launcher}).value_or(WordSpan());
    for (const std::string_view flag : {"-n", "-np"})
      command.processes = count_after(flags, {flag}).value_or(command.processes);
  }
  command.ranks =
      count_after(after(before, {"srun"}).value_or(WordSpan()), {"-n"}).value_or(command.processes);
  for (const std::string& word : before) {
    if (word.starts_with("NCCL_TESTS_DEVICE=")) command.device = parse_count(split(word, '=').back());
  }
  return command;
}

}  // namespace collsim::logs
