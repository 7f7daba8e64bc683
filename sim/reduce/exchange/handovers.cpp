#include "sim/reduce/exchange/handovers.hpp"

#include <algorithm>
#include <utility>

namespace collsim::inline reduce {
namespace {

/// When the last of some proxies is through with a share of its work.
Time take_turns(const std::vector<Shipment::ProxyTurn>& turns, Time now, double share) {
  Time end = now;
  for (const auto& [proxy, work] : turns) end = std::max(end, proxy->reserve(now, work.scaled(share)));
  return end;
}

/// What must have left before the sender has slots for all the rest.
Bytes beyond_slots(const Shipment& shipment) {
  return round_up(shipment.size, shipment.chunk) - shipment.pacing.window;
}

}  // namespace

Handovers::Handovers(EventLoop& loop, Roads& roads, Party& party, std::function<void(const Ending&)> ended)
    : loop_(loop),
      roads_(roads),
      party_(party),
      bundles_(party.batches.bundles()),
      ended_(std::move(ended)),
      senders_run_ahead_(!ties_all_ranks(party.problem)),
      handovers_(bundles_.size()),
      by_queue_(party.batches.queues().size()) {
  roads.prepare(party);
  add_carriers();
}

/// As in Wiring, making one for every machine before the next of any keeps alike machines in step.
void Handovers::add_carriers() {
  const Batches& batches = party_.batches;
  const bool crowded = batches.queues().size() > 10'000;
  std::vector<std::pair<int, int>> turns;  // with their queues
  int turn = 0;
  int machine = 0;
  for (int index = 0; index < std::ssize(batches.queues()); ++index) {
    const BatchQueue& queue = batches.queues()[index];
    const int own = party_.cargoes.machine_of(queue.team);
    if (std::exchange(machine, own) != own) turn = 0;
    int most = 0;
    for (int batch = queue.first; batch != end_of_list; batch = batches.batches()[batch].next)
      most = std::max(most, batches.batches()[batch].sends);
    // Sends that wait in their slots may outlast their batch. In a large job, spares are made when needed.
    for (int slot = 0; slot < (queue.first == queue.last || crowded ? most : 2 * most); ++slot)
      turns.emplace_back(turn++, index);
  }
  std::ranges::sort(turns);
  for (const auto& [order, queue] : turns) by_queue_[queue].push_back(&carriers_.emplace_back(loop_, *this));
}

void Handovers::offer(int bundle, const Stamp& now) {
  ++handovers_[bundle].offered;
  if (handovers_[bundle].carrier == nullptr) take_up(bundle, now);
}

void Handovers::await(int bundle, const Stamp& now) {
  Handover& handover = handovers_[bundle];
  const bool has_come = handover.sent >= ++handover.awaited;
  Stamp taken = now;
  if (has_come) {
    taken.advance(handover.to_drain, Limit::channel);
    wait_until(taken, handover.delivered, Limit::latency);
    handover.delivered = taken.at();
  }
  if (Carrier* carrier = handover.carrier; carrier != nullptr && carrier->stage == Carrier::Stage::held) {
    const Pacing& pacing = carrier->shipment.pacing;
    if (!has_come) taken.advance(pacing.tail.copy + pacing.credit, Limit::window);
    carrier->clock.wait_for(taken);
    carrier->paced.reset();
    try_to_leave(*carrier);
  }
  if (has_come) ended_({bundles_[bundle].receive_batch, taken, handover.to_drain});
}

void Handovers::take_up(int bundle, const Stamp& now) {
  std::vector<Carrier*>& pool = by_queue_[party_.batches.batches()[bundles_[bundle].send_batch].queue];
  const auto idle = std::ranges::find(pool, end_of_list, &Carrier::bundle);
  Carrier& carrier = idle != pool.end() ? **idle : *pool.emplace_back(&carriers_.emplace_back(loop_, *this));
  handovers_[bundle].carrier = &carrier;
  carrier.bundle = bundle;
  carrier.stage = Carrier::Stage::held;
  carrier.sender_is_free = false;
  carrier.gone = Bytes();
  carrier.paced.reset();
  Shipment& shipment = carrier.shipment;
  roads_.load(shipment, party_, bundles_[bundle]);

  // A proxy lends no slots for a call until the call before has left.
  Stamp filled = now;
  wait_until(filled, handovers_[bundle].released, Limit::window);
  carrier.clock = filled;
  shipment.pacing.head.delay(carrier.clock);
  try_to_leave(carrier);
  if (!shipment.crosses_network || shipment.size > shipment.pacing.window) return;
  filled.advance(shipment.pacing.to_fill, Limit::channel);
  free_sender(carrier, filled);
}

/// A message's head needs the slots that the call before had, and what those do not hold needs the receiver
/// at work.
void Handovers::try_to_leave(Carrier& carrier) {
  const Handover& handover = handovers_[carrier.bundle];
  const Shipment& shipment = carrier.shipment;
  if (handover.awaited < handover.sent + (carrier.gone >= shipment.pacing.window ? 1 : 0)) return;
  if (carrier.gone == Bytes() && shipment.crosses_network) {
    if (handover.sent > 0)
      wait_until(carrier.clock, handover.delivered + shipment.pacing.credit, Limit::window);
    carrier.clock.advance(shipment.pacing.opening, Limit::latency);
  }
  carrier.stage = Carrier::Stage::leaving;
  carrier.wake();
}

void Handovers::move_on(Carrier& carrier) {
  if (carrier.stage == Carrier::Stage::leaving) {
    post_first_chunk(carrier);
  } else if (carrier.stage == Carrier::Stage::posted) {
    cross_links(carrier);
  } else if (carrier.transfer.has_ended()) {
    end_piece(carrier);
  }
}

void Handovers::post_first_chunk(Carrier& carrier) {
  const Shipment& shipment = carrier.shipment;
  const double share = 1 / static_cast<double>(ceil_div(shipment.size, shipment.chunk));
  carrier.clock.move_to(loop_.now(), Limit::latency);
  carrier.clock.move_to(take_turns(shipment.sending_proxies, loop_.now(), share), Limit::proxy_thread);
  carrier.stage = Carrier::Stage::posted;
  carrier.wake();
}

void Handovers::cross_links(Carrier& carrier) {
  const Shipment& shipment = carrier.shipment;
  const Pacing& pacing = shipment.pacing;
  const Handover& handover = handovers_[carrier.bundle];
  Bytes until = handover.awaited > handover.sent ? shipment.size : std::min(shipment.size, pacing.window);
  if (senders_run_ahead_ && shipment.crosses_network && carrier.gone < beyond_slots(shipment))
    until = std::min(until, beyond_slots(shipment));
  carrier.piece = until - carrier.gone;
  carrier.stage = Carrier::Stage::moving;
  transfers_ += shipment.messages;

  const Time now = loop_.now();
  const double chunks = ratio(carrier.piece, shipment.chunk);
  carrier.paced =
      carrier.paced.value_or(now + pacing.first - pacing.cycle.at) + pacing.cycle.at.scaled(chunks);
  Transfer& transfer = carrier.transfer;
  // A window's chunks leave together, so those of the last do not wait for their turns.
  const double in_last_window = ratio((carrier.piece - 1_B) % pacing.window + 1_B, shipment.chunk);
  const Time early = (pacing.cycle.at - pacing.in_window).scaled(std::max(in_last_window - 1, 0.0));
  transfer.start({std::max(*carrier.paced - early, now), pacing.cycle.limit});
  // The sender's proxy has posted the first chunk, and the receiver's takes the last when it has crossed.
  if (const std::int64_t others = ceil_div(carrier.piece, shipment.chunk) - 1; others > 0) {
    const double share =
        static_cast<double>(others) / static_cast<double>(ceil_div(shipment.size, shipment.chunk));
    for (const auto* turns : {&shipment.receiving_proxies, &shipment.sending_proxies})
      transfer.end_no_sooner(take_turns(*turns, now, share), Limit::proxy_thread);
  }
  transfer.cross(shipment.route, carrier.piece);
  transfer.await();
}

void Handovers::end_piece(Carrier& carrier) {
  const Shipment& shipment = carrier.shipment;
  const Pacing& pacing = shipment.pacing;
  carrier.clock.move_to(loop_.now(), carrier.transfer.finish().limit);
  carrier.gone += carrier.piece;
  const double share = 1 / static_cast<double>(ceil_div(shipment.size, shipment.chunk));
  // A receive is posted ahead of its data, so it takes time that the proxy had to spare, if it had any.
  Time noticed;
  for (const auto& [proxy, work] : shipment.receiving_proxies)
    noticed = std::max(noticed, proxy->reserve(loop_.now() - work.scaled(share), work.scaled(share)));
  if (carrier.gone == shipment.size) return deliver(carrier, noticed);

  Stamp refilled = carrier.clock;
  refilled.advance(pacing.release + pacing.head.copy, Limit::window);
  wait_until(carrier.clock, carrier.gone >= pacing.window ? noticed - pacing.landing : Time(),
             Limit::proxy_thread);
  carrier.stage = Carrier::Stage::held;
  try_to_leave(carrier);
  if (shipment.crosses_network && carrier.gone >= beyond_slots(shipment)) free_sender(carrier, refilled);
}

void Handovers::free_sender(Carrier& carrier, const Stamp& stamp) {
  if (std::exchange(carrier.sender_is_free, true)) return;
  ended_(
      {bundles_[carrier.bundle].send_batch, stamp, carrier.shipment.pacing.own_time, carrier.shipment.size});
}

void Handovers::deliver(Carrier& carrier, Time noticed) {
  const int bundle = carrier.bundle;
  const Pacing pacing = carrier.shipment.pacing;
  const Stamp left = carrier.clock;
  Stamp taken = left;
  wait_until(taken, noticed - pacing.landing, Limit::proxy_thread);
  pacing.tail.delay(taken);
  free_sender(carrier, left);

  Handover& handover = handovers_[bundle];
  ++handover.sent;
  handover.released = left.at() + pacing.release;
  handover.delivered = taken.at();
  handover.to_drain = pacing.to_drain;
  std::exchange(handover.carrier, nullptr)->bundle = end_of_list;
  if (handover.awaited >= handover.sent) ended_({bundles_[bundle].receive_batch, taken, pacing.own_time});
  if (handover.offered > handover.sent) take_up(bundle, left);
}

}  // namespace collsim::inline reduce
