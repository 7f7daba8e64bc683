// What the explanations of a call and of a step have in common.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sim/experiment/range/unbacked.hpp"
#include "tools/report/explain_report.hpp"
#include "tools/report/json.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

std::string flags_of(const Remedy& change) {
  std::string flags;
  for (const Edit& edit : change.set)
    flags += (flags.empty() ? "--set " : " --set ") + shell_word(set_argument(edit));
  return flags;
}

std::string exports_of(const Remedy& change) {
  std::string exported;
  std::string unset;
  for (const Edit& edit : change.set) {
    const std::string& key = edit.key;
    const std::string value = set_argument(edit).substr(key.size() + 1);
    if (key == "job.gpus")  // a list in brackets, of nvidia-smi's numbers
      exported += " CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=" + value.substr(1, value.size() - 2);
    const std::optional<std::string_view> variable = variable_of(key);
    if (!variable) continue;
    if (value.empty()) {
      unset += fmt::format(" {}", *variable);
    } else {
      exported += fmt::format(" {}={}", *variable, shell_word(value));
    }
  }
  return (unset.empty() ? "" : "unset" + unset + (exported.empty() ? "" : "; ")) +
         (exported.empty() ? "" : "export" + exported);
}

std::string describe_likely_gain(const Remedy& change, const ChangeWording& wording) {
  const GainRange range = wording.range(change);
  std::string text = fmt::format("80% range: {} to {}{}", factor(range.low), factor(range.high),
                                 range.within_noise() ? ", so it is within the noise" : "");
  for (const std::string& key : change.result.range.value().widened_by) {
    if (std::ranges::count(wording.before.widened_by, key) == 0) text += "; " + unbacked(key).reason;
  }
  return text;
}

}  // namespace

std::string paragraph(const std::string& text, std::size_t indent) {
  const std::string margin(indent, ' ');
  return wrap(text, margin, margin);
}

std::string bar(double share) {
  return std::string(20, '#').substr(0, std::lround(20 * std::clamp(share, 0.0, 1.0)));
}

Json change_to_json(const Remedy& change, const GainRange& range) {
  Json json{{"name", change.description}, {"kind", Remedy::kind_names[static_cast<std::size_t>(change.kind)]},
            {"gain", change.gain},        {"set", list_of(change.set, set_argument)},
            {"flags", flags_of(change)},  {"shell", exports_of(change)},
            {"caveats", change.caveats}};
  json.update(gain_range_to_json("gain", range));
  if (!change.harm.empty()) json["harm"] = change.harm;
  return json;
}

std::string describe_changes(const std::vector<Remedy>& changes, const std::vector<std::string>& not_tried,
                             const ChangeWording& wording) {
  if (changes.empty() && !wording.some_are_held_back) return "";
  std::string text = "\nWhat would make it faster (each change was simulated by itself)\n";
  std::vector<std::string> idle;
  for (const Remedy& change : changes) {
    if (change.gain < least_gain) {
      idle.push_back(change.topic);
      continue;
    }
    constexpr std::size_t indent = 10;
    text += fmt::format("  {:>5.2f}x  {}: {} us{}\n", change.gain, printable(change.description),
                        fixed(change.result.time().us()), wording.outcome(change));
    text += std::string(indent, ' ') +
            printable(change.kind == Remedy::Kind::setting ? exports_of(change) : flags_of(change)) + '\n';
    text += paragraph(describe_likely_gain(change, wording), indent);
    for (const std::string& caveat : change.caveats) text += paragraph("Note: " + caveat, indent);
  }
  if (idle.size() == changes.size())
    text += wording.some_are_held_back ? "  No safe change helps.\n" : "  No change that was tried helps.\n";
  if (!idle.empty())
    text += paragraph(fmt::format("These were tried, and gain less than 2%: {}.", fmt::join(idle, ", ")));
  if (!not_tried.empty()) {
    text +=
        paragraph(fmt::format("These were not tried, because --set cannot change them in this topology: {}.",
                              fmt::join(not_tried, ", ")));
  }
  return text;
}

Json sections_to_records(const Json& document, std::initializer_list<const char*> sections) {
  Json records = Json::array();
  for (const char* section : sections) {
    const Json& part = document[section];
    if (part.is_null()) continue;
    for (const Json& row : part.is_array() ? part : Json::array({part})) {
      records.push_back({{"section", section}});
      records.back().update(row);
    }
  }
  return records;
}

}  // namespace collsim::report
