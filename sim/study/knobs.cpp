#include "sim/study/knobs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace collsim {
namespace {

using Kind = Knob::Kind;

constexpr std::int64_t kib = 1024;
constexpr std::int64_t mib = 1024 * kib;

/// Every variable that some knob sets. NCCL's defaults are what is left without them.
constexpr auto searched_variables = std::to_array<std::string_view>(
    {"NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS", "NCCL_NVLS_NCHANNELS", "NCCL_NCHANNELS_PER_NET_PEER",
     "NCCL_SOCKET_NTHREADS", "NCCL_NSOCKS_PERTHREAD", "NCCL_BUFFSIZE", "NCCL_DYNAMIC_CHUNK_SIZE",
     "NCCL_P2P_NET_CHUNKSIZE", "NCCL_P2P_NVL_CHUNKSIZE", "NCCL_P2P_PCI_CHUNKSIZE", "NCCL_ALGO",
     "NCCL_PROTO"});

/// Those that tcpxo_scripts/nccl-env-profile.sh sets, in Google's nccl-plugin-gpudirect-tcpxo 1.0.17.
constexpr auto tcpxo_profile = std::to_array<std::string_view>(
    {"NCCL_MIN_NCHANNELS", "NCCL_BUFFSIZE", "NCCL_P2P_NET_CHUNKSIZE", "NCCL_PROTO"});

bool is_grouped(const Call& call) {
  return is_point_to_point(call.collective) && call.collective != Collective::transfer;
}

bool has_choice(const Call& call) { return !is_point_to_point(call.collective); }

template <class Test>
bool any_candidate(const Plan& plan, const Call& call, Test test) {
  return std::ranges::any_of(plan.candidates(call), test);
}

bool is_simple(const Candidate& candidate) { return candidate.protocol == Protocol::simple; }
bool is_ll128(const Candidate& candidate) { return candidate.protocol == Protocol::ll128; }

bool is_nvls(const Candidate& candidate) {
  return candidate.algorithm == Algorithm::nvls || candidate.algorithm == Algorithm::nvls_tree;
}

/// Naming LL128 turns it on for Ring and Tree alike, so NCCL must trust it with both.
bool trusts_ll128(const Plan& plan) { return std::ranges::count_if(plan.candidates({}), is_ll128) == 2; }

/// The chunk of the largest sends and receives, which the buffer may have cut down.
std::int64_t p2p_chunk(const Plan& plan) {
  return plan.choose({Collective::alltoall, 1_GiB * plan.layout().ranks()}).chunk.count();
}

/// The lists for NCCL_ALGO. Ring and Tree run any type and operator; the others need one of them behind.
std::vector<std::string> algorithm_lists(const Plan& plan, const Call& call) {
  std::set<Algorithm> general;
  std::set<Algorithm> special;
  for (const Candidate& candidate : plan.candidates(call)) {
    const bool runs_all = candidate.algorithm == Algorithm::ring || candidate.algorithm == Algorithm::tree;
    (runs_all ? general : special).insert(candidate.algorithm);
  }
  std::vector<std::string> lists;
  if (general.size() + special.size() < 2) return lists;
  for (const Algorithm fallback : general) lists.emplace_back(name(fallback));
  for (const Algorithm fallback : general) {
    for (const Algorithm algorithm : special)
      lists.push_back(fmt::format("{},{}", name(algorithm), name(fallback)));
  }
  return lists;
}

}  // namespace

SearchSpace::SearchSpace(const Scenario& scenario, const Environment& written, int max_channels,
                         bool by_table)
    : calls_(largest_calls(scenario.calls)),
      by_table_(by_table),
      lists_per_collective_(scenario.nccl.release.tuning.lists_per_collective),
      fixed_(written) {
  Environment bare = written;
  for (const std::string_view variable : searched_variables) bare.erase(std::string(variable));
  const Trial untouched(scenario, bare);
  if (untouched.plan().layout().nodes() > 1) network_ = untouched.plan().network_kind();
  ll128_is_safe_ = trusts_ll128(untouched.plan());

  for (const auto& [variable, text] : written) {
    if (!may_change(variable)) bare[variable] = text;
  }
  if (network_ == NetworkKind::tcpx) bare["NCCL_PROTO"] = "Simple";
  const Trial usual(scenario, bare);
  add_channel_knobs(usual.plan(), max_channels);
  add_socket_knobs(usual.plan());
  add_size_knobs(usual.plan());
  if (!by_table) add_choice_knobs(usual.plan());

  // What no knob sets stays as the user wrote it.
  for (const Knob& knob : knobs_) {
    for (const std::string& variable : knob.variables) fixed_.erase(variable);
  }
  for (const char* variable : {"NCCL_ALGO", "NCCL_PROTO"}) {
    if (may_change(variable) && std::ranges::any_of(calls_, has_choice)) fixed_.erase(variable);
  }
  if (network_ == NetworkKind::tcpx) fixed_["NCCL_PROTO"] = "Simple";
}

bool SearchSpace::may_change(const std::string& variable) const {
  return network_ != NetworkKind::tcpxo || std::ranges::count(tcpxo_profile, variable) == 0;
}

void SearchSpace::add_amounts(Knob knob, std::set<std::int64_t> amounts, const Plan& usual,
                              std::optional<std::int64_t> most) {
  if (!may_change(knob.variables.front())) return;
  const std::int64_t standard = knob.in_force(usual);
  amounts.insert(standard);
  for (const std::int64_t amount : amounts) {
    if (most && amount > *most) break;
    if (amount <= standard) knob.start = knob.options.size();
    knob.options.push_back({amount == standard ? "" : std::to_string(amount), amount});
  }
  knobs_.push_back(std::move(knob));
}

void SearchSpace::add_channel_knobs(const Plan& usual, int max_channels) {
  const int most = std::min(max_channels, usual.settings().release.work.most_channels);
  const std::set<std::int64_t> counts{1, 2, 4, 8, 16, 32, most};
  const auto shaped = [](const Call& call) {
    return call.collective == Collective::transfer && call.transfer.channels;
  };
  if (!std::ranges::all_of(calls_, shaped)) {
    // Multiples of the default keep the NICs and links evenly loaded.
    std::set<std::int64_t> multiples = counts;
    multiples.insert({2L * usual.channels(), 4L * usual.channels()});
    // Over sockets the cores may run out between two powers of two.
    if (usual.sockets()) multiples.insert({3, 6, 12, 24});
    add_amounts({Kind::channels, {"NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS"}, {}, 0, &Plan::channels},
                multiples, usual, most);
  }
  if (std::ranges::any_of(calls_, [&](const Call& call) { return any_candidate(usual, call, is_nvls); }) ||
      (usual.nvls_channels() > most && usual.settings().release.work.raises_channels_to_nvls)) {
    add_amounts({Kind::nvls_channels, {"NCCL_NVLS_NCHANNELS"}, {}, 0, &Plan::nvls_channels}, counts, usual,
                most);
  }
  if (network_ && std::ranges::any_of(calls_, is_grouped)) {
    const auto per_peer = [](const Plan& plan) { return plan.layout().p2p_channels_per_peer; };
    add_amounts({Kind::peer_channels, {"NCCL_NCHANNELS_PER_NET_PEER"}, {}, 0, per_peer}, {1, 2, 4, 8, 16, 32},
                usual, most);
  }
}

void SearchSpace::add_socket_knobs(const Plan& usual) {
  if (!usual.sockets()) return;
  const bool tcpx = network_ == NetworkKind::tcpx;
  const auto threads = [](const Plan& plan) { return plan.sockets().value().threads; };
  const auto sockets = [](const Plan& plan) { return plan.sockets().value().sockets_per_thread; };
  add_amounts({Kind::threads, {"NCCL_SOCKET_NTHREADS"}, {}, 0, threads}, {tcpx ? 1 : 0, 1, 2, 4, 8, 16},
              usual, tcpx ? 8 : 16);
  add_amounts({Kind::sockets, {"NCCL_NSOCKS_PERTHREAD"}, {}, 0, sockets}, {1, 2, 4, 8, 16}, usual,
              tcpx ? 8 : 16);
  if (!tcpx) return;
  const auto piece = [](const Plan& plan) { return plan.sockets().value().piece.count(); };
  add_amounts({Kind::chunk, {"NCCL_DYNAMIC_CHUNK_SIZE"}, {}, 0, piece},
              {128 * kib, 256 * kib, 512 * kib, mib}, usual);
  // TCPX has no working default.
  for (Knob::Option& option : knobs_.back().options) option.text = std::to_string(option.amount);
}

void SearchSpace::add_size_knobs(const Plan& usual) {
  if (std::ranges::any_of(calls_, has_choice) || std::ranges::any_of(calls_, is_grouped)) {
    // Broadcast's chunk is one slot.
    const auto buffer = [](const Plan& plan) {
      return plan.choose({Collective::broadcast, 1_GiB}, Algorithm::ring, Protocol::simple).chunk.count() *
             buffer_slots;
    };
    // TCPX dies on a request of more than 2048 fragments, and no recipe goes past 8 MiB.
    add_amounts({Kind::buffer, {"NCCL_BUFFSIZE"}, {}, 0, buffer},
                {mib, 2 * mib, 4 * mib, 8 * mib, 16 * mib, 32 * mib}, usual,
                network_ == NetworkKind::tcpx ? 8 * mib : 32 * mib);
  }
  if (std::ranges::none_of(calls_, is_grouped)) return;
  const char* variable = network_                                          ? "NCCL_P2P_NET_CHUNKSIZE"
                         : usual.ring_search().type_intra <= PathType::nvb ? "NCCL_P2P_NVL_CHUNKSIZE"
                                                                           : "NCCL_P2P_PCI_CHUNKSIZE";
  add_amounts({Kind::chunk, {variable}, {}, 0, p2p_chunk},
              {64 * kib, 128 * kib, 256 * kib, 512 * kib, mib, 2 * mib}, usual);
}

void SearchSpace::add_choice_knobs(const Plan& usual) {
  const auto add = [&](Kind kind, const char* variable, const Call& call,
                       const std::vector<std::string>& lists) {
    const bool taken = !lists_per_collective_ && std::ranges::count(knobs_, kind, &Knob::kind) > 0;
    if (lists.empty() || taken || !may_change(variable)) return;
    Knob& knob = knobs_.emplace_back(Knob{kind, {variable}, {{}}});
    for (const std::string& list : lists)
      knob.options.push_back({lists_per_collective_ ? nccl_name(call.collective) + ":" + list : list});
  };
  std::vector<std::string> protocols{"Simple", "LL"};
  if (ll128_is_safe_) protocols.insert(protocols.end(), {"LL,Simple", "LL128", "LL128,Simple", "LL,LL128"});
  if (network_ == NetworkKind::tcpx) protocols.clear();
  for (const Call& call : calls_) {
    if (!has_choice(call)) continue;
    add(Kind::algorithm, "NCCL_ALGO", call, algorithm_lists(usual, call));
    add(Kind::protocol, "NCCL_PROTO", call, protocols);
  }
}

Environment SearchSpace::environment(const Position& position) const {
  Environment result = fixed_;
  const auto option = [&](std::size_t i) -> const Knob::Option& { return knobs_[i].options[position[i]]; };
  for (std::size_t i = 0; i < knobs_.size(); ++i) {
    if (option(i).text.empty()) continue;
    for (const std::string& variable : knobs_[i].variables) {
      std::string& text = result[variable];
      text += (text.empty() ? "" : ";") + option(i).text;
    }
  }
  // The defaults of threads and sockets depend on the NIC that NCCL sees, so one is not given without the
  // other.
  for (std::size_t i = 0; i < knobs_.size(); ++i) {
    if (knobs_[i].kind != Kind::threads || option(i).amount == 0) continue;
    if (option(i).text.empty() && option(i + 1).text.empty()) continue;
    for (const std::size_t each : {i, i + 1})
      result[knobs_[each].variables.front()] = std::to_string(option(each).amount);
  }
  return result;
}

Position SearchSpace::defaults() const {
  Position position;
  for (const Knob& knob : knobs_) position.push_back(knob.start);
  return position;
}

Position SearchSpace::nearest(const Plan& plan) const {
  Position position = defaults();
  for (std::size_t i = 0; i < knobs_.size(); ++i) {
    const Knob& knob = knobs_[i];
    if (!knob.in_force) continue;
    const auto option = std::ranges::find(knob.options, knob.in_force(plan), &Knob::Option::amount);
    if (option != knob.options.end()) position[i] = option - knob.options.begin();
  }
  return position;
}

int SearchSpace::changes(const Environment& environment) {
  int count =
      environment.contains("NCCL_MIN_NCHANNELS") && environment.contains("NCCL_MAX_NCHANNELS") ? -1 : 0;
  for (const std::string_view variable : searched_variables) {
    const auto entry = environment.find(variable);
    if (entry != environment.end()) count += static_cast<int>(split(entry->second, ';').size());
  }
  return count;
}

std::optional<std::string> SearchSpace::objection(const Trial& trial, const Environment& environment) const {
  const Plan& plan = trial.plan();
  for (const Knob& knob : knobs_) {
    const auto given = environment.find(knob.variables.front());
    if (!knob.in_force || given == environment.end()) continue;
    if (trial.warns_of(given->first) || given->second != std::to_string(knob.in_force(plan)))
      return fmt::format("NCCL would not use {} as it is given", given->first);
  }
  if (network_ == NetworkKind::tcpx && !environment.contains("NCCL_DYNAMIC_CHUNK_SIZE"))
    return "it lacks NCCL_DYNAMIC_CHUNK_SIZE";
  const auto chosen_here = [&](const char* variable) {
    return environment.contains(variable) && !fixed_.contains(variable);
  };
  if (by_table_ && (chosen_here("NCCL_ALGO") || chosen_here("NCCL_PROTO")))
    return "NCCL_ALGO and NCCL_PROTO would narrow the tuner's choice";

  for (const Collective collective : collectives_with_a_choice) {
    // No switch multiplies, so this call needs an algorithm that runs everything.
    const Call call{collective, 1_MiB, DataType::int8, ReduceOp::prod};
    if (plan.candidates(call).empty()) return fmt::format("some calls of {} would fail", name(collective));
    if (network_ == NetworkKind::tcpx && !std::ranges::all_of(plan.candidates(call), is_simple))
      return "it allows protocols that TCPX cannot run";
    if (!ll128_is_safe_ && plan.settings().protocols[static_cast<std::size_t>(collective)].listed &&
        chosen_here("NCCL_PROTO") && any_candidate(plan, call, is_ll128)) {
      return "it forces LL128 on paths where that can corrupt data";
    }
  }
  return std::nullopt;
}

std::vector<std::string> SearchSpace::notes(const Environment& environment) const {
  std::vector<std::string> notes;
  if (network_ == NetworkKind::tcpxo) {
    notes.push_back(fmt::format(
        "TCPXO's checker stops a job that departs from its profile, so these were not searched: {}.",
        fmt::join(tcpxo_profile, ", ")));
  }
  if (network_ == NetworkKind::tcpx)
    notes.emplace_back("TCPX needs NCCL_PROTO=Simple and NCCL_DYNAMIC_CHUNK_SIZE, whatever their speed.");
  if (!lists_per_collective_ && environment.contains("NCCL_ALGO")) {
    notes.emplace_back(
        "Before NCCL 2.24, NCCL_ALGO applies to every collective. Those that lack the algorithm run on "
        "Ring.");
  }
  const auto protocols = environment.find("NCCL_PROTO");
  if (protocols == environment.end() || fixed_.contains("NCCL_PROTO")) return notes;
  if (!lists_per_collective_) notes.emplace_back("Before NCCL 2.24, NCCL_PROTO applies to every collective.");
  if (protocols->second.find("LL128") != std::string::npos) {
    notes.emplace_back(
        "NCCL trusts LL128 on these paths. Naming it turns that check off, so do not reuse this on other "
        "hardware.");
  }
  return notes;
}

}  // namespace collsim
