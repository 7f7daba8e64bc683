#include "sim/study/descent.hpp"

#include <cmath>
#include <tuple>
#include <utility>

namespace collsim::inline study {
namespace {

using Kind = Knob::Kind;

/// Knobs that pay only together, or that can stand in for each other.
constexpr auto partners = std::to_array<std::pair<Kind, Kind>>({{Kind::channels, Kind::threads},
                                                                {Kind::threads, Kind::sockets},
                                                                {Kind::channels, Kind::sockets},
                                                                {Kind::channels, Kind::nvls_channels},
                                                                {Kind::channels, Kind::peer_channels},
                                                                {Kind::peer_channels, Kind::threads},
                                                                {Kind::channels, Kind::buffer},
                                                                {Kind::sockets, Kind::buffer},
                                                                {Kind::sockets, Kind::chunk},
                                                                {Kind::buffer, Kind::chunk}});

/// A smaller gain is not worth another round of moves.
constexpr double worth_a_move = 1.005;

class Descent {
 public:
  Descent(const SearchSpace& space, const Appraiser& appraise, const Approval& approves)
      : space_(space), knobs_(space.knobs()), appraise_(appraise), approves_(approves) {}

  Shortlist run(const std::vector<Position>& starts) {
    visit(starts);
    std::size_t leader = 0;
    do {
      settle([&] { return leader = faster_than(leader); }, leader);
      if (!appraisals_[leader].score) return {{appraisals_[leader]}};
      settle([&] { return cheapest(); }, cheapest());
    } while (faster_than(leader) != leader);
    const auto entry =
        std::ranges::find_if(appraisals_, [](const Appraisal& of) { return of.score.has_value(); });
    Position first = positions_[entry - appraisals_.begin()];
    return {finalists(leader), std::move(first)};
  }

 private:
  /// Moves single knobs until that no longer helps, then pairs, and so on until neither does.
  template <class Next>
  void settle(Next next, std::size_t at) {
    const auto moved = [&](const std::vector<Position>& positions) {
      visit(positions);
      const std::size_t to = next();
      return std::exchange(at, to) != to;
    };
    for (bool again = true; again;) {
      again = false;
      for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
        while (moved(single_moves(positions_[at], knob))) again = true;
      }
      again = again || moved(paired_moves(positions_[at]));
    }
  }

  void visit(const std::vector<Position>& positions) {
    std::vector<Environment> fresh;
    for (const Position& position : positions) {
      if (std::ranges::find(positions_, position) != positions_.end()) continue;
      positions_.push_back(position);
      fresh.push_back(space_.environment(position));
    }
    for (Appraisal& appraisal : appraise_(fresh)) appraisals_.push_back(std::move(appraisal));
  }

  /// Puts a setting that has a score out of the running, unless it is approved.
  bool passes(std::size_t index) {
    Appraisal& appraisal = appraisals_[index];
    if (!appraisal.score || approved_.contains(index)) return true;
    if (approves_(appraisal.environment)) return approved_.insert(index).second;
    appraisal.score.reset();
    appraisal.objection = "it slows other calls";
    return false;
  }

  /// The best so far if it is clearly better than the leader. Keeping to the limits comes before speed.
  std::size_t faster_than(std::size_t leader) {
    const auto rank = [](const Appraisal& appraisal, double handicap = 1) {
      return std::tuple(appraisal.objection.has_value(), appraisal.excess,
                        appraisal.score.value_or(HUGE_VAL) * handicap);
    };
    while (true) {
      const std::size_t best = std::ranges::min_element(appraisals_, {}, rank) - appraisals_.begin();
      if (rank(appraisals_[best], worth_a_move) >= rank(appraisals_[leader])) return leader;
      if (passes(best)) return best;
    }
  }

  std::size_t cheapest() {
    while (true) {
      const std::size_t pick = cheapest_of_the_best(appraisals_).value();
      if (passes(pick)) return pick;
    }
  }

  std::optional<Position> stepped(std::optional<Position> from, std::size_t knob, int steps) const {
    if (!from) return from;
    const std::ptrdiff_t option = static_cast<std::ptrdiff_t>((*from)[knob]) + steps;
    if (option < 0 || option >= std::ssize(knobs_[knob].options)) return std::nullopt;
    (*from)[knob] = option;
    return from;
  }

  /// An amount goes one or two steps, which crosses a flat stretch, or back to its default or to what the
  /// user wrote. A list goes anywhere.
  std::vector<Position> single_moves(const Position& from, std::size_t knob) const {
    std::vector<Position> moves;
    for (std::size_t option = 0; option < knobs_[knob].options.size(); ++option) {
      const bool near = option + 2 >= from[knob] && option <= from[knob] + 2;
      if (near || !knobs_[knob].in_force || option == knobs_[knob].start || option == knobs_[knob].written)
        moves.emplace_back(from)[knob] = option;
    }
    return moves;
  }

  std::vector<Position> paired_moves(const Position& from) const {
    std::vector<Position> moves;
    for (std::size_t a = 0; a < knobs_.size(); ++a) {
      for (std::size_t b = 0; b < knobs_.size(); ++b) {
        if (knobs_[a].kind == Kind::algorithm && knobs_[b].kind == Kind::protocol && b == a + 1) {
          for (const Position& halfway : single_moves(from, a))
            std::ranges::copy(single_moves(halfway, b), std::back_inserter(moves));
        }
        if (std::ranges::count(partners, std::pair(knobs_[a].kind, knobs_[b].kind)) == 0) continue;
        for (const auto& [step_a, step_b] : {std::pair(1, 1), {1, -1}, {-1, 1}, {-1, -1}, {2, -1}, {-2, 1}}) {
          if (const auto to = stepped(stepped(from, a, step_a), b, step_b)) moves.push_back(*to);
        }
      }
    }
    return moves;
  }

  /// A forced algorithm or protocol may lose at sizes between the samples, so its unforced twin comes too.
  std::vector<Appraisal> finalists(std::size_t leader) {
    std::vector<Position> chosen{space_.defaults(), positions_[cheapest()], positions_[leader],
                                 positions_.front()};
    Position& unforced = chosen.emplace_back(chosen[1]);
    for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
      if (!knobs_[knob].in_force) unforced[knob] = knobs_[knob].start;
    }
    visit(chosen);
    std::vector<Appraisal> list;
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      if (appraisals_[i].score && std::ranges::count(chosen, positions_[i]) > 0 && passes(i))
        list.push_back(appraisals_[i]);
    }
    return list;
  }

  const SearchSpace& space_;
  const std::vector<Knob>& knobs_;
  const Appraiser& appraise_;
  const Approval& approves_;
  std::set<std::size_t> approved_;
  std::vector<Position> positions_;
  std::vector<Appraisal> appraisals_;  // one for each position
};

}  // namespace

Shortlist descend(const SearchSpace& space, const Appraiser& appraise, const std::vector<Position>& starts,
                  const Approval& approves) {
  return Descent(space, appraise, approves).run(starts);
}

}  // namespace collsim::inline study
