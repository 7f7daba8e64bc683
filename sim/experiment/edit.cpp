#include "sim/experiment/edit.hpp"

#include <fmt/format.h>

#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/scenario/scenario.hpp"

namespace collsim::inline experiment {
namespace {

constexpr std::string_view variable_prefix = "nccl.env.";

}  // namespace

Literal::Literal(double number) : Literal(fmt::to_string(number)) {}
Literal::Literal(Bytes size) : Literal(to_string(size)) {}
Literal::Literal(Rate rate) : Literal(to_string(rate)) {}
Literal Literal::in_bits(Rate rate) { return to_bit_string(rate); }

Edit::Edit(std::string dotted_key, const Literal& literal) : key(std::move(dotted_key)), value(literal) {
  if (value.is_scalar() && value.where().file.empty() && value.where().key.empty())
    value = Value(Value::Kind::scalar, {.key = key, .files = literal.where().files}, literal.as_text());
}

Edit set_variable(std::string_view name, const Literal& value) {
  return {std::string(variable_prefix).append(name), value};
}

std::optional<std::string_view> variable_of(std::string_view key) {
  return key.starts_with(variable_prefix) ? std::optional(key.substr(variable_prefix.size())) : std::nullopt;
}

Value map_of(const Edits& entries) {
  Value map(Value::Kind::map, {});
  for (const auto& [key, value] : entries) map.set(key, value);
  return map;
}

Value edited(Value document, const Edits& edits) {
  for (const auto& [key, value] : edits) set_scenario_key(document, key, value);
  return document;
}

std::string set_argument(const Edit& edit) {
  const Value& value = edit.value;
  if (value.is_scalar() && value.as_text().find_first_of("[{\"'") != 0)
    return edit.key + "=" + value.as_text();
  std::string text = to_flow_yaml(value);
  // [0,2] needs no space, while [1,024] would pass for one number.
  const auto is_short = [](const Value& item) {
    return item.is_scalar() && item.as_text().size() < 3 && parse_number(item.as_text());
  };
  if (std::ranges::all_of(value.items(), is_short)) std::erase(text, ' ');
  return edit.key + "=" + text;
}

}  // namespace collsim::inline experiment
