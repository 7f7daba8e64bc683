#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// All-reduce: one lane of each rank adds chunks on their way to the root while another passes results down.
class Tree final : public Schedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    Outline outline = Schedule::outline(layout, call, choice);
    outline.pipeline = Pipeline::trees;
    outline.distinct_channels = 2 * static_cast<int>(layout.shape_of(0).chains.size());
    outline.lanes_a_rank = 2 * std::ssize(choice.shares);
    outline.rounds_to_fill += 2 * std::int64_t{layout.ranks() / layout.nodes()};
    outline.steps_a_round = 2;
    return outline;
  }

  Tree(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection) {
    for (int channel = 0; channel < share_count(); ++channel) {
      for (const int rank : selected_ranks()) add_rank(layout, channel, rank);
    }
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    return on_all_ports(lane, piece(lane.channel, index, choice().chunk),
                        lane.role == down ? no_buffer : input, lane.role == up ? no_buffer : output);
  }

 private:
  enum Role { up, down, turn };

  void add_rank(const Layout& layout, int channel, int rank) {
    const TreeLinks links = layout.tree(channel, rank);
    const Protocol protocol = choice().protocol;
    std::vector<int> from_children;
    std::vector<int> to_children;
    for (const int child : links.children) {
      const Edge edge = connect_to_parent(channel, child, rank);
      from_children.push_back(edge.up);
      to_children.push_back(edge.down);
    }
    const auto add_lane = [&](Role role, double share_of_warps, std::vector<int> inputs,
                              std::vector<int> outputs) {
      Lane lane{rank,
                channel,
                protocol,
                choice().warps * share_of_warps,
                ceil_div(share(channel), choice().chunk),
                std::move(inputs),
                std::move(outputs),
                0,
                role};
      lane.receives_in_place =
          role == down && choice().registered && layout.node_of(links.parent.value()) == layout.node_of(rank);
      add(std::move(lane));
    };
    if (!links.parent) {
      add_lane(turn, 1, from_children, to_children);
      return;
    }
    // NCCL gives the way up 384 of 640 threads in Simple, and 448 in LL and LL128.
    const double upward = protocol == Protocol::simple ? 0.6 : 0.7;
    const Edge edge = connect_to_parent(channel, rank, *links.parent);
    add_lane(up, upward, from_children, {edge.up});
    add_lane(down, 1 - upward, {edge.down}, to_children);
  }
};

}  // namespace

const Recipe tree_recipe = recipe_of<Tree>;

}  // namespace collsim::inline schedule
