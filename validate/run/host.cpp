#include "validate/run/host.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <fstream>

#include "model/base/yaml.hpp"

namespace collsim::run {

int usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "";
}

Value loopback_topology(int ranks, int cores) {
  return parse_yaml(fmt::format("{{preset: h100-loopback, nodes: {}, cpu: {{cores: {}}}}}", ranks, cores),
                    "validate", "topology");
}

}  // namespace collsim::run
