#pragma once

#include <iosfwd>
#include <map>
#include <string>
#include <vector>

namespace collsim::run {

struct WatchedGpu {
  std::string uuid;
  bool under_mps = false;  // whose server is always on the GPU
  bool held = false;       // This process may have a context on it.
};

/// What one process sees of the load on its machine. Times are totals in seconds, since a machine may
/// be up for longer than a Time holds.
struct LoadSample {
  struct Core {
    double busy = 0;    // with any process. Interrupts are left out, as our own traffic causes them.
    double stolen = 0;  // by the hypervisor
  };
  struct Gpu {
    int processes = 0;  // but for the server of MPS
    bool held = false;
  };

  std::string machine;
  std::string host;     // its name for people
  std::string process;  // the same for ranks that are threads of one
  double clock = 0;
  double own = 0;  // on a core: this process, and its children that have ended
  std::map<int, Core> cores;
  std::map<std::string, Gpu> gpus;  // by UUID

  static LoadSample take(const std::vector<int>& cores, const std::vector<WatchedGpu>& gpus);
  /// To pass between ranks.
  std::string text() const;
  static LoadSample from_text(const std::string& text);
};

/// These cores' lines in the text of /proc/stat, which counts in ticks of so many seconds.
std::map<int, LoadSample::Core> read_core_times(std::istream& stat, const std::vector<int>& cores,
                                                double tick);

}  // namespace collsim::run
