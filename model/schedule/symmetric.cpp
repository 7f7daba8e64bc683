#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// Each block loads straight from its peers' inputs and stores straight into their outputs, itself or through
/// the NVSwitch. Two lanes that only signal stand for the rank's memory: one offers the input, and one sees
/// the output land. Their messages are also the barriers that open and close the kernel, and are empty on a
/// side where no data moves.
///
/// LL has no barrier, as its flags travel with the data. So its all-reduce is one shot, in which every rank
/// adds up all of the inputs.
class Symmetric final : public Schedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    return {.round = call.size + 1_B,  // Nothing repeats.
            .lanes_a_rank = 3 * std::ssize(choice.shares),
            .steps_a_round = 2.0 * layout.ranks()};
  }

  Symmetric(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection),
        // LL's multicast spares only the sender, and each receiver's link carries as much without it.
        through_switch_(choice.algorithm == Algorithm::symmetric_multicast &&
                        choice.protocol != Protocol::ll),
        loads_(reduces(call.collective)),
        stores_(call.collective == Collective::all_gather ||
                (call.collective == Collective::all_reduce && choice.protocol != Protocol::ll)) {
    for (int channel = 0; channel < share_count(); ++channel) add_channel(channel);
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    if (lane.role == work) return working_step(lane, index);
    if (!(lane.role == offer ? loads_ : stores_)) return on_all_ports(lane, {}, no_buffer, no_buffer);
    if (through_switch_) return passing_on(lane, all_parts(lane.channel));
    const auto port = static_cast<int>(index);
    const Span data = part(lane.channel, port < lane.rank ? port : port + 1);
    return lane.role == offer ? Step{data, {}, input, no_buffer, {port, 1}}
                              : Step{data, {port, 1}, no_buffer, output, {}};
  }

 private:
  enum Role { offer, work, land };

  Span all_parts(int channel) const {
    const Span whole = piece(channel, 0, share(channel));
    return has_blocks(call().collective) ? whole.repeated(ranks(), block()) : whole;
  }

  /// What a rank works on.
  Span part(int channel, int rank) const {
    const Span whole = piece(channel, 0, share(channel));
    if (has_blocks(call().collective)) return whole.shifted(block() * rank);
    if (!stores_) return whole;
    const Bytes size = round_up(ceil_div(whole.size, ranks()), 16_B);
    return whole.part(size * rank, size);
  }

  Step working_step(const Lane& lane, std::int64_t index) const {
    // The switch counts a rank among its own peers.
    Step step =
        on_all_ports(lane, part(lane.channel, lane.rank), through_switch_ && loads_ ? no_buffer : input,
                     through_switch_ && stores_ ? no_buffer : output);
    if (lane.steps == 1) return step;
    if (loads_ && index == 1) return {.sends = step.sends};
    if (stores_ && index == 0) return {.receives = step.receives};
    (loads_ ? step.sends : step.receives) = {};
    return step;
  }

  /// Joins each rank's lane in `senders` to the other ranks' in `receivers`.
  void join(std::vector<Lane>& senders, std::vector<Lane>& receivers, Connection::Kind switched) {
    const int channel = senders.front().channel;
    const Protocol protocol = choice().protocol;
    if (through_switch_) {
      const int connection = add(Connection{switched, protocol, channel, 0, 0, buffer_slots});
      for (Lane& lane : senders) lane.outputs = {connection};
      for (Lane& lane : receivers) lane.inputs = {connection};
      return;
    }
    for (Lane& from : senders) {
      for (Lane& to : receivers) {
        if (from.rank == to.rank) continue;
        from.outputs.push_back(add(Connection{Connection::Kind::direct, protocol, channel, from.rank, to.rank,
                                              buffer_slots, 0, /*pulled=*/to.role == work}));
        to.inputs.push_back(from.outputs.back());
      }
    }
  }

  std::vector<Lane> lanes_for(int channel, Role role, std::int64_t steps) const {
    std::vector<Lane> lanes;
    lanes.reserve(ranks());
    for (int rank = 0; rank < ranks(); ++rank) {
      lanes.push_back({.rank = rank,
                       .channel = channel,
                       .protocol = choice().protocol,
                       .warps = static_cast<double>(choice().warps),
                       .steps = steps,
                       .role = role,
                       .duty = role == work ? Duty::copy : Duty::signal});
    }
    return lanes;
  }

  void add_channel(int channel) {
    const bool barriers = choice().protocol != Protocol::ll;
    const int peers = through_switch_ ? 1 : ranks() - 1;
    std::vector<Lane> offers = lanes_for(channel, offer, loads_ ? peers : 1);
    std::vector<Lane> workers = lanes_for(channel, work, barriers && loads_ != stores_ ? 2 : 1);
    std::vector<Lane> landings = lanes_for(channel, land, stores_ ? peers : 1);
    if (barriers || loads_) join(offers, workers, Connection::Kind::reduction);
    if (barriers || stores_) join(workers, landings, Connection::Kind::multicast);
    for (int rank = 0; rank < ranks(); ++rank) {
      for (Lane* lane : {&offers[rank], &workers[rank], &landings[rank]}) {
        if (!lane->inputs.empty() || !lane->outputs.empty()) add(std::move(*lane));
      }
    }
  }

  bool through_switch_;
  bool loads_;   // from peers
  bool stores_;  // to peers
};

}  // namespace

const Recipe symmetric_recipe = recipe_of<Symmetric>;

}  // namespace collsim::inline schedule
