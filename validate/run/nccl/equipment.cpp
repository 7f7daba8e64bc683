#include "validate/run/nccl/equipment.hpp"

#include <fmt/core.h>

#include <iomanip>
#include <sstream>

#include "model/base/version.hpp"
#include "validate/run/cuda/runtime.hpp"
#include "validate/run/cuda/staging.hpp"
#include "validate/run/host.hpp"
#include "validate/run/nccl/library.hpp"

namespace collsim::run {
namespace {

NcclLibrary load_library(const std::string& name) {
  try {
    return NcclLibrary(name);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}; --library takes the path of libnccl", error.what()));
  }
}

}  // namespace

Equipment Equipment::inspect(const std::string& library) {
  if (const auto reason = why_no_gpu()) throw std::runtime_error(*reason);
  const NcclLibrary loaded = load_library(library);
  const cuda::DeviceInfo first = cuda::device_info(0);
  Equipment found{.host = host_name(),
                  .machine = machine_id(),
                  .cores = allowed_cores(),
                  .library = loaded.path(),
                  .version = to_string(parse_version(std::to_string(loaded.version())).value()),
                  .gpu_name = first.name,
                  .under_mps = first.under_mps};
  for (int gpu = 0; gpu < gpu_count(); ++gpu) found.gpus.push_back(cuda::device_info(gpu).uuid);
  return found;
}

std::string Equipment::text() const {
  std::ostringstream words;
  for (const std::string* part : {&host, &machine, &library, &version, &gpu_name})
    words << std::quoted(*part);
  words << under_mps.has_value() << ' ' << under_mps.value_or(false) << ' ' << cores.size();
  for (const int core : cores) words << ' ' << core;
  for (const std::string& gpu : gpus) words << ' ' << gpu;
  return words.str();
}

Equipment Equipment::from_text(const std::string& text) {
  Equipment read;
  std::istringstream words(text);
  for (std::string* part : {&read.host, &read.machine, &read.library, &read.version, &read.gpu_name})
    words >> std::quoted(*part);
  bool mps_is_known = false;
  bool mps = false;
  int count = 0;
  words >> mps_is_known >> mps >> count;
  if (mps_is_known) read.under_mps = mps;
  for (int core = 0; count > 0 && words >> core; --count) read.cores.push_back(core);
  for (std::string gpu; words >> gpu;) read.gpus.push_back(gpu);
  if (read.gpus.empty()) throw std::runtime_error(fmt::format("{} describes no GPU", quote(text)));
  return read;
}

void Equipment::record(const logs::Recorder& recorder) const {
  recorder.hardware("gpu", gpu_name);
  recorder.hardware("nccl", version);
}

}  // namespace collsim::run
