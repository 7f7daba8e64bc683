#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

Bytes chunk_of_head(Bytes round, std::int64_t heads, const Choice& choice) {
  const Bytes grain = choice.algorithm == Algorithm::nvls_tree ? 16_B : 16_KiB;
  return std::min(choice.chunk, round_up(ceil_div(round, heads), grain));
}

/// Every rank stages its data for the NVSwitch; each head has the switch add up one chunk and multicasts the
/// sum; every rank copies the results out. Across nodes, the heads pass their chunks through a tree in
/// between. All-gather is the second half alone and reduce-scatter the first, with every rank a head.
/// Registered buffers need no staging, which leaves nearly all warps to the heads.
class Nvls final : public Schedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    Outline outline = Schedule::outline(layout, call, choice);
    if (choice.algorithm == Algorithm::nvls_tree) {
      outline.pipeline = Pipeline::trees;
      outline.distinct_channels = 2;
      outline.steps_a_round = 6;
    } else {
      outline.symmetry = Symmetry::shift;
    }
    if (call.collective != Collective::all_reduce) return outline;
    const std::int64_t heads = std::ssize(layout.shape_of(0).heads);
    outline.round = choice.chunk * heads;
    if (choice.shares.empty()) return outline;
    const Bytes share = choice.shares.front();
    const Bytes rest = share % outline.round;
    outline.heads_at_work = ratio(
        share, choice.chunk * (share / outline.round) + std::min(rest, chunk_of_head(rest, heads, choice)));
    return outline;
  }

  Nvls(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection),
        heads_(static_cast<int>(layout.heads(0).size())),
        round_size_(outline(layout, call, choice).round) {
    for (int channel = 0; channel < share_count(); ++channel) {
      for (int node = 0; node < layout.nodes(); ++node) {
        if (is_selected(layout.machine_start(node) + layout.shape_of(node).heads.front()))
          add_node(layout, channel, node);
      }
    }
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    Span data = piece(lane.channel, index, round_size_);
    if (call().collective != Collective::all_reduce) {
      data = lane.role == head ? data.shifted(block() * lane.rank) : data.repeated(ranks(), block());
    } else if (lane.role == head) {
      const Bytes chunk = chunk_of_head(data.size, heads_, choice());
      data = data.part(chunk * lane.place, chunk);
    }
    return passing_on(lane, data);
  }

 private:
  enum Role { staging, head };

  /// How NCCL deals out a block's 20 warps.
  struct Warps {
    double stage_in, head, stage_out;
    double head_down = 0;  // below the root of a tree
  };

  Warps warps(bool below_root) const {
    if (choice().registered) {
      if (below_root) return {1, 10, 1, 8};
      return {call().collective == Collective::all_gather ? 0.0 : 1.0, 18,
              call().collective == Collective::reduce_scatter ? 0.0 : 1.0};
    }
    if (call().collective == Collective::all_gather) return {0, 4, 16};
    if (call().collective == Collective::reduce_scatter) return {17, 3, 0};
    if (below_root) return {6, 5, 5, 4};
    return ranks() <= 6 ? Warps{7, 7, 6} : Warps{8, 5, 7};
  }

  void add_node(const Layout& layout, int channel, int node) {
    const std::vector<int> members = layout.ranks_of(node);
    const std::vector<int> heads = call().collective == Collective::all_reduce ? layout.heads(node) : members;
    const auto through_switch = [&](Connection::Kind kind, bool needed) {
      if (!needed) return std::vector<int>{};
      return std::vector{
          add(Connection{kind, Protocol::simple, channel, members[0], members[0], buffer_slots})};
    };
    const Warps split = warps(layout.tree_place(layout.head_tree_of(channel), node).parent.has_value());
    const std::vector<int> reduction = through_switch(Connection::Kind::reduction, split.stage_in > 0);
    const std::vector<int> multicast = through_switch(Connection::Kind::multicast, split.stage_out > 0);
    const std::int64_t steps = ceil_div(share(channel), round_size_);

    const auto add_staging = [&](Lane lane) {
      lane.duty = choice().registered ? Duty::signal : Duty::copy;
      add(std::move(lane));
    };

    for (const int rank : members) {
      if (!is_selected(rank)) continue;
      if (!reduction.empty())
        add_staging(Lane{rank, channel, Protocol::simple, split.stage_in, steps, {}, reduction});
      if (!multicast.empty())
        add_staging(Lane{rank, channel, Protocol::simple, split.stage_out, steps, multicast, {}});
      const auto place = static_cast<int>(std::ranges::find(heads, rank) - heads.begin());
      if (place == std::ssize(heads)) continue;
      add_head(layout,
               Lane{rank, channel, Protocol::simple, split.head, steps, reduction, multicast, 0, head, place},
               split.head_down);
    }
  }

  /// `lane` leads from the switch back to the switch. Below the root of a tree it is cut in two.
  void add_head(const Layout& layout, Lane lane, double warps_down) {
    const TreeLinks links = layout.nodes() > 1
                                ? layout.head_tree(lane.channel, layout.node_of(lane.rank), lane.place)
                                : TreeLinks{};
    for (const int child : links.children) {
      const Edge edge = connect_to_parent(lane.channel, child, lane.rank);
      lane.inputs.push_back(edge.up);
      lane.outputs.push_back(edge.down);
    }
    if (links.parent) {
      const Edge edge = connect_to_parent(lane.channel, lane.rank, *links.parent);
      Lane down = lane;
      down.inputs = {edge.down};
      down.warps = warps_down;
      add(std::move(down));
      lane.outputs = {edge.up};
    }
    add(std::move(lane));
  }

  int heads_;
  Bytes round_size_;
};

}  // namespace

const Recipe nvls_recipe = recipe_of<Nvls>;

}  // namespace collsim::inline schedule
