#include "model/hardware/first_gpu.hpp"

#include <algorithm>
#include <cstdlib>

#include "model/hardware/catalog.hpp"

namespace collsim::inline hardware {

const Gpu& first_gpu(const Cluster& cluster) {
  return cluster.machine.devices[cluster.machine.all<Gpu>().front()].as<Gpu>();
}

int count_sms(const Gpu& gpu) {
  if (const GpuModel* named = find_gpu_model(gpu.model)) return named->sms;
  const auto distance = [&](const GpuModel& model) {
    return std::abs(model.compute_capability - gpu.compute_capability);
  };
  return std::ranges::min(gpu_models(), {}, distance).sms;
}

}  // namespace collsim::inline hardware
