#include "validate/run/load/gpu_processes.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace collsim::run {
namespace {

/// nvmlProcessInfo_t of nvml.h.
struct NvmlProcess {
  unsigned pid;
  std::uint64_t memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

template <class... Arguments>
bool call_nvml(void* library, const char* name, Arguments... arguments) {
  void* function = dlsym(library, name);
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

std::vector<NvmlProcess> list_processes(void* library, const char* query, void* gpu) {
  unsigned count = 1024;
  std::vector<NvmlProcess> processes(count);
  processes.resize(call_nvml(library, query, gpu, &count, processes.data()) ? count : 0);
  return processes;
}

}  // namespace

int count_gpu_processes(const std::string& uuid) {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);  // It stays loaded, for the next call.
  if (library == nullptr || !call_nvml(library, "nvmlInit_v2")) return 0;
  std::ptrdiff_t count = 0;
  if (void* gpu = nullptr; call_nvml(library, "nvmlDeviceGetHandleByUUID", uuid.c_str(), &gpu)) {
    const auto direct = list_processes(library, "nvmlDeviceGetComputeRunningProcesses_v3", gpu);
    const auto clients = list_processes(library, "nvmlDeviceGetMPSComputeRunningProcesses_v3", gpu);
    count = std::ssize(direct) + std::ranges::count_if(clients, [&](const NvmlProcess& client) {
              return std::ranges::count(direct, client.pid, &NvmlProcess::pid) == 0;
            });
  }
  call_nvml(library, "nvmlShutdown");
  return static_cast<int>(count);
}

}  // namespace collsim::run
