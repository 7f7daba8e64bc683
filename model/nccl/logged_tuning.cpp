#include "model/nccl/logged_tuning.hpp"

#include <cmath>
#include <set>
#include <tuple>

#include "model/hardware/import/debug_log_plan.hpp"

namespace collsim::inline nccl {
namespace {

/// NCCL prints a name or, before 2.24, the place in its list.
template <class Enum>
std::optional<Enum> parse_enum(std::string_view word, Names names) {
  const auto number = parse_count(word);
  const auto index = number ? std::optional<std::size_t>(*number) : find_name(word, names);
  return index && *index < names.size() ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
}

std::optional<Algorithm> parse_algorithm(std::string_view word) {
  return parse_enum<Algorithm>(word, Names(algorithm_names).first(static_cast<std::size_t>(Algorithm::p2p)));
}

std::optional<Collective> parse_collective(std::string_view word) {
  const auto index = find_name(word.substr(0, word.find(':')), collective_names);
  return index ? std::optional(static_cast<Collective>(*index)) : std::nullopt;
}

std::optional<LoggedChoice> parse_choice(WordSpan words, std::optional<Collective> last_call) {
  const auto rest = after(words, {"Bytes", "->", "Algo"});
  // A word after the protocol shows that its name is whole: LL128 cut short is LL.
  if (!rest || rest->size() < 4 || rest->size() + 3 == words.size()) return std::nullopt;
  const auto size = parse_figure(words[words.size() - rest->size() - 4], 1e15);
  const auto algorithm = parse_algorithm((*rest)[0]);
  const auto protocol = parse_enum<Protocol>((*rest)[2], protocol_names);
  if (!size || !algorithm || !protocol) return std::nullopt;
  const auto named = parse_collective(words.front());
  return LoggedChoice{named ? named : last_call, Bytes(std::llround(*size)), *algorithm, *protocol};
}

void read_estimates(WordSpan words, std::vector<std::optional<Algorithm>>& columns,
                    std::vector<LoggedEstimate>& estimates) {
  if (words.size() < 3 || words[1] != "|") return;
  const std::string text = join(words);
  const std::vector<std::string_view> cells = split(text, '|');
  if (cells.front() == "Algorithm") {
    columns.clear();
    for (std::size_t i = 1; i + 1 < cells.size(); ++i) columns.push_back(parse_algorithm(cells[i]));
  }
  const auto collective = parse_collective(cells.front());
  if (!collective || cells.size() != columns.size() * protocol_names.size() + 2) return;
  for (std::size_t i = 0; i + 2 < cells.size(); ++i) {
    const std::vector<std::string_view> figures = split(cells[i + 1], '/');
    const auto algorithm = columns[i / protocol_names.size()];
    const auto latency = parse_figure(figures.front());
    const auto bandwidth = parse_figure(figures.back());
    if (!algorithm || !latency || !bandwidth || *bandwidth == 0) continue;
    estimates.push_back(
        {*collective, *algorithm, static_cast<Protocol>(i % protocol_names.size()), Time::from_us(*latency)});
  }
}

/// Keeps the first item of each key.
template <class Item, class KeyOf>
void drop_repeats(std::vector<Item>& items, KeyOf key_of) {
  std::set<decltype(key_of(items.front()))> seen;
  std::erase_if(items, [&](const Item& item) { return !seen.insert(key_of(item)).second; });
}

}  // namespace

LoggedTuning read_logged_tuning(const LoggedPlan& plan) {
  LoggedTuning tuning;
  for (const std::vector<Words>& lines : plan.tuning) {
    std::optional<Collective> last_call;
    std::vector<std::optional<Algorithm>> columns;  // of the table of estimates
    for (const Words& words : lines) {
      if (after(words, {"opCount"})) last_call = parse_collective(words.front());
      if (const auto choice = parse_choice(words, last_call)) tuning.choices.push_back(*choice);
      read_estimates(words, columns, tuning.estimates);
    }
  }
  drop_repeats(tuning.choices, [](const LoggedChoice& choice) {
    return std::tuple(choice.collective, choice.size, choice.algorithm, choice.protocol);
  });
  drop_repeats(tuning.estimates, [](const LoggedEstimate& cell) {
    return std::tuple(cell.collective, cell.algorithm, cell.protocol);
  });
  return tuning;
}

}  // namespace collsim::inline nccl
