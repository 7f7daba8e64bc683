#include "sim/study/grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "model/base/grouped_digits.hpp"
#include "model/base/yaml.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::inline study {
namespace {

constexpr double most_points = 10'000;

std::string label_of(const Value& value) {
  if (!value.is_scalar()) return to_flow_yaml(value);
  return value.as_text().empty() ? "\"\"" : value.as_text();
}

std::string_view short_key(std::string_view key) { return variable_of(key).value_or(key); }

std::string checked_key(std::string_view key, const Location& where) {
  const std::vector<std::string_view> parts = split(key, '.');
  if (std::ranges::count(parts, "") > 0 || parts.front() == "sweep") {
    throw InputError(where, fmt::format("found {}, expected a scenario key, as topology.nodes", quote(key)));
  }
  return std::string(key);
}

Axis make_axis(std::string_view keys, std::span<const Value> values, const Location& where) {
  Axis axis{.where = where};
  for (const std::string_view key : split(keys, '+')) axis.keys.push_back(checked_key(key, where));
  if (values.empty()) throw InputError(where, "the list of values is empty");
  for (const Value& value : values) {
    Axis::Step& step = axis.steps.emplace_back(Axis::Step{label_of(value)});
    for (const std::string& key : axis.keys) step.set.push_back({key, value});
  }
  return axis;
}

Axis::Step read_point(const Value& point) {
  Axis::Step step;
  std::vector<std::string> labels;
  for (const Value& entry : point.entries()) {
    if (entry.key() == "name") continue;
    for (const std::string_view key : split(entry.key(), '+')) {
      step.set.push_back({checked_key(key, entry.where()), entry});
      labels.push_back(fmt::format("{}={}", short_key(key), label_of(entry)));
    }
  }
  const Value* name = point.find("name");
  step.named = name != nullptr;
  step.label = step.named       ? name->as_text()
               : labels.empty() ? "as written"
                                : fmt::format("{}", fmt::join(labels, " "));
  return step;
}

Axis read_points(const Value& points) {
  if (!points.is_list()) points.expected("a list of maps, as [{name: small, topology.nodes: 2}]");
  if (points.items().empty()) points.fail("the list of points is empty");
  Axis axis{.where = points.where()};
  for (const Value& point : points.items()) axis.steps.push_back(read_point(point));
  return axis;
}

std::vector<std::string_view> split_outside_brackets(std::string_view text) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  int depth = 0;
  std::optional<char> open_quote;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (open_quote) {
      if (c == *open_quote) open_quote.reset();
    } else if (c == '"' || c == '\'') {
      open_quote = c;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (c == ',' && depth == 0) {
      pieces.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  pieces.push_back(trim(text.substr(start)));
  return pieces;
}

void reject_shared_keys(const std::vector<Axis>& axes) {
  std::map<std::string_view, const Axis*> owners;
  for (const Axis& axis : axes) {
    for (const Axis::Step& step : axis.steps) {
      for (const Edit& edit : step.set) {
        if (owners.try_emplace(edit.key, &axis).first->second == &axis) continue;
        throw InputError(axis.where,
                         fmt::format("{} is varied twice; give its values in one place", quote(edit.key)));
      }
    }
  }
}

void reject_too_many(const std::vector<Axis>& axes) {
  double count = 1;
  std::vector<std::size_t> lengths;
  for (const Axis& axis : axes) count *= static_cast<double>(lengths.emplace_back(axis.steps.size()));
  if (count <= most_points) return;
  throw InputError(
      axes.back().where,
      fmt::format("the sweep has {} = {:.0f} points, past the limit of {}; vary fewer keys or values",
                  fmt::join(lengths, " x "), count, most_points));
}

GridPoint extend(GridPoint point, const Axis& axis, std::size_t index) {
  const Axis::Step& step = axis.steps[index];
  point.steps.push_back(index);
  point.set.insert(point.set.end(), step.set.begin(), step.set.end());
  if (step.named) point.name = step.label;
  if (!point.label.empty()) point.label += ", ";
  point.label += axis.keys.empty() ? step.label : axis.heading() + "=" + step.label;
  return point;
}

}  // namespace

std::string Axis::heading() const {
  std::string text;
  for (const std::string& key : keys) text.append(text.empty() ? "" : "+").append(short_key(key));
  return keys.empty() ? "point" : text;
}

Axis read_axis(const Value& entry) {
  if (!entry.is_list()) entry.expected("a list of values under a dotted key, as topology.nodes: [2, 4]");
  reject_grouped_digits(entry);
  return make_axis(entry.key(), entry.items(), entry.where());
}

std::vector<Axis> read_axes(const Value& sweep) {
  check_keys(sweep, sweep_keys());
  std::vector<Axis> axes;
  if (const Value* points = sweep.find("points")) axes.push_back(read_points(*points));
  if (const Value* vary = sweep.find("vary")) {
    for (const Value& entry : vary->entries()) axes.push_back(read_axis(entry));
  }
  return axes;
}

Axis parse_axis(std::string_view keys, std::string_view values, const std::string& flag) {
  const Location where{flag, 0, std::string(keys)};
  reject_grouped_digits(values, where);
  std::vector<Value> parsed;
  for (const std::string_view text : split_outside_brackets(values)) {
    if (text.empty()) {
      throw InputError(where,
                       fmt::format("found {}, expected values between commas; '\"\"' unsets an NCCL variable",
                                   quote(values)));
    }
    parsed.push_back(parse_flag_value(text, flag, where.key));
  }
  return make_axis(keys, parsed, {flag});
}

std::vector<GridPoint> cross(const std::vector<Axis>& axes) {
  reject_shared_keys(axes);
  reject_too_many(axes);
  std::vector<GridPoint> points(1);
  for (const Axis& axis : axes) {
    std::vector<GridPoint> longer;
    for (const GridPoint& point : points) {
      for (std::size_t i = 0; i < axis.steps.size(); ++i) longer.push_back(extend(point, axis, i));
    }
    points = std::move(longer);
  }
  return points;
}

}  // namespace collsim::inline study
