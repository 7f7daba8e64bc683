#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/base/file_kinds.hpp"
#include "model/base/text_file.hpp"
#include "model/base/unit_text.hpp"
#include "model/nccl/keys.hpp"
#include "model/nccl/traffic.hpp"

namespace collsim::inline nccl {
namespace {

using Pairs = std::vector<Traffic::Pair>;

constexpr double largest_weight = 1e18;

/// Spreadsheets that write a decimal comma put ';' between cells, and '.' between thousands.
Value with_decimal_point(const Value& cell) {
  std::string text = cell.as_text();
  const std::size_t mark = text.find_first_of(".,");
  if (mark >= 1 && mark <= 3 && text.size() == mark + 4 && text[0] != '0')
    cell.fail(quote(text) + " may have decimals or thousands; save the file with ',' between cells");
  std::ranges::replace(text, ',', '.');
  return {Value::Kind::scalar, cell.where(), text};
}

/// The cells of a line, without their quotes, and without the empty ones that a spreadsheet leaves at its
/// end.
Value split_row(std::string_view line, const Location& where) {
  const auto has = [&](char mark) { return line.find(mark) != std::string_view::npos; };
  const char separator = has(';') ? ';' : has('\t') ? '\t' : has(',') ? ',' : ' ';
  std::vector<std::string_view> texts = split(line, separator);
  if (separator == ' ') std::erase(texts, "");
  while (!texts.empty() && texts.back().empty()) texts.pop_back();
  Value cells(Value::Kind::list, where);
  for (std::string_view text : texts) {
    if (text.size() > 1 && text.starts_with('"') && text.ends_with('"'))
      text = text.substr(1, text.size() - 2);
    const Value cell(Value::Kind::scalar, where, std::string(text));
    cells.append(separator == ';' ? with_decimal_point(cell) : cell);
  }
  return cells;
}

/// A CSV file as a list of lines. Those with no cell and those that start with '#' are skipped.
Value load_csv(const Value& file) {
  const std::string path = file.as_path();
  const std::string text = read_text_file(path, file.where());
  require_text(text, path);
  refuse_other_kind(text, path, FileRole::traffic);
  Value rows(Value::Kind::list, {path});
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (line.find_first_not_of(",; ") != std::string_view::npos && !line.starts_with('#'))
      rows.append({Value::Kind::scalar, {path, number}, std::string(line)});
  }
  return rows;
}

/// A row is a list, or a line of CSV. `what` says what a cell should be.
Value numbers_of(const Value& row, const std::string& what) {
  Value cells = row.is_scalar() ? split_row(row.as_text(), row.where()) : row;
  for (const Value& cell : cells.items()) {
    if (!parse_number(cell.as_text())) cell.expected(what + " has no headings and no empty cells");
  }
  return cells;
}

Pairs read_matrix(const Value& rows, int ranks) {
  if (!rows.is_list()) rows.expected("a list of rows, as [[0, 3], [1, 0]]");
  Pairs pairs;
  int from = 0;
  for (const Value& row : rows.items()) {
    const Value cells = numbers_of(row, "a weight; a matrix");
    int to = 0;
    for (const Value& cell : cells.items()) pairs.push_back({from, to++, cell.as_number(0, largest_weight)});
    if (to != ranks)
      row.fail(fmt::format(
          "found a row of {}, expected a weight for each of the {} receiving ranks{}", to, ranks,
          to == 3 ? "; rows of sender, receiver and weight go under 'pairs' or 'pairs_file'" : ""));
    ++from;
  }
  if (from != ranks)
    rows.fail(fmt::format("found {} rows, expected one for each of the {} sending ranks", from, ranks));
  return pairs;
}

Pairs read_pairs(const Value& rows, int ranks) {
  const std::string form = "rows of sender, receiver and weight, as [[0, 1, 3], [1, 0, 1]]";
  if (!rows.is_list()) rows.expected(form);
  Pairs pairs;
  for (const Value& row : rows.items()) {
    const Value numbers = numbers_of(row, "a number; a list of pairs");
    const std::span<const Value> cells = numbers.items();
    if (cells.size() != 3) row.fail(fmt::format("found a row of {}, expected {}", cells.size(), form));
    pairs.push_back({cells[0].as_int(0, ranks - 1), cells[1].as_int(0, ranks - 1),
                     cells[2].as_number(0, largest_weight)});
  }
  return pairs;
}

}  // namespace

const KeyType& traffic_keys() {
  static const KeyType rows = list_of(either({list_of(real_number(0)), any_text()}));
  static const KeyType keys = map_of({
      {"matrix", rows, "Each sender has a row, with a weight for each receiver."},
      {"file", file_path(), "This CSV file holds that matrix, with no headings."},
      {"pairs", rows, "Each row has a sender, a receiver and a weight. Other pairs send nothing."},
      {"pairs_file", file_path(), "This CSV file holds those rows, with no headings."},
      {"skew", real_number(1).limited_to("1 to the number of ranks"),
       "The most popular rank receives so many times the mean."},
      {"seed", whole_number(0, 1 << 30), "With `skew`, this decides which ranks are popular.", "1"},
      {"transpose", true_or_false(), "Senders and receivers are swapped.", "false"},
  });
  return keys;
}

std::shared_ptr<const Traffic> read_traffic(const Value& traffic, int ranks) {
  const Fields fields(traffic, traffic_keys());
  constexpr auto sources = std::to_array<std::string_view>({"matrix", "file", "pairs", "pairs_file", "skew"});
  const auto is_given = [&](std::string_view key) { return traffic.has(key); };
  if (std::ranges::count_if(sources, is_given) != 1)
    traffic.fail(
        "alltoallv needs exactly one of 'matrix', 'file', 'pairs', 'pairs_file' and 'skew' here, as {skew: "
        "2}");
  const std::string_view source = *std::ranges::find_if(sources, is_given);
  const bool transposed = fields.get<bool>("transpose");
  if (source == "skew")
    return skewed_traffic(ranks, fields.get<double>("skew", ranks), fields.get<int>("seed"), transposed);
  if (const Value* seed = traffic.find("seed")) seed->fail("goes only with 'skew'");

  const Value rows = source.ends_with("file") ? load_csv(traffic.at(source)) : traffic.at(source);
  Pairs pairs = source.starts_with("pairs") ? read_pairs(rows, ranks) : read_matrix(rows, ranks);
  if (std::ranges::all_of(pairs, [](const Traffic::Pair& pair) { return pair.weight == 0; }))
    rows.fail("every weight is zero, so nothing is sent");
  if (transposed) {
    for (Traffic::Pair& pair : pairs) std::swap(pair.from, pair.to);
  }
  return listed_traffic(ranks, std::move(pairs));
}

}  // namespace collsim::inline nccl
