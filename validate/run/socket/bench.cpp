#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "sim/experiment/experiment.hpp"
#include "sim/timing/system.hpp"
#include "validate/run/cuda/staging.hpp"
#include "validate/run/data/test_data.hpp"
#include "validate/run/host.hpp"
#include "validate/run/load/watch.hpp"
#include "validate/run/socket/proxy.hpp"
#include "validate/run/socket/site.hpp"
#include "validate/run/socket/sockets.hpp"

namespace collsim::run::net {
namespace {

constexpr int sample_count = 5;
constexpr std::int64_t most_calls = 200;  // in a sample
constexpr std::int64_t most_copies = 64;

/// As nccl-tests rounds them.
Bytes whole_blocks(const Trial& trial, Bytes size) {
  return has_blocks(trial.collective) ? round_down(size, 16_B * trial.ranks) : size;
}

logs::MeasuredCase skipped(logs::MeasuredCase result, const std::string& reason) {
  result.status = logs::CaseStatus::skipped;
  result.note = reason;
  return result;
}

/// Channel c uses interface c modulo their number, which NCCL's own search might not choose.
Value bindings(int interfaces) {
  Value list(Value::Kind::list, {"validate"});
  for (int nic = 0; nic < interfaces; ++nic) list.append(map_of({{"nic", nic}}));
  return list;
}

/// Channels x sockets x peers soon passes the usual soft limit of 1024.
void allow_many_sockets() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// What the scheduler has done to the living threads of this process, in total.
struct SchedulerStats {
  Time running;
  Time queued;  // ready to run, with no core
  std::int64_t preemptions = 0;
  std::int64_t sleeps = 0;

  static SchedulerStats now() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    SchedulerStats stats{.preemptions = usage.ru_nivcsw, .sleeps = usage.ru_nvcsw};
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
      double running_ns = 0;
      double queued_ns = 0;
      std::ifstream(thread.path() / "schedstat") >> running_ns >> queued_ns;
      stats.running += Time::from_us(running_ns / 1000);
      stats.queued += Time::from_us(queued_ns / 1000);
    }
    return stats;
  }

  /// The means for each call since `before`.
  std::string describe_since(const SchedulerStats& before, int calls) const {
    const std::string switches = fmt::format("a call: {:.1f} preemptions, {:.1f} sleeps",
                                             static_cast<double>(preemptions - before.preemptions) / calls,
                                             static_cast<double>(sleeps - before.sleeps) / calls);
    if (running == Time()) return switches + "; this kernel keeps no schedstat";
    return fmt::format("{}, {:.0f} us on a core, {:.0f} us waiting for one", switches,
                       (running - before.running).us() / calls, (queued - before.queued).us() / calls);
  }
};

/// Times trials on one rank of a group. The root leads, and the others follow.
class Bench {
 public:
  Bench(Group& group, const BenchOptions& options)
      : group_(group),
        options_(options),
        cores_(options.cores.empty() ? usable_cores() : static_cast<int>(options.cores.size())),
        site_(survey(group, cores_, options.link_speed)) {}

  void lead(const std::vector<Trial>& trials, const logs::Recorder& recorder) {
    LoadWatch watch = start_watch(recorder);
    for (const Trial& trial : trials) {
      run(Trial::from_text(group_.from_root(trial.text())), recorder.add);
      watch.check(gpus_in_use());
    }
    group_.from_root("");
  }

  void follow() {
    LoadWatch watch = start_watch({});
    for (std::string text; !(text = group_.from_root("")).empty();) {
      run(Trial::from_text(text), [](auto&&) {});
      watch.check(gpus_in_use());
    }
  }

 private:
  LoadWatch start_watch(const logs::Recorder& recorder) {
    return {recorder,
            options_.cores.empty() ? allowed_cores() : options_.cores,
            {},
            [this](const std::string& own) { return group_.all_gather(own); }};
  }

  int own_gpu() const { return site_.local_rank % gpu_count(); }

  std::vector<WatchedGpu> gpus_in_use() const {
    if (!memories_.contains(BufferKind::gpu)) return {};
    return {watched_gpu(own_gpu(), true)};
  }

  void run(const Trial& trial, const std::function<void(logs::MeasuredCase)>& report) {
    if (const std::optional<std::string> reason = why_not(trial)) {
      for (const Bytes size : trial.sizes) report(skipped(trial.blank_case(size), *reason));
      return;
    }
    Value document = trial.scenario(site_.topology);
    if (const Value* network = site_.topology.find("network"); network && network->find("nics_per_node"))
      document.set("job.bindings", bindings(network->at("nics_per_node").as_int(1, 64)));
    Warnings warnings;  // The prediction meets them again, and reports them.
    const Experiment experiment(document, warnings);
    const System& system = experiment.system();
    Memory& memory = memory_for(trial.buffers);
    Proxy proxy(group_, memory, proxy_options(trial, system.plan().sockets().value()));

    for (const Bytes size : trial.sizes) {
      Call call = experiment.scenario().calls.front();
      call.size = whole_blocks(trial, size);
      if (call.size == Bytes()) {
        report(skipped(trial.blank_case(size), "each rank's block must have at least 16 bytes"));
        continue;
      }
      logs::MeasuredCase result = trial.blank_case(call.size);
      const auto schedule = make_schedule(system.layout(), call, system.plan().choose(call));
      const int calls = measure(proxy, memory, *schedule, trial, result);
      // The model has no copies between a GPU and the slots that a host thread starts and waits for.
      if (site_.modelled && memory.on_host()) {
        result.scenario = document;
        result.scenario.set("job.iterations", Literal(calls));
      }
      report(std::move(result));
    }
  }

  std::optional<std::string> why_not(const Trial& trial) {
    if (trial.collective == Collective::transfer && group_.ranks() % 2 != 0)
      return "a transfer needs an even number of ranks";
    return trial.buffers == BufferKind::gpu ? any_complaint(why_no_gpu()) : std::nullopt;
  }

  Memory& memory_for(BufferKind kind) {
    std::unique_ptr<Memory>& memory = memories_[kind];
    if (!memory) memory = kind == BufferKind::host ? make_host_memory() : make_gpu_memory(own_gpu());
    return *memory;
  }

  ProxyOptions proxy_options(const Trial& trial, const SocketPlan& sockets) const {
    ProxyOptions result{sockets, trial.wait, cores_ / site_.local_ranks};
    const std::vector<int>& cores = options_.cores;
    if (cores.empty()) return result;
    const int first = site_.local_rank * cores_ / site_.local_ranks;
    const int end = std::max(first + 1, (site_.local_rank + 1) * cores_ / site_.local_ranks);
    result.cores.assign(cores.begin() + first, cores.begin() + end);
    return result;
  }

  /// Returns the calls in a sample.
  int measure(Proxy& proxy, Memory& memory, const Schedule& schedule, const Trial& trial,
              logs::MeasuredCase& result) {
    const auto copies =
        static_cast<int>(std::clamp<std::int64_t>(trial.working_set / schedule.call().size, 1, most_copies));
    std::vector<TestData> data;
    for (const Memory::Areas& areas : proxy.load(schedule, copies))
      data.emplace_back(schedule.call(), group_.ranks(), group_.rank(), memory, areas).fill_input();
    std::size_t calls_made = 0;
    const auto one_call = [&] { proxy.run(calls_made++ % data.size()); };

    // Growing batches open the flows' windows, and show how many calls fill a sample.
    const Time sample_time = trial.duration / sample_count;
    int calls = 1;
    Time each = time_calls(one_call, calls);
    while (each * calls * 4 < sample_time && calls * 4 < most_calls) each = time_calls(one_call, calls *= 4);
    calls = static_cast<int>(std::clamp<std::int64_t>(sample_time / each, 2, most_calls));

    for (const TestData& copy : data) copy.clear_output();
    calls_made = 0;
    const bool watch_scheduler = options_.scheduler_stats && group_.rank() == 0;
    const SchedulerStats before = watch_scheduler ? SchedulerStats::now() : SchedulerStats();
    std::vector<Time> samples(sample_count);
    for (Time& sample : samples) sample = time_calls(one_call, calls);
    logs::summarize_samples(samples, result);
    result.note =
        watch_scheduler ? SchedulerStats::now().describe_since(before, calls * sample_count) : site_.note;
    std::optional<std::string> own_fault;
    for (std::size_t copy = 0; copy < std::min(calls_made, data.size()) && !own_fault; ++copy)
      own_fault = data[copy].find_fault();
    if (const std::optional<std::string> fault = any_complaint(own_fault)) {
      result.status = logs::CaseStatus::wrong;
      result.note = *fault;
    }
    return calls;
  }

  /// The period of back-to-back calls, averaged over the ranks, as nccl-tests and the simulator define it.
  Time time_calls(const std::function<void()>& one_call, int calls) {
    group_.barrier();
    const Stopwatch watch;
    for (int call = 0; call < calls; ++call) one_call();
    const Time own = watch.elapsed() / calls;
    Time total;
    for (const std::string& text : group_.all_gather(std::to_string(std::max<std::int64_t>(own.ps(), 1))))
      total += Time::from_whole_ps(peer_number(text, 1, Time::never().ps() / most_ranks));
    return total / group_.ranks();
  }

  /// The first that any rank has.
  std::optional<std::string> any_complaint(const std::optional<std::string>& own) {
    for (const std::string& text : group_.all_gather(own.value_or(""))) {
      if (!text.empty()) return text;
    }
    return std::nullopt;
  }

  Group& group_;
  BenchOptions options_;
  int cores_;
  Site site_;
  std::map<BufferKind, std::unique_ptr<Memory>> memories_;
};

}  // namespace

void lead_sockets(const std::vector<Trial>& trials, const SocketOptions& options,
                  const std::function<void(const UniqueId&)>& publish, const logs::Recorder& recorder) {
  allow_many_sockets();
  Group group = Group::found(trials.front().ranks, options.attachment, publish);
  Bench(group, options.bench).lead(trials, recorder);
}

void follow_sockets(Group group, const SocketOptions& options) {
  allow_many_sockets();
  Bench(group, options.bench).follow();
}

}  // namespace collsim::run::net
