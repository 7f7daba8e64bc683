#include "tools/report/launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

/// As nccl-tests takes it.
std::string size_flag(Bytes size) {
  for (const auto& [unit, letter] : {std::pair(1_GiB, "G"), std::pair(1_MiB, "M"), std::pair(1_KiB, "K")}) {
    if (size % unit == Bytes()) return fmt::format("{}{}", size / unit, letter);
  }
  return std::to_string(size.count());
}

}  // namespace

std::string test_words(const check::TestOrder& order, const std::string& device, const std::string& folder) {
  std::string words = "env NCCL_DEBUG=INFO";
  for (const auto& [variable, value] : order.env)
    words += " " + shell_word(printable(fmt::format("{}={}", variable, value)));
  if (!order.devices.empty()) words += " NCCL_TESTS_DEVICE=" + device;
  return fmt::format("{} {}{}_perf -b {} -e {} -f {}", words, folder, name(order.collective),
                     size_flag(order.least), size_flag(order.most), order.factor);
}

std::string command_line(const check::NextTest& test, int gpus_of_node, Launcher launcher) {
  const check::TestOrder& order = test.order;
  const std::size_t ranks = test.hosts.size() * order.gpus_per_node;
  const auto list = [&](const std::string& suffix, int repeats) {
    std::vector<std::string> names;
    for (const std::string& host : test.hosts) names.insert(names.end(), repeats, host + suffix);
    return shell_word(printable(fmt::format("{}", fmt::join(names, ","))));
  };
  const std::string start =
      launcher == Launcher::mpirun
          ? fmt::format("timeout 600 mpirun -np {} --bind-to none -H {}", ranks,
                        list(fmt::format(":{}", order.gpus_per_node), 1))
          // srun by itself would give each rank one CPU.
          : fmt::format(
                "salloc -Q --exclusive --mem 0 --gres gpu:{} -N {} -w {} timeout 600 srun --cpu-bind none -n "
                "{} {}",
                gpus_of_node, test.hosts.size(), list("", 1), ranks,
                test.needs_order ? "-m arbitrary -w " + list("", order.gpus_per_node)
                                 : fmt::format("--ntasks-per-node {}", order.gpus_per_node));
  const bool loops = order.devices.size() > 1;
  const std::string device = loops                   ? "$d"
                             : order.devices.empty() ? ""
                                                     : std::to_string(order.devices.front());
  const std::string once = fmt::format(R"sh((set -x; {} {}) >"$(mktemp next-XXXX.log)" 2>&1)sh", start,
                                       test_words(order, device, R"("${NCCL_TESTS:+$NCCL_TESTS/}")"));
  return loops ? fmt::format("for d in {}; do {}; done", fmt::join(order.devices, " "), once) : once;
}

}  // namespace collsim::report
