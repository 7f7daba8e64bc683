// The format is that of plugins/tuner/example in NCCL 2.30.

#include "model/nccl/tuner_rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "model/base/spelling.hpp"

namespace collsim::inline nccl {
namespace {

constexpr std::size_t longest_row = 255;
constexpr std::size_t fewest_fields = 8;
/// Each call is matched against every row.
constexpr std::size_t most_rows = 100'000;

// In the order of their enumerations.
constexpr std::array<std::string_view, 5> row_collectives{"allreduce", "allgather", "reducescatter",
                                                          "broadcast", "reduce"};
constexpr std::array<std::string_view, 7> row_algorithms{
    "tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"};
constexpr std::array<std::string_view, 3> row_protocols{"ll", "ll128", "simple"};

class RowReader {
 public:
  RowReader(std::string_view row, Location where, Warnings& warnings)
      : where_(std::move(where)), warnings_(warnings) {
    while (!row.empty()) {
      const std::string_view field = row.substr(0, row.find(','));
      row.remove_prefix(std::min(field.size() + 1, row.size()));
      if (!field.empty()) {
        fields_.emplace_back(trim(field));
      } else {
        warn("the plugin skips an empty field, so each later one moves a column to the left");
      }
    }
  }

  std::optional<TunerRule> read() const {
    if (fields_.size() < fewest_fields) {
      warn(fmt::format("the plugin drops this row, which has {} of the {} fields that it needs",
                       fields_.size(), fewest_fields));
      return std::nullopt;
    }
    if (fields_[0].starts_with('#'))
      warn("only a '#' in the first column makes a comment, so the plugin uses this row");
    const TunerRule rule{.collective = word(0, row_collectives, Collective::all_reduce),
                         .least = size(1),
                         .most = size(2),
                         .algorithm = word(3, row_algorithms, Algorithm::ring),
                         .protocol = word(4, row_protocols, Protocol::simple),
                         .channels = channels(5),
                         .nodes = condition(6),
                         .ranks = condition(7),
                         .grouped_calls = condition(8),
                         .registered = condition(9)};
    if (rule.least > rule.most || rule.nodes == 0 || rule.ranks == 0)
      warn(
          "this row matches no call; -1, not 0, stands for any number of nodes or ranks, and the least size "
          "is first");
    return rule;
  }

 private:
  void warn(const std::string& message) const { warnings_.add(where_, message); }

  template <class Enum>
  Enum word(std::size_t field, Names names, Enum otherwise) const {
    const auto found = std::ranges::find(names, fields_[field]);
    if (found != names.end()) return static_cast<Enum>(found - names.begin());
    warn(fmt::format("the plugin reads {} as {}: it takes, in small letters, {}", quote(fields_[field]),
                     names[static_cast<std::size_t>(otherwise)], fmt::join(names, ", ")));
    return otherwise;
  }

  std::int64_t number(std::size_t field) const {
    const std::string& text = fields_[field];
    char* end = nullptr;
    const std::int64_t value = std::strtoll(text.c_str(), &end, 10);
    if (end == text.c_str() || !(trim(end).empty() || trim(end).starts_with('#')))
      warn(fmt::format("the plugin reads {} as {}: it takes plain decimal integers, with no unit",
                       quote(text), value));
    return value;
  }

  /// The plugin's sizes are unsigned, so -1 is the largest.
  Bytes size(std::size_t field) const {
    const std::int64_t bytes = number(field);
    return Bytes(bytes < 0 ? std::numeric_limits<std::int64_t>::max() : bytes);
  }

  int channels(std::size_t field) const {
    const int count = static_cast<int>(number(field));
    if (count < -1)
      throw InputError(where_, fmt::format("found {} channels, expected a count, or 0 for NCCL's", count));
    if (count == -1) warn("with -1 channels the plugin runs a call on one channel; 0 keeps NCCL's count");
    return std::abs(count);
  }

  std::optional<int> condition(std::size_t field) const {
    const int value = field < fields_.size() ? static_cast<int>(number(field)) : -1;
    return value == -1 ? std::nullopt : std::optional(value);
  }

  Location where_;
  Warnings& warnings_;
  std::vector<std::string> fields_;
};

}  // namespace

bool TunerRule::matches(const Call& call, int comm_nodes, int comm_ranks) const {
  return collective == call.collective && least <= call.size && call.size <= most &&
         nodes.value_or(comm_nodes) == comm_nodes && ranks.value_or(comm_ranks) == comm_ranks &&
         grouped_calls.value_or(1) == 1 && registered.value_or(0) == 0;
}

TunerRules read_tuner_rules(std::string_view text, const std::string& path, Warnings& warnings) {
  if (static_cast<std::size_t>(std::ranges::count(text, '\n')) > most_rows)
    throw InputError({path}, fmt::format("this table is past the limit of {} lines", most_rows));
  constexpr std::size_t most_warnings = 20;
  TunerRules table{path};
  Warnings found;
  for (Location where{path, 1}; !text.empty(); ++where.line) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    Warnings surplus;
    Warnings& of_line = found.messages().size() < most_warnings ? found : surplus;
    if (line.size() > longest_row)
      of_line.add(where,
                  fmt::format("the plugin cuts a line after {} characters, and reads the rest as another",
                              longest_row));
    for (; !line.empty(); line.remove_prefix(std::min(longest_row, line.size()))) {
      if (line.starts_with('#') || trim(line).empty()) continue;
      if (const auto rule = RowReader(line.substr(0, longest_row), where, of_line).read())
        table.rules.push_back(*rule);
    }
  }
  warnings.add(found);
  if (found.messages().size() >= most_warnings) warnings.add({path}, "later lines may have more such faults");
  return table;
}

}  // namespace collsim::inline nccl
