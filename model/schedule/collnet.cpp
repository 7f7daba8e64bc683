// The algorithms in which the network's switches reduce and multicast (SHARP).

#include <algorithm>
#include <iterator>
#include <map>

#include "model/nccl/rails.hpp"
#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

Connection to_the_switches(int channel, int rank, int rail) {
  return {Connection::Kind::sharp, Protocol::simple, channel, rank, rank, buffer_slots, rail};
}

/// All-reduce: chunks are added along a node's chain to its first rank, pass through the network, and come
/// back down the chain.
class CollNetChain final : public Schedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    Outline outline = Schedule::outline(layout, call, choice);
    outline.symmetry = Symmetry::shift;
    outline.round = sharp_round(layout, call, choice);
    outline.rounds_to_fill = buffer_slots + 2 * (layout.ranks() / layout.nodes());
    return outline;
  }

  CollNetChain(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection) {
    for (int node = 0; node < layout.nodes(); ++node) {
      if (!is_selected(layout.machine_start(node))) continue;
      const std::vector<std::vector<int>>& chains = layout.shape_of(node).collnet_chains;
      for (int channel = 0; channel < share_count(); ++channel)
        add_chain(channel, chains[channel % std::ssize(chains)], layout.machine_start(node));
    }
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    return on_all_ports(lane, piece(lane.channel, index, choice().chunk), lane.role == up ? input : no_buffer,
                        lane.role == up ? no_buffer : output);
  }

 private:
  enum Role { up, down };

  void add_chain(int channel, const std::vector<int>& chain, int first_rank) {
    const std::int64_t steps = ceil_div(share(channel), choice().chunk);
    int upward = add(to_the_switches(channel, first_rank + chain[0], 0));
    int downward = upward;
    for (std::size_t place = 0; place < chain.size(); ++place) {
      const int rank = first_rank + chain[place];
      // The way up has 384 of the 640 threads, as in a tree.
      Lane adding{rank, channel, Protocol::simple, 12, steps, {}, {upward}, 0, up};
      Lane passing{rank, channel, Protocol::simple, 8, steps, {downward}, {}, 0, down};
      if (place + 1 < chain.size()) {
        const int next = first_rank + chain[place + 1];
        adding.inputs = {upward = connect(channel, next, rank, Protocol::simple)};
        passing.outputs = {downward = connect(channel, rank, next, Protocol::simple)};
      }
      add(std::move(adding));
      add(std::move(passing));
    }
  }
};

/// CollNetDirect, and NVLS between nodes. Every rank hands each head its chunk; the head adds them up and
/// sends the sum to the network; it takes the rail's sum back and hands it to every rank. Reduce-scatter
/// leaves out the last of these stages and all-gather the first. NVLS hands over through the NVSwitch. A
/// lane's `place` is its rail.
class Rails final : public Schedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    Outline outline = Schedule::outline(layout, call, choice);
    outline.symmetry = Symmetry::shift;
    outline.round = sharp_round(layout, call, choice);
    if (choice.algorithm == Algorithm::collnet_direct)
      outline.lanes_a_rank = std::ssize(choice.shares) * 2 * (count_rails(layout, choice.algorithm) + 1);
    return outline;
  }

  Rails(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection),
        layout_(layout),
        nodes_(layout.nodes()),
        rails_(count_rails(layout, choice.algorithm)),
        round_size_(sharp_round(layout, call, choice)) {
    for (int node = 0; node < nodes_; ++node) {
      if (!is_selected(layout.machine_start(node))) continue;
      for (int channel = 0; channel < share_count(); ++channel) add_node(channel, node);
    }
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    Span data = piece(lane.channel, index, round_size_);
    if (is_own_block(lane)) {
      data = data.shifted(block() * lane.rank);
    } else if (has_blocks(call().collective)) {
      data = {{}, data.size * (lane.place == every_rail ? ranks() : nodes_)};
    } else if (lane.place != every_rail) {
      data = data.part(choice().chunk * lane.place, choice().chunk);
    }
    // Through the NVSwitch, a head's own data takes the same way as everyone's.
    const bool uses_buffer = !through_nvswitch() || lane.inputs.empty() || lane.outputs.empty();
    return on_all_ports(lane, data, uses_buffer && lane.role == up ? input : no_buffer,
                        uses_buffer && lane.role == down ? output : no_buffer);
  }

  std::vector<Parcel> parcels(const Lane& lane, std::int64_t index) const override {
    if (!has_blocks(call().collective) || is_own_block(lane)) return Schedule::parcels(lane, index);
    const Step whole = step(lane, index);
    const Span part = piece(lane.channel, index, round_size_);
    if (lane.place == every_rail) return {{part.repeated(ranks(), block()), whole.reads, whole.writes}};
    std::vector<Parcel> parcels;
    parcels.reserve(nodes_);
    for (int node = 0; node < nodes_; ++node)
      parcels.push_back({part.shifted(block() * heads_of(node)[lane.place]), whole.reads, whole.writes});
    return parcels;
  }

 private:
  enum Role { up, down };
  static constexpr int every_rail = -1;

  /// Of the four stages.
  struct Warps {
    double hand_in, reduce, broadcast, collect;
  };
  /// A head's connections from and to the ranks of its node.
  struct Spokes {
    std::vector<int> inward, outward;
  };

  bool through_nvswitch() const { return choice().algorithm == Algorithm::nvls; }
  bool has_stages(Role role) const {
    return call().collective != (role == up ? Collective::all_gather : Collective::reduce_scatter);
  }
  /// An all-gather's head sends only its own block, and a reduce-scatter's receives only that.
  bool is_own_block(const Lane& lane) const { return !has_stages(static_cast<Role>(lane.role)); }

  std::vector<int> heads_of(int node) const {
    std::vector<int> heads = rail_heads(layout_.shape_of(node), choice().algorithm);
    for (int& head : heads) head += layout_.machine_start(node);
    return heads;
  }

  /// How a block's 20 warps are dealt out. CollNetDirect sets one aside for the memory barrier in each
  /// sending stage. For all-gather and reduce-scatter these are estimates, in proportion to the stages' work.
  Warps warps(bool is_head) const {
    if (!has_stages(up)) return through_nvswitch() ? Warps{0, 1, 4, 15} : Warps{0, 4, 8, 8};
    if (!has_stages(down)) return through_nvswitch() ? Warps{15, 4, 1, 0} : Warps{8, 8, 4, 0};
    if (through_nvswitch()) return {8, 3, 2, 7};
    if (!is_head) return {9, 0, 0, 6};
    return rails_ == 1 ? Warps{0, 12, 6, 0} : Warps{3, 9, 3, 3};
  }

  /// Not by `connect`, as two heads have two connections each way.
  Spokes add_spokes(Connection::Kind inward, Connection::Kind outward, int channel, int rank, int head) {
    Spokes spokes;
    if (has_stages(up))
      spokes.inward = {add(Connection{inward, Protocol::simple, channel, rank, head, buffer_slots})};
    if (has_stages(down))
      spokes.outward = {add(Connection{outward, Protocol::simple, channel, head, rank, buffer_slots})};
    return spokes;
  }

  void add_node(int channel, int node) {
    using enum Connection::Kind;
    const std::vector<int> members = layout_.ranks_of(node);
    const std::vector<int> heads = heads_of(node);
    std::vector<Spokes> of_rail(
        rails_,
        through_nvswitch() ? add_spokes(reduction, multicast, channel, members[0], members[0]) : Spokes());
    std::vector<std::map<int, Spokes>> of_member(members.size());  // by rail
    for (std::size_t member = 0; member < members.size(); ++member) {
      if (through_nvswitch()) of_member[member][every_rail] = of_rail[0];
      for (int rail = 0; rail < rails_ && !through_nvswitch(); ++rail) {
        if (heads[rail] == members[member]) continue;
        const Spokes& own = of_member[member][rail] =
            add_spokes(direct, direct, channel, members[member], heads[rail]);
        std::ranges::copy(own.inward, std::back_inserter(of_rail[rail].inward));
        std::ranges::copy(own.outward, std::back_inserter(of_rail[rail].outward));
      }
    }
    for (std::size_t member = 0; member < members.size(); ++member) {
      const int rank = members[member];
      const auto rail = static_cast<int>(std::ranges::find(heads, rank) - heads.begin());
      const Warps split = warps(rail < rails_);
      add_lanes_to_heads(channel, rank, of_member[member], split);
      if (rail == rails_) continue;
      const int network = add(to_the_switches(channel, rank, rail));
      add_lane(channel, rank, up, rail, split.reduce, of_rail[rail].inward, {network});
      add_lane(channel, rank, down, rail, split.broadcast, {network}, of_rail[rail].outward);
    }
  }

  /// CollNetDirect serves all the heads in one pass. That is timed as a lane for each, with the warps divided
  /// among those that get data.
  void add_lanes_to_heads(int channel, int rank, const std::map<int, Spokes>& by_rail, const Warps& split) {
    const std::int64_t with_data =
        has_blocks(call().collective) ? rails_ : ceil_div(share(channel), choice().chunk);
    const auto busy =
        std::ranges::count_if(by_rail, [&](const auto& entry) { return entry.first < with_data; });
    const double part = 1 / std::max(1.0, static_cast<double>(busy));
    for (const auto& [rail, spokes] : by_rail) {
      if (has_stages(up)) add_lane(channel, rank, up, rail, split.hand_in * part, {}, spokes.inward);
      if (has_stages(down)) add_lane(channel, rank, down, rail, split.collect * part, spokes.outward, {});
    }
  }

  void add_lane(int channel, int rank, Role role, int rail, double lane_warps, std::vector<int> inputs,
                std::vector<int> outputs) {
    add(Lane{rank, channel, Protocol::simple, lane_warps, ceil_div(share(channel), round_size_),
             std::move(inputs), std::move(outputs), 0, role, rail});
  }

  Layout layout_;
  int nodes_;
  int rails_;
  Bytes round_size_;
};

}  // namespace

const Recipe collnet_chain_recipe = recipe_of<CollNetChain>;
const Recipe sharp_rails_recipe = recipe_of<Rails>;

}  // namespace collsim::inline schedule
