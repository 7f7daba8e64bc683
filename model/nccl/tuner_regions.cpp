#include "model/nccl/tuner_regions.hpp"

#include <algorithm>
#include <cmath>

#include "model/hardware/platform.hpp"

namespace collsim::inline nccl {
namespace {

using Point = TunerRegion::Point;

Point point_at(Bytes size, double ranks) {
  constexpr double no_bytes = 1e-6;  // where AWS's tuner puts a size of 0
  return {std::log2(std::max(size.real(), no_bytes)), std::log2(ranks)};
}

bool is_on_edge(Point point, Point from, Point to) {
  constexpr double rounding = 1e-10;
  const auto between = [](double value, double one, double other) {
    return std::min(one, other) - rounding <= value && value <= std::max(one, other) + rounding;
  };
  const double across = to.size - from.size;
  const double up = to.ranks - from.ranks;
  const double area = across * (point.ranks - from.ranks) - up * (point.size - from.size);
  return between(point.size, from.size, to.size) && between(point.ranks, from.ranks, to.ranks) &&
         std::abs(area) <= rounding * std::hypot(across, up);
}

bool passes_left_of(Point point, Point from, Point to) {
  return (from.ranks > point.ranks) != (to.ranks > point.ranks) &&
         std::lerp(from.size, to.size, (point.ranks - from.ranks) / (to.ranks - from.ranks)) < point.size;
}

TunerRegion::Channels read_region_channels(const Value& value) {
  TunerRegion::Channels channels{.to = value.at("to").as_bytes()};
  if (const Value* from = value.find("from")) channels.from = from->as_bytes();
  if (const Value* counts = value.find("largest_chunk_among")) {
    for (const Value& count : counts->items()) channels.largest_chunk_among.push_back(count.as_int(1, 64));
  } else {
    channels.one_for_each = value.at("one_for_each").as_bytes();
    channels.most = value.at("most").as_int(1, 64);
  }
  return channels;
}

TunerRegion read_region(const Value& value, Collective collective, int ranks_per_node) {
  const std::vector<std::string_view> pick = split(value.at("pick").as_text(), '/');
  TunerRegion region{collective, ranks_per_node,
                     static_cast<Algorithm>(find_name(pick.at(0), algorithm_names).value()),
                     static_cast<Protocol>(find_name(pick.at(1), protocol_names).value())};
  for (const Value& corner : value.at("corners").items())
    region.corners.push_back(point_at(corner.items()[0].as_bytes(), corner.items()[1].as_number(1, 1 << 20)));
  if (const Value* channels = value.find("channels")) region.channels = read_region_channels(*channels);
  return region;
}

}  // namespace

bool TunerRegion::holds(const Call& call, int ranks) const {
  if (call.collective != collective) return false;
  const Point point = point_at(call.size, ranks);
  bool inside = false;
  Point from = corners.back();
  for (const Point to : corners) {
    if (is_on_edge(point, from, to)) return true;
    inside = inside != passes_left_of(point, from, to);
    from = to;
  }
  return inside;
}

TunerRegions read_tuner_regions(const std::string& name) {
  const Value file = read_plugin_file("tuners/" + name);
  TunerRegions tuner{file.at("least_nodes").as_int(1, 1 << 20)};
  for (const Value& shape : file.at("ranks_per_node").entries()) {
    for (const Value& list : shape.entries()) {
      const auto collective = static_cast<Collective>(find_name(list.key(), collective_names).value());
      for (const Value& region : list.items())
        tuner.regions.push_back(read_region(region, collective, std::stoi(shape.key())));
    }
  }
  return tuner;
}

}  // namespace collsim::inline nccl
