#include "validate/run/nccl/environment.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"

namespace collsim::run {

std::vector<std::string> ignored_nccl_variables() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = split(*entry, '=').front();
    // NVIDIA's containers state NCCL_VERSION, which NCCL does not read.
    if (name.starts_with("NCCL_") && !name.starts_with("NCCL_DEBUG") && name != "NCCL_VERSION")
      names.emplace_back(name);
  }
  return names;
}

NcclEnvironment::NcclEnvironment(const NcclSetting& setting, bool loopback, const std::string& interfaces)
    : dump_(fmt::format("/proc/self/fd/{}", memfd_create("topology", 0))) {
  // Only the scenario may steer NCCL, or the prediction would be for another run.
  for (const std::string& name : ignored_nccl_variables()) unsetenv(name.c_str());
  setenv("NCCL_CONF_FILE", "/dev/null", 1);
  setenv("NCCL_TOPO_DUMP_FILE", dump_.c_str(), 1);
  // Without the sign, a name is a prefix.
  setenv("NCCL_SOCKET_IFNAME", ("=" + interfaces).c_str(), 1);
  setenv("NCCL_RAS_ENABLE", "0", 1);
  if (loopback) {
    setenv("NCCL_NET", "Socket", 1);
    setenv("NCCL_IB_DISABLE", "1", 1);
    // Connecting on first use would allocate while another rank's kernel waits.
    setenv("NCCL_RUNTIME_CONNECT", "0", 1);
  }
  for (const auto& [variable, value] : setting.env) setenv(variable.c_str(), value.c_str(), 1);
}

std::string NcclEnvironment::detected_topology() const {
  Warnings assumptions;
  const Cluster cluster = read_cluster({Value::Kind::scalar, {}, dump_}, assumptions);
  return to_flow_yaml(parse_yaml(to_yaml(cluster), dump_));
}

}  // namespace collsim::run
