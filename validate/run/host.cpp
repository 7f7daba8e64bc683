#include "validate/run/host.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <fstream>

#include "sim/experiment/edit.hpp"

namespace collsim::run {

std::vector<int> allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {0};
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

int usable_cores() { return static_cast<int>(allowed_cores().size()); }

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

std::string machine_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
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
