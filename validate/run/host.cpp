#include "validate/run/host.hpp"

#include <sched.h>

#include <fstream>

#include "sim/experiment/edit.hpp"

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
  return map_of({{"preset", "h100-loopback"}, {"nodes", ranks}, {"cpu.cores", cores}});
}

}  // namespace collsim::run
