#include "validate/logs/table_row.hpp"

#include <algorithm>
#include <cmath>

#include "model/base/unit_text.hpp"

namespace collsim::logs {
namespace {

constexpr std::size_t half_columns = 4;       // time algbw busbw #wrong
constexpr std::size_t iteration_columns = 4;  // which -I adds to each half
constexpr std::string_view prefix_ends = ":]|>";

std::optional<std::int64_t> whole_number(std::string_view word, double least, double most) {
  const auto number = parse_number(word);
  if (!number || *number != std::floor(*number) || *number < least || *number > most) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

bool is_not_a_number(std::string_view word) { return word == "nan" || word == "-nan" || word == "inf"; }

/// Without tags such as "[0]", "[rank0]:" and "[1,0]<stdout>:".
std::string without_tags(std::string word) {
  for (std::size_t end = word.find(']'); end != std::string::npos; end = word.find(']')) {
    const std::size_t start = std::min(word.rfind('[', end), end);
    ++end;
    for (const std::string_view more : {"<stdout>", ":"}) {
      if (std::string_view(word).substr(end).starts_with(more)) end += more.size();
    }
    word.erase(start, end - start);
  }
  return word;
}

}  // namespace

const TestRow& fastest_row(const TestRun& run) {
  return *std::ranges::max_element(run.rows, {}, &TestRow::algbw);
}

std::int64_t blocks_of(const TestRow& row) {
  return row.count > 0 ? row.size / (element_size(row.type) * row.count) : 1;
}

bool has_bus_factor(const TestRow& row, double factor) {
  return std::abs(row.busbw.gigabytes() - factor * row.algbw.gigabytes()) <=
         0.0051 * (1 + factor) + (row.busbw >= 1000_GBps ? 0.15 : 0);
}

std::optional<RowInPieces> RowInPieces::start(WordSpan line) {
  for (std::size_t at = 0; at + 3 <= line.size(); ++at) {
    const std::size_t glued = line[at].find_last_of(prefix_ends) + 1;
    const auto size = whole_number(std::string_view(line[at]).substr(glued), 0, 1e15);
    const auto count = size ? whole_number(line[at + 1], 0, 1e15) : std::nullopt;
    const auto type = count ? find_name(without_tags(line[at + 2]), data_type_names) : std::nullopt;
    if (!type) continue;

    RowInPieces pieces;
    TestRow& row = pieces.row_;
    row = {Bytes(*size), *count, static_cast<DataType>(*type)};
    const std::string prefix = glued > 0 ? line[at].substr(0, glued) : at > 0 ? line[at - 1] : "";
    if (!prefix.empty() && prefix_ends.find(prefix.back()) != std::string_view::npos) pieces.prefix_ = prefix;
    const WordSpan rest = line.subspan(at + 3);
    if (const auto op = rest.empty() ? std::nullopt : find_name(without_tags(rest[0]), reduce_op_names))
      row.op = static_cast<ReduceOp>(*op);
    // Before 2.13 only some tests have a column for the root.
    const Words figures = pieces.figures_of(rest);
    const auto root = figures.empty() ? std::nullopt : whole_number(figures[0], -1, 1e7);
    const bool has_root_column =
        (root && pieces.read_halves(WordSpan(figures).subspan(1))) || !pieces.read_halves(figures);
    if (has_root_column && root >= 0) row.root = static_cast<int>(*root);
    return pieces;
  }
  return std::nullopt;
}

bool RowInPieces::resume(WordSpan line) {
  if (halves_ == 2 || line.size() < half_columns) return false;
  const Words figures = figures_of(line);
  for (WordSpan rest = figures; rest.size() >= half_columns; rest = rest.subspan(1)) {
    if (rest[1].find('.') != std::string::npos && read_halves(rest)) return true;
  }
  return false;
}

Words RowInPieces::figures_of(WordSpan words) const {
  constexpr std::size_t longest = 200;  // of a figure with its prefixes
  Words figures;
  for (std::string_view word : words) {
    if (word.size() > longest) continue;
    if (word.ends_with(prefix_)) word.remove_suffix(prefix_.size());
    std::string figure = without_tags(std::string(word));
    if (parse_number(figure) || figure == "N/A" || is_not_a_number(figure))
      figures.push_back(std::move(figure));
  }
  return figures;
}

bool RowInPieces::read_halves(WordSpan figures) {
  if (!read_half(figures)) return false;
  for (const std::size_t next : {half_columns, half_columns + iteration_columns}) {
    if (halves_ == 1 && figures.size() > next) read_half(figures.subspan(next));
  }
  return true;
}

/// That algbw is size over time tells a half from any other four numbers.
bool RowInPieces::read_half(WordSpan figures) {
  if (figures.size() < half_columns) return false;
  const auto time = parse_number(figures[0]);
  const auto algbw = parse_number(figures[1]);
  const auto busbw = parse_number(figures[2]);
  if (!time || !algbw || !busbw || *time < 0.01 || *time > 1e12) return false;
  const auto has = [&](std::size_t column, char c) { return figures[column].find(c) != std::string::npos; };
  const double rounding = has(0, 'e') ? 0.05 : 0.01;  // From ten seconds up, a time has two digits.
  if (std::abs(row_.size.real() / *time / 1e3 - *algbw) > 0.006 + rounding * *algbw) return false;
  // The columns of -I may pass that test by chance, but they end in a decimal fraction.
  if (halves_ == 1 && has(3, '.') && !has(3, 'e')) return false;

  // Before 2.13 the last column is a rounding error, far below 1.
  row_.wrong = row_.wrong || parse_number(figures[3]) >= 1 || is_not_a_number(figures[3]);
  const bool checked = figures[3] != "N/A";
  if (halves_++ == 0) {
    row_.time = Time::from_us(*time);
    row_.algbw = Rate::from_gigabytes(*algbw);
    row_.busbw = Rate::from_gigabytes(*busbw);
    checked_ = checked;
  } else {
    row_.in_place = Time::from_us(*time);
    if (checked_) row_.checked_in_place = checked;
  }
  return true;
}

}  // namespace collsim::logs
