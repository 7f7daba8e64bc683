#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// Each rank of the first half sends its buffer to its twin in the second, a share on each channel.
class OneWay final : public Schedule {
 public:
  OneWay(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection) {
    const int half = ranks() / 2;
    for (const int rank : selected_ranks()) {
      for (int channel = 0; channel < share_count(); ++channel) {
        Lane lane{rank, channel, Protocol::simple, static_cast<double>(choice.warps),
                  ceil_div(share(channel), choice.chunk)};
        if (channel == 0) count_message(rank);
        std::vector<int>& own_end = rank < half ? lane.outputs : lane.inputs;
        own_end.push_back(
            connect(channel, rank % half, rank % half + half, Protocol::simple, call.transfer.window));
        add(std::move(lane));
      }
    }
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    const Bytes start = block() * (lane.rank % (ranks() / 2));
    return passing_on(lane, piece(lane.channel, index, choice().chunk).shifted(start));
  }
};

}  // namespace

const Recipe transfer_recipe = recipe_of<OneWay>;

}  // namespace collsim::inline schedule
