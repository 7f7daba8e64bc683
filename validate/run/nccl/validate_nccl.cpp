#include "validate/run/nccl/validate_nccl.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <sstream>
#include <utility>

#include "model/base/version.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"
#include "sim/experiment/edit.hpp"
#include "validate/run/cuda/staging.hpp"
#include "validate/run/host.hpp"
#include "validate/run/nccl/child.hpp"
#include "validate/run/nccl/ranks.hpp"

namespace collsim::run {
namespace {

/// Only the scenario may steer NCCL, or the prediction would be for another run.
void clear_nccl_variables() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = split(*entry, '=').front();
    if (name.starts_with("NCCL_") && !name.starts_with("NCCL_DEBUG")) names.emplace_back(name);
  }
  for (const std::string& name : names) unsetenv(name.c_str());
  setenv("NCCL_CONF_FILE", "/dev/null", 1);
}

class NcclValidation {
 public:
  NcclValidation(const NcclOptions& options, const logs::Recorder& recorder)
      : options_(options), recorder_(recorder) {}

  void run() {
    if (const auto obstacle = look_around()) {
      recorder_.add({"nccl", logs::CaseStatus::skipped, *obstacle});
      return;
    }
    loopback_ = options_.loopback || gpus_ == 1 || options_.ranks > gpus_;
    if (options_.ranks || !options_.env.empty() || !options_.collectives.empty()) {
      NcclSetting setting{options_.ranks.value_or(loopback_ ? 2 : gpus_), options_.env};
      if (!options_.collectives.empty()) setting.collectives = options_.collectives;
      measure(setting);
      return;
    }
    for (const NcclSetting& setting :
         loopback_ ? loopback_grid(options_.quick) : multi_gpu_grid(gpus_, options_.quick))
      measure(setting);
  }

 private:
  /// Finds the GPUs and the library, or says why NCCL cannot run.
  std::optional<std::string> look_around() {
    std::vector<std::string> found;
    try {
      run_in_child(
          [&](const LineSink& send) {
            if (const auto reason = why_no_gpu()) throw std::runtime_error(*reason);
            const NcclLibrary library = load_library();
            for (const std::string& fact :
                 {std::to_string(gpu_count()), gpu_name(), library.path(), std::to_string(library.version())})
              send(fact);
          },
          [&](const std::string& line) { found.push_back(line); }, options_.patience);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    gpus_ = std::stoi(found[0]);
    library_path_ = found[2];
    version_ = to_string(parse_version(found[3]).value());
    recorder_.hardware("gpu", found[1]);
    recorder_.hardware("nccl", version_);
    return std::nullopt;
  }

  NcclLibrary load_library() const {
    try {
      return NcclLibrary(options_.library);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}; --library takes the path of libnccl", error.what()));
    }
  }

  std::vector<Call> calls_of(const NcclSetting& setting) const {
    std::vector<Bytes> sizes = options_.sizes;
    const Bytes largest = loopback_ ? 64_MiB : 1_GiB;
    for (Bytes size = 1_KiB; options_.sizes.empty() && size <= largest;
         size = size * (options_.quick ? 16 : 4))
      sizes.push_back(size);
    std::vector<Call> calls;
    for (const Collective collective : setting.collectives) {
      const Bytes grain = has_blocks(collective) ? 16_B * setting.ranks : 4_B;
      for (const Bytes size : sizes) calls.push_back({collective, std::max(grain, round_down(size, grain))});
    }
    return calls;
  }

  int iterations(const Call& call) const { return loopback_ && call.size > 4_MiB ? 5 : 20; }

  logs::MeasuredCase describe(const NcclSetting& setting, const Call& call, const Value& topology) const {
    logs::MeasuredCase measured{.name = fmt::format("nccl/{}", name(call.collective)), .size = call.size};
    measured.settings = {{"ranks", std::to_string(setting.ranks)}};
    Edits keys{{"topology", topology},
               {"job.iterations", iterations(call)},
               {"nccl.version", version_},
               {"collective", name(call.collective)}};
    for (const auto& [variable, value] : setting.env) {
      measured.settings.emplace_back(variable.substr(variable.find('_') + 1), value);
      keys.push_back(set_variable(variable, value));
    }
    measured.scenario = map_of(keys);
    return measured;
  }

  void measure(const NcclSetting& setting) {
    while (loopback_ && std::ssize(copies_) < setting.ranks)
      copies_.emplace_back(library_path_, static_cast<int>(copies_.size()));
    const std::vector<Call> calls = calls_of(setting);
    Value topology = loopback_topology(setting.ranks, usable_cores());
    std::size_t next = 0;
    const auto receive = [&](const std::string& line) {
      std::istringstream words(line);
      std::string kind;
      words >> kind;
      if (kind == "failed") throw std::runtime_error(line.substr(kind.size() + 1));
      if (kind == "topology") {
        if (!loopback_) topology = parse_yaml(line.substr(kind.size()), "NCCL's topology", "topology");
        return;
      }
      logs::MeasuredCase measured = describe(setting, calls.at(next++), topology);
      std::vector<Time> samples;
      for (std::int64_t ps = 0; words >> ps;) samples.push_back(Time::from_whole_ps(ps));
      logs::summarize_samples(samples, measured);
      if (kind != "right") {
        measured.status = logs::CaseStatus::wrong;
        measured.note = "the output differs from what the inputs give";
      }
      recorder_.add(std::move(measured));
    };
    run_in_child([&](const LineSink& send) { run_ranks(setting, calls, send); }, receive, options_.patience);
  }

  /// In the child.
  void run_ranks(const NcclSetting& setting, const std::vector<Call>& calls, const LineSink& send) const {
    clear_nccl_variables();
    const std::string dump = fmt::format("/proc/self/fd/{}", memfd_create("topology", 0));
    setenv("NCCL_TOPO_DUMP_FILE", dump.c_str(), 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("NCCL_RAS_ENABLE", "0", 1);
    if (loopback_) {
      setenv("NCCL_NET", "Socket", 1);
      setenv("NCCL_IB_DISABLE", "1", 1);
      // Connecting on first use would allocate while another rank's kernel waits, and each rank needs its own
      // queues.
      setenv("NCCL_RUNTIME_CONNECT", "0", 1);
      setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);
    }
    for (const auto& [variable, value] : setting.env) setenv(variable.c_str(), value.c_str(), 1);

    std::deque<NcclLibrary> libraries;
    std::vector<NcclRank> ranks;
    for (int rank = 0; rank < setting.ranks; ++rank) {
      if (loopback_) setenv(copies_[rank].host_variable().c_str(), fmt::format("rank{}", rank).c_str(), 1);
      ranks.push_back(
          {&libraries.emplace_back(loopback_ ? copies_[rank].path() : library_path_), loopback_ ? 0 : rank});
    }
    bool first = true;
    const auto report = [&](const NcclTiming& timing) {
      if (std::exchange(first, false)) {
        Warnings assumptions;
        const Cluster cluster = read_cluster({Value::Kind::scalar, {}, dump}, assumptions);
        send("topology " + to_flow_yaml(parse_yaml(to_yaml(cluster), dump)));
      }
      std::string line = timing.right ? "right" : "wrong";
      for (const Time sample : timing.samples) line += fmt::format(" {}", sample.ps());
      send(line);
    };
    time_nccl_calls(
        ranks, calls, [this](const Call& call) { return iterations(call); }, report,
        [&](const std::string& reason) {
          send("failed " + reason + "; NCCL_DEBUG=WARN says more");
          _exit(1);
        });
  }

  const NcclOptions& options_;
  const logs::Recorder& recorder_;
  int gpus_ = 0;
  bool loopback_ = false;
  std::string library_path_;
  std::string version_;
  std::deque<DisguisedNccl> copies_;
};

}  // namespace

void validate_nccl(const NcclOptions& options, const logs::Recorder& recorder) {
  NcclValidation(options, recorder).run();
}

}  // namespace collsim::run
