#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"

namespace collsim::inline experiment {

/// A typed value, as a scenario would state it.
class Literal : public Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor): an edit is written as {"topology.nodes", 4}.
  Literal(Value value) : Value(std::move(value)) {}
  Literal(std::string text) : Value(Kind::scalar, {}, std::move(text)) {}
  Literal(std::string_view text) : Literal(std::string(text)) {}
  Literal(const char* text) : Literal(std::string(text)) {}
  Literal(bool truth) : Literal(truth ? "true" : "false") {}
  Literal(int number) : Literal(std::to_string(number)) {}
  Literal(double number);
  Literal(Bytes size);
  Literal(Rate rate);
  // NOLINTEND(google-explicit-constructor)

  /// As networks are sold: 400Gb/s.
  static Literal in_bits(Rate rate);

  template <class Item>
  static Literal list(const std::vector<Item>& items) {
    Value list(Kind::list, {});
    for (const Item& item : items) list.append(Literal(item));
    return list;
  }
};

/// A dotted scenario key and its new value. Empty text unsets one of NCCL's variables.
struct Edit {
  /// Messages about a value that comes from no file or flag name the key.
  Edit(std::string dotted_key, const Literal& literal);

  auto operator<=>(const Edit&) const = default;

  std::string key;
  Value value;
};
using Edits = std::vector<Edit>;

/// Sets one of NCCL's variables.
Edit set_variable(std::string_view name, const Literal& value);
/// The variable that a key such as `nccl.env.NCCL_ALGO` names, if it names one.
std::optional<std::string_view> variable_of(std::string_view key);

/// A map with these entries, as the value of another edit.
Value map_of(const Edits& entries);
/// A scenario document with the edits made, in order.
Value edited(Value document, const Edits& edits);
/// "topology.nodes=4", as `--set` takes it.
std::string set_argument(const Edit& edit);

}  // namespace collsim::inline experiment
