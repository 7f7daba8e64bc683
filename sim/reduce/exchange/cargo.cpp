#include "sim/reduce/exchange/cargo.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace collsim::inline reduce {
namespace {

/// For each channel, the first on which all ranks of a machine use the same NICs.
std::vector<int> find_like_channels(const Plan& plan, Algorithm algorithm, int channels, int first_rank,
                                    int ranks) {
  const Layout& layout = plan.layout();
  std::map<std::vector<DeviceId>, int> known;
  std::vector<int> like;
  for (int channel = 0; channel < channels; ++channel) {
    std::vector<DeviceId> ports;
    for (int rank = first_rank; rank < first_rank + ranks && layout.nodes() > 1; ++rank) {
      const Hop hop = plan.hop(algorithm, channel, rank, rank);
      ports.insert(ports.end(), {hop.send.ports.at(0), hop.receive.ports.at(0)});
    }
    like.push_back(known.try_emplace(std::move(ports), channel).first->second);
  }
  return like;
}

void add_to_proxy(Cargo::AtEnd& sums, WayEnd& end, int rank, const MessagePart& part) {
  const int proxy = rank + end.network().proxy;
  auto sum = std::ranges::find(sums.proxies, proxy, &Cargo::OnProxy::proxy);
  if (sum == sums.proxies.end()) sum = sums.proxies.insert(sum, {proxy});
  const auto add = [&](Bytes chunk, std::int64_t count) {
    const ChunkCosts& costs = end.costs_of(chunk);
    sum->work += costs.proxy * count;
    sum->of_cores += costs.cores * count;
  };
  const Bytes size = part.data.size;
  if (size <= part.chunk) return add(size, 1);
  add(part.chunk, size / part.chunk);
  // Uneven traffic has too many sizes to ask the transport about each.
  if (size % part.chunk > Bytes()) add(round_up(size % part.chunk, 4_KiB), 1);
}

}  // namespace

Cargoes::Cargoes(const System& communicator, const Problem& problem, const Teams& teams,
                 const Batches& batches)
    : system_(communicator),
      teams_(teams),
      batches_(batches),
      uneven_(problem.call.traffic != nullptr),
      ways_(communicator, problem) {
  const Layout& layout = problem.layout;
  std::map<std::tuple<int, int, int>, int> known;  // by type of machine, shape and place on the machine
  std::map<int, std::vector<int>> by_shape;
  for (int team = 0; team < teams.count(); ++team) {
    const int rank = teams.rank(team, 0);
    const MachineRun run = layout.run_at(&MachineRun::first_rank, rank);
    const int place = (rank - run.first_rank) % run.ranks_each;
    machines_.push_back(system_.plan().machine_of(rank));
    const auto [kind, is_new] = known.try_emplace(
        {system_.cluster().type_of(machines_.back()), run.first_shape, place}, known.size());
    kinds_.push_back(kind->second);
    if (!is_new) continue;
    std::vector<int>& like = by_shape[run.first_shape];
    if (like.empty())
      like = find_like_channels(system_.plan(), problem.choice.algorithm, batches.channels(), rank - place,
                                run.ranks_each);
    like_channels_.push_back(like);
  }
}

const Cargo& Cargoes::of(int from, const Bundle& bundle) {
  const int to = teams_.after(from, bundle.distance);
  const Time distance = distance_that_matters(system_, machines_[from], machines_[to]);
  std::uint64_t key = machines_[from] == machines_[to] ? 1 : 0;
  if (distance > Time()) key = 2 + distances_.try_emplace(distance, distances_.size()).first->second;
  for (const int kind : {kinds_[from], kinds_[to]})
    key = (key * like_channels_.size() + kind) * like_channels_[kind].size() +
          like_channels_[kind][bundle.channel];
  Pattern& pattern = patterns_[key * teams_.size() + bundle.round % teams_.size()];
  if (uneven_) {
    add_up(latest_, pattern, from, bundle);
    return latest_;
  }
  if (bundle.part >= std::ssize(pattern.cargoes)) pattern.cargoes.resize(bundle.part + 1);
  Cargo& cargo = pattern.cargoes[bundle.part];
  if (cargo.messages == 0) add_up(cargo, pattern, from, bundle);
  return cargo;
}

void Cargoes::add_up(Cargo& cargo, Pattern& pattern, int from, const Bundle& bundle) {
  const int to = teams_.after(from, bundle.distance);
  pattern.ways.resize(static_cast<std::size_t>(teams_.size()) * teams_.size());
  cargo.largest = {};
  cargo.messages = 0;
  cargo.streams.clear();
  cargo.sending.proxies.clear();
  cargo.receiving.proxies.clear();
  batches_.for_each_message(from, bundle, [&](int sender, int receiver, const MessagePart& part) {
    Way& way = pattern.ways[sender * teams_.size() + receiver][static_cast<std::size_t>(part.protocol)];
    if (way.sending == nullptr) {
      way =
          ways_.between(teams_.rank(from, sender), teams_.rank(to, receiver), bundle.channel, part.protocol);
    }
    const Bytes size = part.data.size;
    ++cargo.messages;
    if (size >= cargo.largest.data.size) std::tie(cargo.largest, cargo.way) = std::tie(part, way);
    const std::int64_t chunks = ceil_div(size, part.chunk);
    for (const int side : {0, 1}) {
      std::vector<Sum>& sums = sums_[side];
      for (const WayEnd::Charge& charge : (side == 0 ? way.sending : way.receiving)->charges()) {
        if (charge.link >= std::ssize(sums)) sums.resize(charge.link + 1);
        sums[charge.link].work += std::max(size * charge.pace, charge.per_chunk * chunks);
        sums[charge.link].bytes += size.real() * charge.load;
      }
    }
    if (!way.sending->crosses_network()) return;
    add_to_proxy(cargo.sending, *way.sending, teams_.rank(from, sender) - teams_.rank(from, 0), part);
    add_to_proxy(cargo.receiving, *way.receiving, teams_.rank(to, receiver) - teams_.rank(to, 0), part);
    if (system_.cluster().fabric) add_streams(cargo, way, sender, receiver, part);
  });

  const Bytes largest = cargo.largest.data.size;
  for (const int side : {0, 1}) {
    std::vector<Cargo::OnLink>& links = (side == 0 ? cargo.sending : cargo.receiving).links;
    links.clear();
    for (int link = 0; link < std::ssize(sums_[side]); ++link) {
      const Sum sum = std::exchange(sums_[side][link], {});
      if (sum.work > Time()) links.push_back({link, Pace(largest / sum.work), sum.bytes / largest.real()});
    }
  }
  for (Cargo::Stream& stream : cargo.streams) stream.load /= largest.real();
}

void Cargoes::add_streams(Cargo& cargo, const Way& way, int sender, int receiver,
                          const MessagePart& part) const {
  const bool hashed = system_.cluster().fabric->routing() == Routing::ecmp;
  const std::vector<Endpoint>& outs = way.sending->network().ports;
  const std::vector<Endpoint>& ins = way.receiving->network().ports;
  const std::size_t pairs = std::max(outs.size(), ins.size());
  const FabricUse& use = way.sending->network().fabric;
  const int count = static_cast<int>(pairs) * use.flows;
  const double bytes = part.data.size.real() * use.load / count;
  for (int flow = 0; flow < count; ++flow) {
    const Cargo::Stream added{
        sender, receiver, flow, outs[flow % pairs % outs.size()], ins[flow % pairs % ins.size()], bytes};
    const auto ports = [](const Cargo::Stream& of) {
      return std::tie(of.out.node, of.out.rail, of.in.node, of.in.rail);
    };
    const auto same = hashed ? cargo.streams.end() : std::ranges::find(cargo.streams, ports(added), ports);
    if (same == cargo.streams.end()) {
      cargo.streams.push_back(added);
    } else {
      same->load += bytes;
    }
  }
}

}  // namespace collsim::inline reduce
