#include "sim/reduce/problem.hpp"

#include <numeric>

namespace collsim::inline reduce {
namespace {

/// The last round of a share of a ring all-reduce, if it is not a whole one.
struct ShortRound {
  Bytes chunk;
  std::int64_t filled = 0;  // chunks that hold data
};

ShortRound short_round(Bytes share, const Choice& choice, int ranks) {
  const Bytes rest = share % (choice.chunk * ranks);
  if (rest == Bytes()) return {};
  const Bytes chunk = short_ring_chunk(rest, ranks, choice);
  return {chunk, ceil_div(rest, chunk)};
}

/// A chunk ends its way two ranks before the one where it began, and that rank's own chunk leads the next
/// call. So this many chunks with data keep every call of the loop at their pace.
std::int64_t chunks_that_lead(int iterations) { return 2 * std::int64_t{iterations}; }

bool is_ring_all_reduce(const Problem& problem) {
  return problem.choice.algorithm == Algorithm::ring && problem.call.collective == Collective::all_reduce;
}

void size_from_shares(Problem& problem) {
  const Bytes block = std::accumulate(problem.choice.shares.begin(), problem.choice.shares.end(), Bytes());
  problem.call.size = has_blocks(problem.call.collective) ? block * problem.layout.ranks() : block;
}

}  // namespace

std::int64_t Problem::rounds() const {
  return choice.shares.empty() ? 0 : std::ranges::min(choice.shares) / outline().round;
}

Problem Problem::with_rounds(std::int64_t count) const {
  Problem shorter = *this;
  if (count == rounds()) return shorter;
  const Bytes left_out = outline().round * (rounds() - count);
  for (Bytes& share : shorter.choice.shares) share -= left_out;
  size_from_shares(shorter);
  return shorter;
}

std::vector<Problem> Problem::split_at_last_round() const {
  const Problem rest = with_rounds(0);
  if (outline().pipeline != Pipeline::ring || rounds() == 0 ||
      std::ranges::min(rest.choice.shares) == Bytes())
    return {*this};
  Problem whole_rounds = *this;
  std::ranges::fill(whole_rounds.choice.shares, outline().round * rounds());
  size_from_shares(whole_rounds);
  return {whole_rounds, rest};
}

Problem Problem::with_channels(int count) const {
  Problem fewer = *this;
  fewer.choice.shares.resize(count);
  size_from_shares(fewer);
  return fewer;
}

std::optional<int> Problem::machines_in_a_repeat() const {
  const int per_machine = layout.ranks_per_machine();
  if (choice.algorithm != Algorithm::p2p || !has_blocks(call.collective) || call.traffic) return std::nullopt;
  // Enough peers to give every channel one more batch, or with few channels several.
  const int peers = std::max(layout.p2p_channels, 16) * p2p_rounds_per_batch;
  return static_cast<int>(ceil_div(peers, per_machine));
}

Problem Problem::with_machines(int count, int iterations) const {
  if (count == layout.machines) return *this;
  Layout fewer = layout;
  fewer.machines = count;
  Problem smaller = on_part(std::move(fewer), iterations);
  smaller.call.root %= layout.ranks_per_machine();
  return smaller;
}

Problem Problem::on_part(Layout fewer, int iterations) const {
  Problem smaller{std::move(fewer), call, choice, folding};
  if (is_ring_all_reduce(*this)) {
    const int ranks = smaller.layout.ranks();
    for (Bytes& share : smaller.choice.shares) {
      const ShortRound last = short_round(share, choice, layout.ranks());
      const std::int64_t filled = std::max(std::min(last.filled, chunks_that_lead(iterations)),
                                           ceil_div(last.filled * ranks, layout.ranks()));
      share = choice.chunk * ranks * (share / (choice.chunk * layout.ranks())) +
              last.chunk * (chunks_are_alike(iterations) ? ranks : std::min<std::int64_t>(filled, ranks));
    }
  }
  size_from_shares(smaller);
  return smaller;
}

bool Problem::chunks_are_alike(int iterations) const {
  if (!is_ring_all_reduce(*this) || choice.shares.empty()) return true;
  const std::int64_t filled = short_round(std::ranges::max(choice.shares), choice, layout.ranks()).filled;
  // In the last call the ranks past the filled chunks end early, which only many calls make up for.
  return filled == 0 || filled * 10 >= std::int64_t{layout.ranks()} * 9 ||
         (iterations >= 16 && filled >= chunks_that_lead(iterations));
}

}  // namespace collsim::inline reduce
