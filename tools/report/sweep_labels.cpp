#include "tools/report/sweep_labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/scenario/keys.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

struct KeyWording {
  std::string_view key;
  std::string_view noun;
  std::string_view phrase;  // around the value; if empty, the noun and then the value
  std::string_view of_one;  // if that is not the phrase
};

constexpr auto key_wordings = std::to_array<KeyWording>({
    {"topology", "machine", "{}"},
    {"topology.preset", "machine", "{}"},
    {"topology.file", "machine", "{}"},
    {"topology.gpu", "GPU", "{} GPUs"},
    {"topology.nodes", "nodes", "{} nodes", "1 node"},
    {"topology.nodes_per_domain", "nodes an NVLink domain", "NVLink domains of {} nodes",
     "NVLink inside a node only"},
    {"topology.network.kind", "network", "{} network"},
    {"topology.network.nics_per_node", "NICs a node", "{} NICs a node", "1 NIC a node"},
    {"topology.network.speed", "NIC speed", "{} NICs"},
    {"topology.network.gdr", "GPUDirect RDMA"},
    {"topology.network.sharp", "SHARP"},
    {"topology.network.rtt", "round trip"},
    {"topology.fabric.oversubscription", "oversubscription", "{} oversubscription"},
    {"topology.fabric.nodes_per_leaf", "nodes a leaf", "{} nodes a leaf", "1 node a leaf"},
    {"topology.fabric.nodes_per_pod", "nodes a pod", "{} nodes a pod", "1 node a pod"},
    {"topology.fabric.ports", "ports a switch", "{}-port switches"},
    {"topology.fabric.planes", "planes", "{} planes", "1 plane"},
    {"topology.fabric.sites.count", "sites", "{} sites", "1 site"},
    {"topology.fabric.sites.distance", "distance between sites", "{} apart"},
    {"topology.fabric.sites.links", "links between sites", "{} links between sites", "1 link between sites"},
    {"topology.fabric.tiers", "tiers", "{} tiers"},
    {"topology.fabric.spines", "spines", "{} spines", "1 spine"},
    {"topology.fabric.wiring", "wiring", "{} wiring"},
    {"topology.fabric.routing", "routing", "{} routing"},
    {"topology.fabric.speed", "uplink speed", "{} uplinks"},
    {"job.nodes", "nodes in the job", "job on {} nodes", "job on 1 node"},
    {"job.gpus_per_node", "GPUs a node", "{} GPUs a node", "1 GPU a node"},
    {"job.placement", "placement", "{} placement"},
    {"job.graph", "CUDA graph"},
    {"job.buffers", "buffers", "{} buffers"},
    {"nccl.version", "NCCL release", "NCCL {}"},
    {"collective", "collective", "{}"},
    {"dtype", "data type"},
    {"prices.node", "price of a node", "{} a node"},
    {"prices.nic", "price of a NIC", "{} a NIC"},
    {"prices.switch", "price of a switch", "{} a switch"},
    {"prices.cable", "price of a cable", "{} a cable"},
});

const KeyWording* wording_of(std::string_view key) {
  const auto* found = std::ranges::find(key_wordings, key, &KeyWording::key);
  return found != key_wordings.end() ? found : nullptr;
}

/// "workload.operations.layer.compute" is the "layer compute".
std::string noun_of_key(std::string_view key) {
  if (const auto variable = variable_of(key)) return std::string(*variable);
  if (const KeyWording* wording = wording_of(key)) return std::string(wording->noun);
  std::vector<std::string_view> words = split(key, '.');
  constexpr std::array<std::string_view, 4> sections{"topology", "job", "workload", "operations"};
  if (words.size() > 1)
    std::erase_if(words, [&](std::string_view word) { return std::ranges::count(sections, word) > 0; });
  return replace_all(fmt::format("{}", fmt::join(words, " ")), '_', " ");
}

std::string value_in_words(const std::string& key, const Value& value) {
  if (value.is_null()) return "unset";
  if (value.is_map()) return to_flow_yaml(value);
  if (value.is_list()) {
    std::vector<std::string> items;
    for (const Value& item : value.items()) items.push_back(value_in_words(key, item));
    return items.empty() ? "none" : fmt::format("{}", fmt::join(items, " and "));
  }
  const std::string& text = value.as_text();
  if (text.empty()) return "unset";
  if (variable_of(key)) return text;
  const KeyType* type = find_dotted_key(scenario_keys(), key, value.where());
  if (type == nullptr) return text;
  const std::string word = lower_case(text);
  if (type->form == KeyType::Form::flag && (word == "true" || word == "false"))
    return word == "true" ? "on" : "off";
  if (key.ends_with("oversubscription") && parse_number(text)) return text + ":1";
  return key.ends_with("wiring") ? replace_all(text, '_', "-") : text;
}

void add_phrases(const std::string& key, const Value& value, std::vector<std::string>& phrases) {
  if (value.is_map() && !value.entries().empty()) {
    for (const Value& entry : value.entries()) add_phrases(key + "." + entry.key(), entry, phrases);
    return;
  }
  const std::string words = value_in_words(key, value);
  const KeyWording* wording = wording_of(key);
  if (wording == nullptr || wording->phrase.empty()) {
    phrases.push_back(noun_of_key(key) + (variable_of(key) && words != "unset" ? "=" : " ") + words);
  } else {
    phrases.push_back(words == "1" && !wording->of_one.empty()
                          ? std::string(wording->of_one)
                          : fmt::format(fmt::runtime(wording->phrase), words));
  }
}

std::string phrase_of(const Axis::Step& step, bool with_prices) {
  if (step.named || step.set.empty()) return step.label;
  std::vector<std::string> phrases;
  for (const Edit& edit : step.set) {
    if (with_prices || !sets_a_price(edit)) add_phrases(edit.key, edit.value, phrases);
  }
  return fmt::format("{}", fmt::join(phrases, ", "));
}

}  // namespace

PlainAxis in_plain_words(const Axis& axis) {
  PlainAxis plain;
  // A price mostly follows from the part that a step names, so it is shown only to tell steps apart.
  for (const bool with_prices : {false, true}) {
    plain.phrases.clear();
    for (const Axis::Step& step : axis.steps) plain.phrases.push_back(phrase_of(step, with_prices));
    const std::set distinct(plain.phrases.begin(), plain.phrases.end());
    if (distinct.size() == axis.steps.size() && !distinct.contains("")) break;
  }
  std::vector<std::string> nouns(axis.keys.size());
  std::ranges::transform(axis.keys, nouns.begin(), noun_of_key);
  plain.heading = nouns.empty() ? "point" : fmt::format("{}", fmt::join(nouns, " and "));
  plain.cells = plain.phrases;
  for (std::size_t i = 0; i < axis.steps.size() && !axis.keys.empty(); ++i) {
    const Edit& first = axis.steps[i].set.front();
    if (!first.value.is_map()) plain.cells[i] = value_in_words(first.key, first.value);
  }
  return plain;
}

std::vector<std::string> plain_labels(const Sweep& sweep) {
  std::vector<PlainAxis> axes(sweep.axes.size());
  std::ranges::transform(sweep.axes, axes.begin(), in_plain_words);
  std::vector<std::string> labels{"the baseline"};
  for (const SweepPoint& point : std::span(sweep.points).subspan(1)) {
    std::string& label = labels.emplace_back();
    for (std::size_t i = 0; i < axes.size(); ++i)
      label += (i > 0 ? ", " : "") + axes[i].phrases[point.steps[i]];
  }
  return labels;
}

std::vector<std::string_view> worded_keys() {
  std::vector<std::string_view> keys(key_wordings.size());
  std::ranges::transform(key_wordings, keys.begin(), &KeyWording::key);
  return keys;
}

}  // namespace collsim::report
