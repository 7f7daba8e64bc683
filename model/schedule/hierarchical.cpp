#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// The chunks that a leader passes on before it needs one back. Half of a window leaves room for the next.
constexpr int chunks_in_a_turn = buffer_slots / 2;

/// All-reduce: data is added along each node's chain to its first rank, the leader; the leaders run a ring
/// all-reduce; the result comes back down the chain. All three overlap. Each channel has its own chain, so
/// the leaders of a node use all its NICs.
///
/// A round has a part for each node. A lane takes the parts in turns, in the order that its leader needs or
/// has them. Its `place` is its node.
class HierarchicalAllReduce final : public Schedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    Outline outline = Schedule::outline(layout, call, choice);
    outline.symmetry = Symmetry::shift;
    outline.round = choice.chunk * chunks_in_a_turn * layout.nodes();
    // A round fills the windows several times.
    outline.rounds_to_fill = 2 + layout.ranks() / layout.nodes() / layout.nodes();
    outline.steps_a_round = 2.0 * chunks_in_a_turn * layout.nodes();
    return outline;
  }

  HierarchicalAllReduce(const Layout& layout, const Call& call, const Choice& choice,
                        const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection),
        nodes_(layout.nodes()),
        round_size_(outline(layout, call, choice).round) {
    for (int node = 0; node < nodes_; ++node) {
      if (!is_selected(layout.machine_start(node))) continue;
      for (int channel = 0; channel < share_count(); ++channel) add_node(layout, channel, node);
    }
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    const std::int64_t steps_in_a_round = std::int64_t{turns(lane)} * chunks_in_a_turn;
    const Span round = piece(lane.channel, index / steps_in_a_round, round_size_);
    const Bytes part = part_of(round.size);
    const std::int64_t chunks = ceil_div(part, choice().chunk);
    const auto turn =
        static_cast<int>(index % steps_in_a_round / chunks) + (lane.role == down ? nodes_ - 1 : 0);
    const int owner = (lane.place + 2 * nodes_ - turn - 1) % nodes_;
    // The last parts overlap those before them instead of being short, so that every node does the same.
    const Span data = round.part(std::min(part * owner, round.size - part), part)
                          .part(choice().chunk * (index % steps_in_a_round % chunks), choice().chunk);

    if (lane.role == up) return on_all_ports(lane, data, input, no_buffer);
    if (lane.role == down) return on_all_ports(lane, data, no_buffer, output);
    // A leader's first input and output are the ring's, if there is one, and the others the chain's.
    const int ring = nodes_ > 1 ? 1 : 0;
    const bool adds = turn < nodes_;
    const bool has_sum = turn >= nodes_ - 1;
    const auto ports = [&](bool of_ring, bool of_chain, const std::vector<int>& all) {
      const int first = of_ring ? 0 : ring;
      return PortRange{first, (of_chain ? static_cast<int>(all.size()) : ring) - first};
    };
    return {data, ports(turn > 0, adds, lane.inputs), adds ? input : no_buffer, has_sum ? output : no_buffer,
            ports(turn < 2 * nodes_ - 2, has_sum, lane.outputs)};
  }

 private:
  enum Role { up, down, leader };

  int turns(const Lane& lane) const { return lane.role == leader ? 2 * nodes_ - 1 : nodes_; }
  Bytes part_of(Bytes round) const { return std::min(round, round_up(ceil_div(round, nodes_), 16_B)); }

  void add_node(const Layout& layout, int channel, int node) {
    const auto chain_of = [&](int of) -> const auto& {
      const std::vector<std::vector<int>>& chains = layout.shape_of(of).chains;
      return chains[channel % std::ssize(chains)];
    };
    const auto rank_at = [&](int of, std::size_t position) {
      return layout.machine_start(of) + chain_of(of)[position];
    };
    const auto link = [&](int from, int to) { return connect(channel, from, to, choice().protocol); };
    const std::int64_t chunks = share(channel) / round_size_ * chunks_in_a_turn +
                                ceil_div(part_of(share(channel) % round_size_), choice().chunk);
    const std::size_t length = chain_of(node).size();

    for (std::size_t position = 0; position < length; ++position) {
      const int rank = rank_at(node, position);
      const auto add_lane = [&](Role role, std::vector<int> inputs, std::vector<int> outputs) {
        const double warps = choice().warps / (role == leader ? 1.0 : 2.0);
        Lane lane{rank, channel, choice().protocol, warps, 0, std::move(inputs), std::move(outputs), 0,
                  role, node};
        if (position + 1 < length && role != down)
          lane.inputs.push_back(link(rank_at(node, position + 1), rank));
        if (position + 1 < length && role != up)
          lane.outputs.push_back(link(rank, rank_at(node, position + 1)));
        lane.steps = chunks * turns(lane);
        add(std::move(lane));
      };
      if (position > 0) {
        add_lane(up, {}, {link(rank, rank_at(node, position - 1))});
        add_lane(down, {link(rank_at(node, position - 1), rank)}, {});
      } else if (nodes_ > 1) {
        add_lane(leader, {link(rank_at((node + nodes_ - 1) % nodes_, 0), rank)},
                 {link(rank, rank_at((node + 1) % nodes_, 0))});
      } else {
        add_lane(leader, {}, {});
      }
    }
  }

  int nodes_;
  Bytes round_size_;
};

}  // namespace

const Recipe hierarchical_all_reduce_recipe = recipe_of<HierarchicalAllReduce>;

}  // namespace collsim::inline schedule
