#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <ostream>
#include <set>

#include "tools/cli/validate_group.hpp"
#include "tools/cli/validation_target.hpp"
#include "validate/run/group/launcher.hpp"
#include "validate/run/host.hpp"
#include "validate/run/socket/sockets.hpp"

namespace collsim::cli {
namespace {

namespace net = run::net;
using net::Trial;

/// Any of these replaces the default grid.
constexpr std::array shape_keys{"collective", "algorithm", "channels", "threads",
                                "sockets",    "window",    "chunk"};
/// These apply to any grid.
constexpr std::array other_keys{"ranks", "wait", "buffers", "working-set", "duration"};
constexpr std::size_t most_trials = 10'000;

std::string flag_for(const char* key) { return std::string("--") + key; }

std::vector<int> read_cores(const Value& list) {
  const std::vector<int> allowed = run::allowed_cores();
  std::vector<int> cores;
  for (const Value& item : list.items()) {
    for (auto [core, last] = read_range(item, 0, CPU_SETSIZE - 1); core <= last; ++core) {
      if (std::ranges::count(allowed, core) == 0)
        item.fail(fmt::format("this process may not run on core {}", core));
      if (std::ranges::count(cores, core) == 0) cores.push_back(core);
    }
  }
  return cores;
}

net::SocketOptions read_options(const Invocation& invocation) {
  net::SocketOptions options{read_attachment(invocation)};
  if (invocation.has("--timeout")) {
    const Time timeout = options.attachment.timeout = invocation.value("--timeout").as_time();
    if (timeout < 10000_us || timeout > Time::from_seconds(3600))
      invocation.value("--timeout").expected("a time from 10ms to 3600s");
  }
  options.bench.cores = read_cores(list_of(invocation, "--cores"));
  if (invocation.has("--link-speed")) options.bench.link_speed = invocation.value("--link-speed").as_rate();
  options.bench.scheduler_stats = invocation.has("--scheduler-stats");
  return options;
}

/// Every trial with every value of a flag.
void cross(std::vector<Trial>& trials, const Invocation& invocation, const char* key) {
  const Value values = list_of(invocation, flag_for(key));
  if (values.items().empty()) return;
  if (trials.size() * values.items().size() > most_trials)
    values.fail(fmt::format("the lists make more than {} settings", most_trials));
  std::vector<Trial> crossed;
  for (const Trial& trial : trials) {
    for (const Value& value : values.items()) crossed.emplace_back(trial).set(key, value);
  }
  trials = std::move(crossed);
}

void refuse_idle_flags(const std::vector<Trial>& trials, const Invocation& invocation) {
  const auto needs = [&](const char* flag, const char* what, auto applies) {
    if (invocation.has(flag) && std::ranges::none_of(trials, applies))
      invocation.value(flag).fail(fmt::format("has no effect without {}", what));
  };
  const auto transfers = [](const Trial& trial) { return trial.collective == Collective::transfer; };
  needs("--window", "--collective transfer", transfers);
  needs("--chunk", "--collective transfer", transfers);
  needs("--algorithm", "--collective all_reduce",
        [](const Trial& trial) { return trial.collective == Collective::all_reduce; });
  needs("--sockets", "socket threads", [](const Trial& trial) { return trial.threads > 0; });
}

/// `ranks` is the size of the group, if that is already settled.
std::vector<Trial> read_trials(const Invocation& invocation, std::optional<int> ranks) {
  const bool quick = invocation.has("--quick");
  const bool shaped =
      std::ranges::any_of(shape_keys, [&](auto key) { return invocation.has(flag_for(key)); });
  std::vector<Trial> trials = shaped ? std::vector{Trial()} : net::default_trials(quick, run::usable_cores());
  for (Trial& trial : trials) {
    trial.sizes = quick ? std::vector{1_KiB, 256_KiB, 16_MiB}
                        : std::vector{1_KiB, 32_KiB, 256_KiB, 2_MiB, 16_MiB, 64_MiB};
    trial.duration = quick ? 50000_us : 150000_us;
    if (invocation.has("--sizes")) trial.set("sizes", list_of(invocation, "--sizes"));
  }
  for (const char* key : shape_keys) cross(trials, invocation, key);
  for (const char* key : other_keys) cross(trials, invocation, key);
  refuse_idle_flags(trials, invocation);

  std::vector<Trial> distinct;
  std::set<std::string> known;
  for (Trial& trial : trials) {
    if (trial.threads * trial.sockets > 64)
      invocation.value("--sockets")
          .fail(fmt::format("{} threads x {} sockets is past the limit of 64 a connection", trial.threads,
                            trial.sockets));
    trial.ranks = ranks.value_or(trial.ranks);
    if (trial.threads == 0) trial.sockets = 1;
    if (trial.collective != Collective::all_reduce) trial.algorithm = Algorithm::ring;
    if (trial.collective != Collective::transfer) {
      trial.window = Trial().window;
      trial.chunk = Trial().chunk;
    }
    if (known.insert(trial.text()).second) distinct.push_back(trial);
  }
  return distinct;
}

void lead(const Invocation& invocation, int ranks, const logs::Recorder& recorder) {
  std::optional<net::IdFile> file;
  const auto publish = [&](const net::UniqueId& id) {
    if (invocation.has("--id-file")) file.emplace(invocation.value("--id-file").as_text(), id);
    if (!invocation.has("--listen")) return;
    if (id.root.is_loopback())
      invocation.err << "Only this machine can connect; for others, give --interface.\n";
    invocation.err << fmt::format(
                          "Start each of the other ranks ({}) with:\n  sim validate sockets --connect {}\n",
                          ranks - 1, id.text())
                   << std::flush;
  };
  net::lead_sockets(read_trials(invocation, ranks), read_options(invocation), publish, recorder);
}

void connect(const Invocation& invocation) {
  for (const auto& [flag, values] : invocation.given) {
    constexpr std::array own_flags{"--connect", "--interface", "--ports", "--timeout", "--cores"};
    if (std::ranges::count(own_flags, flag) == 0)
      throw InputError({flag}, "has no effect with --connect: the root decides what runs, and reports it");
  }
  const std::optional<net::UniqueId> id = net::UniqueId::parse(invocation.value("--connect").as_text());
  if (!id)
    invocation.value("--connect").expected("the id that the root printed, as ADDRESS:PORT/32 hex digits");
  const net::SocketOptions options = read_options(invocation);
  net::follow_sockets(net::Group::join(*id, std::nullopt, options.attachment), options);
}

bool run_launched(const Invocation& invocation, net::Launch launch, const logs::Recorder& recorder) {
  const std::string id_file = launched_id_file(invocation);
  if (launch.rank == 0) {
    lead(invocation, launch.ranks, recorder);
    return true;
  }
  read_trials(invocation, launch.ranks);  // With bad flags, the root is not worth waiting for.
  const net::SocketOptions options = read_options(invocation);
  net::follow_sockets(net::join_through_file(id_file, launch.rank, options.attachment), options);
  return false;
}

bool run_sockets(Invocation& invocation, const logs::Recorder& recorder) {
  if (invocation.has("--connect")) {
    connect(invocation);
    return false;
  }
  if (const std::optional<net::Launch> launch = net::find_launch())
    return run_launched(invocation, *launch, recorder);
  if (invocation.has("--listen")) {
    lead(invocation, invocation.has("--ranks") ? invocation.value("--ranks").as_int(2, net::most_ranks) : 2,
         recorder);
    return true;
  }
  for (const char* flag : {"--id-file", "--link-speed"}) {
    if (invocation.has(flag)) throw InputError({flag}, "has no effect without --listen, mpirun or srun");
  }
  net::validate_sockets(read_trials(invocation, std::nullopt), read_options(invocation), recorder);
  return true;
}

}  // namespace

Command sockets_target() {
  return validation_target(
      "sockets", "Time our multi-socket TCP transport, on loopback or between machines",
      {{"--collective", "LIST", "transfer (one way), all_reduce, alltoall or any other of sim run"},
       {"--algorithm", "LIST", "ring or tree, for all_reduce (default ring)"},
       {"--channels", "LIST", "Channels (default 1)"},
       {"--threads", "LIST",
        "Socket threads at each end of a connection; 0 leaves it to the proxy (default 1)"},
       {"--sockets", "LIST", "Data sockets for each thread (default 1)"},
       {"--window", "LIST", "Requests in flight on a channel of a transfer (default 8)"},
       {"--chunk", "LIST", "The size of a transfer's requests (default 512KiB)"},
       {"--sizes", "LIST", "Message sizes, such as 1K,1M,64M"},
       {"--ranks", "LIST", "Ranks (default 2)"},
       {"--wait", "LIST",
        "poll sleeps on a socket that is not ready, spin retries as NCCL does (default poll)"},
       {"--buffers", "LIST", "host, or gpu to stage through pinned memory (default host)"},
       {"--working-set", "LIST",
        "Calls take turns over copies of the buffers that add up to this (default 64MiB)"},
       {"--duration", "TIME", "About how long to time each size (default 150ms)"},
       {"--scheduler-stats", "", "Note each case's preemptions and its time waiting for a core"},
       {"--cores", "LIST", "Pin each thread to one of these cores, such as 0-7,16"},
       {"--interface", "LIST", "Names or addresses, taken by channels in turn (default loopback)"},
       {"--ports", "RANGE", "Listen on these ports, such as 40000-40015 (default any)"},
       {"--timeout", "TIME", "Give up on a silent peer (default 30s)"},
       {"--listen", "", "Be the root: print an id, and wait for the other ranks"},
       {"--connect", "ID", "Join the root that printed this id"},
       {"--id-file", "FILE", "Where the root puts the id; under mpirun or srun, the others read it there"},
       {"--link-speed", "RATE", "For the prediction, in place of the speed that the interface states"}},
      run_sockets);
}

}  // namespace collsim::cli
