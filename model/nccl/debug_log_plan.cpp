#include "model/nccl/debug_log_plan.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "model/input/spelling.hpp"
#include "model/units/text.hpp"

namespace collsim {
namespace {

constexpr std::size_t most_devices = 10'000;

/// No rate, latency or size in a log is larger, so such a number is damage.
std::optional<double> parse_figure(std::string_view text, double most = 1e6) {
  if (text.ends_with(',')) text.remove_suffix(1);
  const auto number = parse_number(text);
  return number && *number >= 0 && *number <= most ? number : std::nullopt;
}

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

std::optional<int> count_before(WordSpan words, Phrase phrase) {
  const auto rest = after(words, phrase);
  const std::size_t before = rest ? words.size() - rest->size() - phrase.size() : 0;
  return before > 0 ? parse_count(words[before - 1]) : std::nullopt;
}

void read_channels(WordSpan words, LoggedPlan& plan) {
  if (const auto channels = count_before(words, {"coll", "channels,"})) {
    plan.channels = channels;
    plan.nvls_channels = count_before(words, {"nvls", "channels,"});
    plan.p2p_channels = count_before(words, {"p2p", "channels,"});
  }
}

std::optional<LoggedSearch> parse_search(WordSpan words) {
  const auto pattern = count_after(words, {"Pattern"});
  const auto channels = count_after(words, {"nChannels"});
  if (!pattern || channels.value_or(0) == 0 || !after(words, {"sameChannels"})) return std::nullopt;
  const std::string rates = word_after(words, {"bw"}) + word_after(words, {"speed"});  // renamed in 2.14
  const std::string types = word_after(words, {"type"});
  const std::vector<std::string_view> rate = split(rates, '/');
  const std::vector<std::string_view> type = split(split(types, ',').front(), '/');
  const auto intra = parse_figure(rate.front());
  const auto inter = parse_figure(rate.back());
  if (!intra || !inter) return std::nullopt;
  return LoggedSearch{*pattern,
                      *channels,
                      Rate::from_gigabytes(*intra),
                      Rate::from_gigabytes(*inter),
                      std::string(type.front()),
                      std::string(type.back())};
}

/// From "channel{Lo..Hi}={0..23}".
std::optional<int> parse_channel_range(std::string_view word) {
  constexpr std::string_view head = "channel{Lo..Hi}={";
  if (!word.starts_with(head) || !word.ends_with('}')) return std::nullopt;
  const std::vector<std::string_view> ends =
      split(word.substr(head.size(), word.size() - head.size() - 1), '.');
  const auto low = parse_count(ends.front());
  const auto high = parse_count(ends.back());
  return low && high && *low <= *high && *high < 1024 ? std::optional(*high - *low + 1) : std::nullopt;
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
  return LoggedChoice{named ? named : last_call, Bytes(std::llround(*size)), *algorithm, *protocol,
                      parse_channel_range((*rest)[3])};
}

std::optional<LoggedDevice> parse_device(const LogLine& line) {
  WordSpan words = line.nccl;
  LoggedDevice device{line.indent};
  if (words.size() >= 4 && words[0] == "+" && words[2] == "-" && words[1].ends_with(']')) {
    const auto parts = split(std::string_view(words[1]).substr(0, words[1].size() - 1), '[');
    const auto rate = parse_figure(parts.back());
    if (!rate || *rate < 0.1) return std::nullopt;  // NCCL prints one decimal
    device.link = parts.front();
    device.rate = Rate::from_gigabytes(*rate);
    words = words.subspan(3);
  } else if (!words[0].starts_with("CPU/")) {
    return std::nullopt;
  }
  const std::vector<std::string_view> name = split(words[0], '/');
  if (name.size() != 2 || words.size() > 2) return std::nullopt;
  device.kind = name[0];
  device.id = name[1];
  if (words.size() == 2) {
    if (!words[1].starts_with('(') || !words[1].ends_with(')')) return std::nullopt;
    device.detail = words[1].substr(1, words[1].size() - 2);
  }
  return device;
}

/// The rule under the tree or, where that is torn, the first of the paths that follow it.
bool ends_tree(WordSpan words) {
  return words.front().starts_with("=====") || (words.size() > 1 && words[1].starts_with(":GPU/"));
}

/// Adds the items whose key is new.
template <class Item, class Key, class KeyOf>
void add_new(std::vector<Item>& items, std::set<Key>& seen, const std::vector<Item>& more, KeyOf key_of) {
  for (const Item& item : more) {
    if (seen.insert(key_of(item)).second) items.push_back(item);
  }
}

}  // namespace

LoggedPlanReader::Part& LoggedPlanReader::part_of(const LogLine& line, std::optional<int> ranks) {
  const auto [current, is_new] = current_.try_emplace(line.host + ":" + line.thread, parts_.size());
  if (is_new || (ranks && parts_[current->second].ranks.value_or(*ranks) != *ranks)) {
    current->second = parts_.size();
    parts_.emplace_back();
  }
  Part& part = parts_[current->second];
  if (ranks) part.ranks = ranks;
  return part;
}

void LoggedPlanReader::read(const LogLine& line, std::optional<int> ranks) {
  const WordSpan words = line.nccl;
  Part& part = part_of(line, ranks);
  if (after(words, {"opCount"})) part.last_call = parse_collective(words.front());
  if (const auto search = parse_search(words)) part.plan.searches.push_back(*search);
  if (const auto choice = parse_choice(words, part.last_call)) part.plan.choices.push_back(*choice);
  read_channels(words, part.plan);
  read_table(words, part);
  read_tree(line, part);
}

void LoggedPlanReader::read_tree(const LogLine& line, Part& part) {
  if (part.tree == Part::Tree::whole) return;
  std::vector<LoggedDevice>& devices = part.plan.system;
  if (after(line.nccl, {"===", "System"})) {
    devices.clear();
    part.tree = Part::Tree::open;
  } else if (part.tree == Part::Tree::open && ends_tree(line.nccl)) {
    part.tree = Part::Tree::whole;
  } else if (part.tree == Part::Tree::open) {
    const auto device = parse_device(line);
    if (device && devices.size() < most_devices) {
      devices.push_back(*device);
    } else {
      part.tree = Part::Tree::unseen;
    }
  }
}

void LoggedPlanReader::read_table(WordSpan words, Part& part) {
  if (words.size() < 3 || words[1] != "|") return;
  const std::string text = join(words);
  const std::vector<std::string_view> cells = split(text, '|');
  if (cells.front() == "Algorithm") {
    part.columns.clear();
    for (std::size_t i = 1; i + 1 < cells.size(); ++i) part.columns.push_back(parse_algorithm(cells[i]));
  }
  const auto collective = parse_collective(cells.front());
  if (!collective || cells.size() != part.columns.size() * protocol_names.size() + 2) return;
  for (std::size_t i = 0; i + 2 < cells.size(); ++i) {
    const std::vector<std::string_view> figures = split(cells[i + 1], '/');
    const auto algorithm = part.columns[i / protocol_names.size()];
    const auto latency = parse_figure(figures.front());
    const auto bandwidth = parse_figure(figures.back());
    if (!algorithm || !latency || !bandwidth || *bandwidth == 0) continue;
    part.plan.estimates.push_back({*collective, *algorithm, static_cast<Protocol>(i % protocol_names.size()),
                                   Time::from_us(*latency), Rate::from_gigabytes(*bandwidth)});
  }
}

LoggedPlan LoggedPlanReader::plan_of(std::optional<int> ranks, bool only_size) const {
  LoggedPlan plan;
  std::set<int> patterns;
  std::set<std::tuple<std::optional<Collective>, Bytes, Algorithm, Protocol>> choices;
  std::set<std::tuple<Collective, Algorithm, Protocol>> cells;
  for (const Part& part : parts_) {
    if (!only_size && part.ranks != ranks) continue;
    if (!plan.channels) {
      plan.channels = part.plan.channels;
      plan.nvls_channels = part.plan.nvls_channels;
      plan.p2p_channels = part.plan.p2p_channels;
    }
    if (plan.system.empty() && part.tree == Part::Tree::whole) plan.system = part.plan.system;
    add_new(plan.searches, patterns, part.plan.searches,
            [](const LoggedSearch& search) { return search.pattern; });
    add_new(plan.choices, choices, part.plan.choices, [](const LoggedChoice& choice) {
      return std::tuple(choice.collective, choice.size, choice.algorithm, choice.protocol);
    });
    add_new(plan.estimates, cells, part.plan.estimates, [](const LoggedEstimate& cell) {
      return std::tuple(cell.collective, cell.algorithm, cell.protocol);
    });
  }
  return plan;
}

}  // namespace collsim
