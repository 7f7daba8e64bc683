#include "model/hardware/import/debug_log_plan.hpp"

#include <set>

#include "model/base/spelling.hpp"
#include "model/base/unit_text.hpp"

namespace collsim::inline hardware {
namespace {

constexpr std::size_t most_devices = 10'000;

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

bool speaks_of_tuning(WordSpan words) {
  return after(words, {"opCount"}) || after(words, {"Bytes", "->", "Algo"}) ||
         (words.size() >= 3 && words[1] == "|");
}

}  // namespace

std::optional<double> parse_figure(std::string_view text, double most) {
  if (text.ends_with(',')) text.remove_suffix(1);
  const auto number = parse_number(text);
  return number && *number >= 0 && *number <= most ? number : std::nullopt;
}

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
  if (const auto search = parse_search(words)) part.plan.searches.push_back(*search);
  if (speaks_of_tuning(words)) part.tuning.push_back(line.nccl);
  read_channels(words, part.plan);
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

LoggedPlan LoggedPlanReader::plan_of(std::optional<int> ranks, bool only_size) const {
  LoggedPlan plan;
  std::set<int> patterns;
  for (const Part& part : parts_) {
    if (!only_size && part.ranks != ranks) continue;
    if (!plan.channels) {
      plan.channels = part.plan.channels;
      plan.nvls_channels = part.plan.nvls_channels;
      plan.p2p_channels = part.plan.p2p_channels;
    }
    if (plan.system.empty() && part.tree == Part::Tree::whole) plan.system = part.plan.system;
    for (const LoggedSearch& search : part.plan.searches) {
      if (patterns.insert(search.pattern).second) plan.searches.push_back(search);
    }
    plan.tuning.push_back(part.tuning);
  }
  return plan;
}

}  // namespace collsim::inline hardware
