#include "validate/run/socket/proxy.hpp"

#include <algorithm>

namespace collsim::run::net {
namespace {

/// A shorter pass over host memory takes less time than waking a thread for it.
constexpr Bytes shortest_handed_over = 128_KiB;
constexpr Time long_patience = 1000_us;
constexpr Time short_patience = 20_us;

}  // namespace

Proxy::Proxy(Group& group, Memory& memory, const ProxyOptions& options)
    : group_(group), memory_(memory), options_(options), pinning_(options.cores) {
  pinning_.pin_proxy();
}

std::vector<Memory::Areas> Proxy::load(const Schedule& schedule, int copies) {
  programs_ = compile(schedule, group_.rank(), memory_, copies);
  ports_.clear();
  // Every rank takes the connections in one order, so none waits for a peer that waits for it.
  for (const auto& [index, requests] : programs_.front().requests) {
    const Connection& connection = schedule.connections()[index];
    ports_[index] = {.link = &link_for(connection), .window = connection.window};
  }
  for (auto& [index, channel] : channels_) channel.lanes.clear();
  for (const auto& [index, strands] : programs_.front().lanes) {
    Channel& channel = channels_[index];
    channel.index = index;
    channel.lanes.resize(strands.size());
    if (!channel.thread) channel.thread.emplace(doorbell_, pinning_);
  }
  // A thread that stays awake answers sooner, but only if the socket threads leave it a core. On a GPU's
  // buffers every step waits for its channel's thread.
  const std::int64_t spare_cores = options_.core_share - std::ssize(ports_) * options_.sockets.threads;
  patience_ = spare_cores > 0 ? long_patience : short_patience;
  channel_patience_ =
      !memory_.on_host() && spare_cores > std::ssize(programs_.front().lanes) ? long_patience : Time();

  std::vector<Memory::Areas> areas(programs_.size());
  std::ranges::transform(programs_, areas.begin(), &Program::areas);
  return areas;
}

Link& Proxy::link_for(const Connection& connection) {
  const std::tuple key{connection.channel, connection.from, connection.to};
  if (const auto known = links_.find(key); known != links_.end()) return known->second;
  const bool sends = connection.from == group_.rank();
  std::vector<TcpSocket> sockets;
  for (int socket = 0; socket <= options_.sockets.sockets; ++socket) {
    sockets.push_back(sends ? group_.connect(connection.to, connection.channel, socket)
                            : group_.accept(connection.from, connection.channel, socket));
  }
  return links_
      .try_emplace(key, sends ? Direction::send : Direction::receive, std::move(sockets), options_.sockets,
                   options_.wait, doorbell_, pinning_)
      .first->second;
}

void Proxy::run(std::size_t copy) {
  const Program& program = programs_.at(copy);
  for (auto& [index, port] : ports_) port = {port.link, program.requests.at(index), port.window};
  for (const auto& [index, strands] : program.lanes) {
    for (std::size_t lane = 0; lane < strands.size(); ++lane)
      channels_.at(index).lanes[lane] = {&strands[lane]};
  }
  Stopwatch idle;
  while (!call_ended()) {
    bool moved = false;
    for (auto& [index, channel] : channels_) moved |= advance(channel);
    for (auto& [index, port] : ports_) moved |= advance(port);
    if (moved) {
      idle.restart();
    } else {
      wait(idle.elapsed());
    }
  }
}

bool Proxy::advance(Port& port) {
  Link& link = *port.link;
  const bool sends = link.direction() == Direction::send;
  const std::int64_t allowed = std::min(port.stepped + (sends ? 0 : port.window), std::ssize(port.requests));
  if (port.posted < allowed && link.can_post()) link.post(port.requests[port.posted++]);
  const bool moved = link.progress();
  if (!link.retire()) return moved;
  ++port.completed;
  return true;
}

bool Proxy::advance(Channel& channel) {
  bool moved = channel.in_pass != nullptr && channel.thread->has_finished(channel.pass);
  if (moved) end_step(*std::exchange(channel.in_pass, nullptr));
  std::optional<int> batch;  // the first with steps left
  for (Cursor& lane : channel.lanes) {
    if (lane.ended()) continue;
    if (batch && *batch < lane.strand->batch) break;
    batch = lane.strand->batch;
    if (&lane == channel.in_pass || !is_ready(lane.action())) continue;
    const Program::Action& action = lane.action();
    if (action.targets.empty() || (memory_.on_host() && action.size < shortest_handed_over)) {
      if (!action.targets.empty()) pass_over_memory(channel.index, action);
      end_step(lane);
      moved = true;
    } else if (channel.in_pass == nullptr) {
      channel.in_pass = &lane;
      channel.pass = channel.thread->start(
          [this, &channel, &action] { pass_over_memory(channel.index, action); }, channel_patience_);
      moved = true;
    }
  }
  return moved;
}

bool Proxy::is_ready(const Program::Action& action) const {
  const auto has_data = [&](int index) { return ports_.at(index).stepped < ports_.at(index).completed; };
  const auto has_room = [&](int index) {
    const Port& port = ports_.at(index);
    return port.stepped < port.completed + port.window;
  };
  return std::ranges::all_of(action.receives, has_data) && std::ranges::all_of(action.sends, has_room);
}

void Proxy::pass_over_memory(int channel, const Program::Action& action) {
  std::byte* const first = action.targets.front();
  const std::byte* sum = action.sources.front();
  for (const std::byte* source : std::span(action.sources).subspan(1))
    memory_.add(channel, first, std::exchange(sum, first), source, action.size);
  for (std::byte* target : action.targets) {
    if (target != sum) memory_.copy(channel, target, sum, action.size);
  }
  memory_.finish(channel);
}

void Proxy::end_step(Cursor& lane) {
  for (const int connection : lane.action().receives) ++ports_.at(connection).stepped;
  for (const int connection : lane.action().sends) ++ports_.at(connection).stepped;
  ++lane.next;
}

bool Proxy::call_ended() const {
  for (const auto& [index, port] : ports_) {
    if (port.completed < std::ssize(port.requests)) return false;
  }
  return std::ranges::all_of(
      channels_, [](const auto& entry) { return std::ranges::all_of(entry.second.lanes, &Cursor::ended); });
}

void Proxy::wait(Time idle_for) {
  const bool overdue = idle_for >= group_.timeout();
  if (!overdue && (options_.wait == Wait::spin || idle_for < patience_)) {
    std::this_thread::yield();
    return;
  }
  std::vector<pollfd> sockets;
  for (const auto& [index, port] : ports_) {
    const TcpSocket* control = port.link->awaited();
    if (control == nullptr) continue;
    if (overdue && !port.link->has_tasks()) control->fail_as_silent();
    sockets.push_back(control->readiness(port.link->direction()));
  }
  doorbell_.sleep(std::move(sockets), overdue ? group_.timeout() : group_.timeout() - idle_for);
}

}  // namespace collsim::run::net
