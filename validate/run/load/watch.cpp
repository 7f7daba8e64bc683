#include "validate/run/load/watch.hpp"

#include <chrono>
#include <thread>

#include "validate/run/cuda/runtime.hpp"

namespace collsim::run {

LoadWatch::LoadWatch(const logs::Recorder& recorder, std::vector<int> cores,
                     const std::vector<WatchedGpu>& gpus, Gather gather)
    : record_(recorder.busy), cores_(std::move(cores)), gather_(std::move(gather)) {
  look({}, logs::Disturbance::When::before);
  std::this_thread::sleep_for(std::chrono::milliseconds(250));
  look(gpus, logs::Disturbance::When::before);
}

void LoadWatch::look(const std::vector<WatchedGpu>& gpus, logs::Disturbance::When when) {
  if (gather_) gather_("");  // The ranks of a machine must look at the same moment.
  const std::string own = LoadSample::take(cores_, gpus).text();
  std::vector<LoadSample> samples;
  for (const std::string& text : gather_ ? gather_(own) : std::vector{own})
    samples.push_back(LoadSample::from_text(text));
  for (const logs::Disturbance& found : judge_.judge(samples, when)) record_(found);
}

WatchedGpu watched_gpu(int index, bool held) {
  const cuda::DeviceInfo info = cuda::device_info(index);
  return {info.uuid, info.under_mps.value_or(false), held};
}

}  // namespace collsim::run
