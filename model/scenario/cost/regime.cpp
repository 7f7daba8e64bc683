#include "model/scenario/cost/regime.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/base/fields.hpp"

namespace collsim::inline scenario {

const KeyType& regime_keys() {
  static const KeyType keys = map_of({
      {"collective", any_text(), "The runs made this call."},
      {"algorithm", any_text(), "They used this algorithm."},
      {"protocol", any_text(), "They used this protocol."},
      {"bottleneck", any_text(), "This kind of part limited them."},
      {"nodes", whole_number(1), "They spanned so many nodes or NVLink domains."},
      {"ranks", whole_number(1), "They had so many ranks."},
      {"from", byte_size(), "This was the smallest size."},
      {"to", byte_size(), "This was the largest size."},
      {"within", real_number(1, 1000), "80% of the times lie within this factor of the prediction."},
      {"hardware", whole_number(0), "They ran on this item of `hardware`, counted from 0.", "0"},
      {"backs", list_of(any_text()), "They had these reasons for a wider range, which they remove."},
  });
  return keys;
}

std::string to_flow_yaml(const MeasuredRegime& measured) {
  const Regime& regime = measured.regime;
  return fmt::format(
      "{{collective: {}, algorithm: {}, protocol: {}, bottleneck: {}, nodes: {}, ranks: {}, from: {}B, "
      "to: {}B, within: {:.3f}{}{}}}",
      regime.collective, regime.algorithm, regime.protocol, regime.bottleneck, regime.nodes, regime.ranks,
      measured.from.count(), measured.to.count(), measured.within,
      measured.hardware > 0 ? fmt::format(", hardware: {}", measured.hardware) : "",
      measured.backs.empty() ? "" : fmt::format(", backs: [{}]", fmt::join(measured.backs, ", ")));
}

std::vector<MeasuredRegime> read_regimes(const Value& profile, const HardwareKind& here) {
  std::vector<MeasuredRegime> usable;
  const Value* list = profile.find("regimes");
  if (list == nullptr) return usable;
  const std::vector<HardwareKind> kinds = read_hardware(profile.at("hardware"));
  for (const Value& item : list->items()) {
    const Fields fields(item, regime_keys());
    const auto text = [&](std::string_view key) { return fields.get<std::string>(key); };
    MeasuredRegime measured{{text("collective"), text("algorithm"), text("protocol"), text("bottleneck"),
                             fields.get<int>("nodes"), fields.get<int>("ranks")},
                            fields.get<int>("hardware", static_cast<double>(kinds.size() - 1)),
                            fields.get<Bytes>("from"),
                            fields.get<Bytes>("to"),
                            fields.get<double>("within")};
    if (fields.has("backs")) {
      for (const Value& key : fields.at("backs").items()) measured.backs.push_back(key.as_text());
    }
    if (alike(kinds[measured.hardware], here)) usable.push_back(std::move(measured));
  }
  return usable;
}

}  // namespace collsim::inline scenario
