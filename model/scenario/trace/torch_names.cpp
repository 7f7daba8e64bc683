#include "model/scenario/trace/torch_names.hpp"

#include <algorithm>
#include <array>

#include "model/base/integer_text.hpp"
#include "model/base/spelling.hpp"

namespace collsim::inline scenario {
namespace {

constexpr std::int64_t most_elements = std::int64_t{1} << 40;
constexpr int most_listed_rank = 1 << 20;

/// The first that a name contains counts.
constexpr auto torch_collectives = std::to_array<std::pair<std::string_view, Collective>>({
    {"allreduce", Collective::all_reduce},
    {"barrier", Collective::all_reduce},
    {"allgather", Collective::all_gather},
    {"reducescatter", Collective::reduce_scatter},
    {"alltoall", Collective::alltoall},
    {"broadcast", Collective::broadcast},
    {"reduce", Collective::reduce},
    {"gather", Collective::gather},
    {"scatter", Collective::scatter},
    {"sendrecv", Collective::sendrecv},
});

/// By ScalarType's names, and by C++'s. NCCL has no integers of 16 bits, which are only ever moved.
constexpr auto torch_types = std::to_array<std::pair<std::string_view, DataType>>({
    {"float", DataType::float32},
    {"half", DataType::half},
    {"bfloat16", DataType::bfloat16},
    {"double", DataType::float64},
    {"long", DataType::int64},
    {"longint", DataType::int64},
    {"int", DataType::int32},
    {"short", DataType::half},
    {"shortint", DataType::half},
    {"char", DataType::int8},
    {"signedchar", DataType::int8},
    {"byte", DataType::uint8},
    {"unsignedchar", DataType::uint8},
    {"bool", DataType::uint8},
    {"float8e4m3fn", DataType::f8e4m3},
    {"float8e5m2", DataType::f8e5m2},
    {"uint32", DataType::uint32},
    {"uint64", DataType::uint64},
    {"complexfloat", DataType::float64},
});

std::string without_separators(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char c) { return c == '_' || c == ' '; });
  return letters;
}

std::string_view without_brackets(std::string_view list) {
  list.remove_prefix(std::min(list.size(), list.find_first_not_of('[')));
  return list.substr(0, list.find(']'));
}

}  // namespace

std::optional<RecordedCall> call_named(std::string_view name) {
  const std::string letters = without_separators(name.substr(0, name.find('(')));
  const auto has = [&](std::string_view word) { return letters.find(word) != std::string::npos; };
  for (const auto& [word, collective] : torch_collectives) {
    if (has(word)) return RecordedCall{.collective = collective};
  }
  if (has("send")) return RecordedCall{Operation::Work::send};
  if (has("recv")) return RecordedCall{Operation::Work::receive};
  return std::nullopt;
}

void set_size(RecordedCall& call, std::int64_t elements, std::string_view type) {
  const std::string name = without_separators(type.starts_with("c10::") ? type.substr(5) : type);
  for (const auto& [word, known] : torch_types) {
    if (word != name || elements < 0 || elements > most_elements) continue;
    call.type = known;
    call.size = element_size(known) * elements;
  }
}

std::optional<int> peer_named(std::string_view name) {
  const std::size_t arrow = std::min(name.find("->"), name.find("<-"));
  return arrow == std::string_view::npos ? std::nullopt : parse_integer(name.substr(arrow + 2));
}

std::optional<std::int64_t> elements_of_first(std::string_view shapes) {
  if (!shapes.starts_with("[[")) return std::nullopt;
  std::int64_t elements = 1;
  if (without_brackets(shapes).empty()) return elements;
  for (const std::string_view text : split(without_brackets(shapes), ',')) {
    const auto length = parse_integer<std::int64_t>(text);
    if (!length || *length < 0 || (*length > 0 && elements > most_elements / *length)) return std::nullopt;
    elements *= *length;
  }
  return elements;
}

std::string_view first_in_list(std::string_view list) {
  const std::string_view items = without_brackets(list);
  return items.substr(0, items.find(','));
}

std::vector<int> read_rank_list(std::string_view list) {
  std::vector<int> ranks;
  bool is_cut = false;
  for (const std::string_view text : split(without_brackets(list), ',')) {
    const std::optional<int> rank = parse_integer(text);
    is_cut = is_cut || text == "...";
    if (!rank || *rank < 0 || *rank > most_listed_rank) continue;
    const int step = is_cut && ranks.size() > 1 ? ranks[1] - ranks[0] : 0;
    while (step > 0 && ranks.back() + step < *rank) ranks.push_back(ranks.back() + step);
    ranks.push_back(*rank);
  }
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return ranks;
}

}  // namespace collsim::inline scenario
