#include "model/schedule/pat.hpp"

#include <bit>
#include <cmath>

#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

int count_levels(int ranks) { return static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1))); }

/// Parallel aggregated trees: each rank's block spreads along a binomial tree, and the blocks that go the
/// same distance share messages. All-gather goes from the farthest distance to the nearest, sending to lower
/// ranks; reduce-scatter is its mirror image, and keeps partial sums in scratch. Port j is the peer at
/// distance 2^j.
class Pat final : public Schedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    Outline outline = Schedule::outline(layout, call, choice);
    outline.symmetry = Symmetry::shift;
    outline.rounds_to_fill = 1;
    const double filled =
        choice.shares.empty() ? 0 : std::min(1.0, ratio(choice.shares.front(), choice.chunk));
    outline.steps_a_round = 2 * (std::log2(layout.ranks()) + layout.ranks() * filled);
    return outline;
  }

  Pat(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection),
        gathers_(call.collective == Collective::all_gather) {
    for (int channel = 0; channel < share_count(); ++channel) {
      const Round& round = rounds_.emplace_back(plan_pat_round(call, choice, ranks(), share(channel)));
      const std::int64_t steps = ceil_div(share(channel), choice.chunk) * round.steps;
      for (const int rank : selected_ranks()) add_lane(channel, rank, steps);
    }
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    const Round& round = rounds_[lane.channel];
    const Span chunk = piece(lane.channel, index / round.steps, choice().chunk);
    int rest = static_cast<int>(index % round.steps);
    // The rank's own block: all-gather starts by storing it, reduce-scatter ends with it.
    if (rest == (gathers_ ? 0 : round.steps - 1)) {
      return {chunk.shifted(block() * lane.rank), {}, gathers_ ? input : input | scratch, output};
    }
    if (gathers_) --rest;
    const Phase* phase = round.phases.data();
    for (; rest >= 2 * phase->messages; ++phase) rest -= 2 * phase->messages;
    return exchange(lane, chunk, *phase, round.blocks_per_message, rest);
  }

 private:
  using Round = PatRound;
  using Phase = PatRound::Phase;

  void add_lane(int channel, int rank, std::int64_t steps) {
    Lane lane{rank, channel, Protocol::simple, static_cast<double>(choice().warps), steps};
    for (int level = 0; level < count_levels(ranks()); ++level) {
      const int above = (rank + (1 << level)) % ranks();
      const int below = (rank + ranks() - (1 << level)) % ranks();
      lane.inputs.push_back(connect(channel, gathers_ ? above : below, rank, Protocol::simple));
      lane.outputs.push_back(connect(channel, rank, gathers_ ? below : above, Protocol::simple));
    }
    add(std::move(lane));
  }

  /// A phase sends a window's worth of messages, then alternates receiving and sending, then receives the
  /// rest.
  Step exchange(const Lane& lane, const Span& chunk, const Phase& phase, int per_message, int index) const {
    const int lead = std::min(phase.messages, buffer_slots);
    const int tail = 2 * phase.messages - lead;
    const bool sending = index < lead || (index < tail && (index - lead) % 2 == 1);
    const int message = index < lead    ? index
                        : index >= tail ? index - phase.messages
                                        : (index - lead) / 2 + (sending ? lead : 0);
    const int distance = 1 << phase.level;
    const int first = message * per_message;
    const int owner = lane.rank + 2 * distance * first + (sending == gathers_ ? 0 : distance);
    const Span data =
        chunk.shifted(block() * (owner % ranks()))
            .repeated(std::min(per_message, phase.blocks - first), block() * (2 * std::int64_t{distance}));
    const PortRange peer{phase.level, 1};
    if (sending) return {data, {}, gathers_ ? output : input | scratch, no_buffer, peer};
    return {data, peer, gathers_ ? no_buffer : scratch, gathers_ ? output : scratch};
  }

  bool gathers_;
  std::vector<Round> rounds_;  // by channel
};

}  // namespace

PatRound plan_pat_round(const Call& call, const Choice& choice, int ranks, Bytes share) {
  PatRound round{static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(choice.chunk / std::min(share, choice.chunk))))};
  const int levels = count_levels(ranks);
  for (int i = 0; i < levels; ++i) {
    const int level = call.collective == Collective::all_gather ? levels - 1 - i : i;
    const auto blocks = static_cast<int>(ceil_div(ranks - (1 << level), 2 << level));
    const auto messages = static_cast<int>(ceil_div(blocks, round.blocks_per_message));
    round.phases.push_back({level, blocks, messages});
    round.steps += 2 * messages;
  }
  return round;
}

const Recipe pat_recipe = recipe_of<Pat>;

}  // namespace collsim::inline schedule
