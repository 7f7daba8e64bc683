#include "sim/study/knobs.hpp"

#include <fmt/core.h>

#include "model/scenario/distance.hpp"

namespace collsim::inline study {
namespace {

using Kind = Knob::Kind;
using Role = PluginVariable::Role;

constexpr std::int64_t kib = 1024;
constexpr std::int64_t mib = 1024 * kib;

/// Every variable that some knob sets. NCCL's defaults are what is left without them.
constexpr auto searched_variables = std::to_array<std::string_view>(
    {"NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS", "NCCL_NVLS_NCHANNELS", "NCCL_NCHANNELS_PER_NET_PEER",
     "NCCL_SOCKET_NTHREADS", "NCCL_NSOCKS_PERTHREAD", "NCCL_BUFFSIZE", "NCCL_DYNAMIC_CHUNK_SIZE",
     "NCCL_P2P_NET_CHUNKSIZE", "NCCL_P2P_NVL_CHUNKSIZE", "NCCL_P2P_PCI_CHUNKSIZE", "NCCL_ALGO",
     "NCCL_PROTO"});

bool is_grouped(const Call& call) {
  return is_point_to_point(call.collective) && call.collective != Collective::transfer && !call.moe;
}

bool has_choice(const Call& call) { return !is_point_to_point(call.collective); }

bool is_ll128(const Candidate& candidate) { return candidate.protocol == Protocol::ll128; }

bool is_nvls(const Candidate& candidate) {
  return candidate.algorithm == Algorithm::nvls || candidate.algorithm == Algorithm::nvls_tree;
}

/// Naming LL128 turns it on for Ring and Tree alike, so NCCL must trust it with both.
bool trusts_ll128(const Plan& plan) { return std::ranges::count_if(plan.candidates({}), is_ll128) == 2; }

/// The chunk of the largest sends and receives, which the buffer may have cut down.
std::int64_t p2p_chunk(const Plan& plan) {
  const Choice choice = plan.choose({Collective::alltoall, 1_GiB * plan.layout().ranks()});
  return std::min(choice.chunk, choice.network_chunk).count();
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

Environment with_vendors_profile(Environment written, const Plan& plan) {
  const Settings& settings = plan.settings();
  const bool states_tuner = settings.tuner.off || settings.tuner.table;
  for (const auto& [variable, value] : settings.defaults) {
    const bool is_automatic = settings.plugin->find(variable)->role == Role::automatic;
    if (!is_automatic && !(states_tuner && variable == "NCCL_TUNER_PLUGIN")) written.emplace(variable, value);
  }
  return written;
}

SearchSpace::SearchSpace(const Scenario& scenario, const Environment& written, int max_channels,
                         bool by_table)
    : calls_(largest_calls(scenario.calls)),
      written_(written),
      lists_per_collective_(scenario.nccl.release.tuning.lists_per_collective),
      fixed_(written) {
  const Experiment untouched(scenario, unsearched(written));
  const Plan& usual = untouched.plan();
  if (usual.layout().nodes() > 1) network_ = usual.network_kind();
  ll128_is_safe_ = trusts_ll128(usual.judged_by(nullptr));
  plugin_ = usual.settings().plugin;

  add_channel_knobs(usual.judged_by(nullptr), max_channels);
  add_socket_knobs(usual);
  add_size_knobs(usual, spans_distance(scenario));
  // A closed tuner is taken to pick the fastest, so no list can gain.
  if (!by_table && usual.tuner() != Chooser::closed_tuner) add_choice_knobs(usual);
  add_written_options(Experiment(scenario, written).plan());

  // What no knob sets stays as the user wrote it.
  for (const Knob& knob : knobs_) {
    for (const std::string& variable : knob.variables) fixed_.erase(variable);
  }
}

const PluginVariable* SearchSpace::vendors(std::string_view variable) const {
  return plugin_ ? plugin_->find(variable) : nullptr;
}

bool SearchSpace::is_required(std::string_view variable) const {
  return vendors(variable) != nullptr && vendors(variable)->role != Role::automatic;
}

void SearchSpace::add_amounts(Knob knob, std::set<std::int64_t> amounts, const Plan& usual,
                              std::optional<std::int64_t> most) {
  const PluginVariable* vendors_value = vendors(knob.variables.front());
  if (vendors_value != nullptr && vendors_value->role == Role::enforced) return;
  const bool must_be_set = is_required(knob.variables.front());
  const std::int64_t standard = knob.in_force(usual);
  amounts.insert(standard);
  for (const std::int64_t amount : amounts) {
    if (most && amount > *most) break;
    if (amount <= standard) knob.start = knob.options.size();
    // One bound is enough, and it leaves alone the communicators that are already past it.
    const std::string& variable = amount > standard ? knob.variables.front() : knob.variables.back();
    knob.options.push_back(
        {amount == standard && !must_be_set ? Environment() : Environment{{variable, std::to_string(amount)}},
         amount});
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
  if (std::ranges::any_of(
          calls_, [&](const Call& call) { return std::ranges::any_of(usual.by_estimate(call), is_nvls); }) ||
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
}

void SearchSpace::add_size_knobs(const Plan& usual, bool is_far) {
  if (std::ranges::any_of(calls_, has_choice) || std::ranges::any_of(calls_, is_grouped)) {
    // Broadcast's chunk is one slot.
    const auto buffer = [](const Plan& plan) {
      return plan.choose({Collective::broadcast, 1_GiB}, Algorithm::ring, Protocol::simple).chunk.count() *
             buffer_slots;
    };
    // TCPX dies on a request of more than 2048 fragments, and no recipe goes past 8 MiB.
    add_amounts({Kind::buffer, {"NCCL_BUFFSIZE"}, {}, 0, buffer},
                {mib, 2 * mib, 4 * mib, 8 * mib, 16 * mib, 32 * mib, 64 * mib, 128 * mib}, usual,
                (network_ == NetworkKind::tcpx ? 8
                 : is_far                      ? 128
                                               : 32) *
                    mib);
  }
  if (std::ranges::none_of(calls_, is_grouped) || p2p_chunk(usual) == unstaged_chunk.count()) return;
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
    // A vendor narrows a list for the sake of correctness.
    if (lists.empty() || taken || vendors(variable) != nullptr) return;
    Knob& knob = knobs_.emplace_back(Knob{kind, {variable}, {{}}});
    for (const std::string& list : lists)
      knob.options.push_back(
          {{{variable, lists_per_collective_ ? nccl_name(call.collective) + ":" + list : list}}});
  };
  std::vector<std::string> protocols{"Simple", "LL"};
  if (ll128_is_safe_) protocols.insert(protocols.end(), {"LL,Simple", "LL128", "LL128,Simple", "LL,LL128"});
  for (const Call& call : calls_) {
    if (!has_choice(call)) continue;
    add(Kind::algorithm, "NCCL_ALGO", call, algorithm_lists(usual, call));
    add(Kind::protocol, "NCCL_PROTO", call, protocols);
  }
}

/// The user may have set a variable for the sake of other calls, so each knob can leave it as it is.
void SearchSpace::add_written_options(const Plan& plan) {
  for (const auto& [kind, variable] :
       {std::pair(Kind::algorithm, "NCCL_ALGO"), std::pair(Kind::protocol, "NCCL_PROTO")}) {
    const bool lacks_knob = written_.contains(variable) && std::ranges::count(knobs_, kind, &Knob::kind) == 0;
    if (!lacks_knob) continue;
    Knob::Option usual;
    if (is_required(variable)) usual.sets[variable] = vendors(variable)->value;
    knobs_.push_back({kind, {variable}, {usual}});
  }
  Environment left = written_;
  for (Knob& knob : knobs_) {
    Knob::Option own{{}, knob.in_force ? knob.in_force(plan) : 0};
    for (const std::string& variable : knob.variables) own.sets.insert(left.extract(variable));
    auto place = std::ranges::find(knob.options, own.sets, &Knob::Option::sets);
    if (place == knob.options.end()) {
      place = std::ranges::upper_bound(knob.options, own.amount, {}, &Knob::Option::amount);
      if (place <= knob.options.begin() + static_cast<std::ptrdiff_t>(knob.start)) ++knob.start;
      place = knob.options.insert(place, std::move(own));
    }
    knob.written = place - knob.options.begin();
  }
}

Environment SearchSpace::environment(const Position& position) const {
  Environment result = fixed_;
  const auto option = [&](std::size_t i) -> const Knob::Option& { return knobs_[i].options[position[i]]; };
  for (std::size_t i = 0; i < knobs_.size(); ++i) {
    for (const auto& [variable, part] : option(i).sets) {
      std::string& text = result[variable];
      text += (text.empty() ? "" : ";") + part;
    }
  }
  // The defaults of threads and sockets depend on the NIC that NCCL sees, so one is not given without the
  // other.
  for (std::size_t i = 0; i < knobs_.size(); ++i) {
    if (knobs_[i].kind != Kind::threads || option(i).amount == 0) continue;
    if (option(i).sets.empty() && option(i + 1).sets.empty()) continue;
    if (position[i] == knobs_[i].written && position[i + 1] == knobs_[i + 1].written) continue;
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

Position SearchSpace::as_written() const {
  Position position;
  for (const Knob& knob : knobs_) position.push_back(knob.written);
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

Environment SearchSpace::unsearched(Environment environment) {
  for (const std::string_view variable : searched_variables) environment.erase(std::string(variable));
  return environment;
}

}  // namespace collsim::inline study
