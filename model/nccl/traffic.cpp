#include "model/nccl/traffic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "model/base/file_kinds.hpp"
#include "model/base/text_file.hpp"
#include "model/base/unit_text.hpp"
#include "model/nccl/keys.hpp"

namespace collsim::inline nccl {
namespace {

/// A matrix of this side takes 32 MiB, and has more messages than can be simulated.
constexpr int most_ranks = 2048;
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

/// A row is a list, or a line of CSV.
void read_row(const Value& row, int ranks, std::vector<double>& weights) {
  const Value cells = row.is_scalar() ? split_row(row.as_text(), row.where()) : row;
  for (const Value& cell : cells.items()) {
    if (!parse_number(cell.as_text())) cell.expected("a weight; a matrix has no headings and no empty cells");
    weights.push_back(cell.as_number(0, largest_weight));
  }
  if (std::ssize(cells.items()) != ranks)
    row.fail(fmt::format("found a row of {}, expected a weight for each of the {} receiving ranks",
                         cells.items().size(), ranks));
}

std::vector<double> read_matrix(const Value& rows, int ranks) {
  if (!rows.is_list()) rows.expected("a list of rows, as [[0, 3], [1, 0]]");
  std::vector<double> weights;
  for (const Value& row : rows.items()) read_row(row, ranks, weights);
  if (std::ssize(rows.items()) != ranks)
    rows.fail(fmt::format("found {} rows, expected one for each of the {} sending ranks", rows.items().size(),
                          ranks));
  if (std::ranges::max(weights) == 0) rows.fail("every weight is zero, so nothing is sent");
  return weights;
}

/// Zipf's law, falling from one, with the exponent that makes the first `skew` times the mean.
std::vector<double> popularities(int ranks, double skew) {
  std::vector<double> weights(ranks, 1);
  double gentle = 0;
  double steep = 64;
  for (int halving = 0; halving < 64 && skew > 1; ++halving) {
    const double exponent = (gentle + steep) / 2;
    for (int place = 0; place < ranks; ++place) weights[place] = std::pow(place + 1, -exponent);
    (ranks < skew * std::accumulate(weights.begin(), weights.end(), 0.0) ? gentle : steep) = exponent;
  }
  return weights;
}

/// Every sender favours the same ranks, as tokens favour the same experts.
std::vector<double> skewed(int ranks, double skew, int seed) {
  std::vector<double> row = popularities(ranks, skew);
  // std::shuffle differs between standard libraries.
  std::mt19937 random(seed);
  for (std::size_t i = 1; i < row.size(); ++i) std::swap(row[i], row[random() % (i + 1)]);
  std::vector<double> weights;
  for (int from = 0; from < ranks; ++from) weights.insert(weights.end(), row.begin(), row.end());
  return weights;
}

}  // namespace

Traffic::Traffic(int ranks, const std::vector<double>& weights) : ranks_(ranks), before_(weights.size() + 1) {
  std::partial_sum(weights.begin(), weights.end(), before_.begin() + 1);
  for (const bool receives : {true, false}) {
    for (int rank = 0; rank < ranks; ++rank) {
      double sum = 0;
      for (int peer = 0; peer < ranks; ++peer)
        sum += peer == rank ? 0 : weights[receives ? peer * ranks + rank : rank * ranks + peer];
      const double relative = sum / before_.back() * ranks;
      if (relative > hottest_.relative) hottest_ = {rank, receives, relative};
    }
  }
}

Traffic::Extent Traffic::message(const Call& call, int from, int to) const {
  const Bytes element = element_size(call.type);
  const auto elements = static_cast<double>(call.size * ranks_ / element);
  const auto start_of = [&](int index) {
    return element * std::llround(before_[index] / before_.back() * elements);
  };
  const Bytes offset = start_of(from * ranks_ + to);
  return {offset, start_of(from * ranks_ + to + 1) - offset};
}

const KeyType& traffic_keys() {
  static const KeyType keys = map_of({
      {"matrix", list_of(either({list_of(real_number(0)), any_text()})),
       "Each sender has a row, with a weight for each receiver."},
      {"file", file_path(), "This CSV file holds that matrix, with no headings."},
      {"skew", real_number(1).limited_to("1 to the number of ranks"),
       "The most popular rank receives so many times the mean."},
      {"seed", whole_number(0, 1 << 30), "With `skew`, this decides which ranks are popular.", "1"},
      {"transpose", true_or_false(), "Senders and receivers are swapped.", "false"},
  });
  return keys;
}

std::shared_ptr<const Traffic> read_traffic(const Value& traffic, int ranks) {
  const Fields fields(traffic, traffic_keys());
  const Value* matrix = traffic.find("matrix");
  const Value* file = traffic.find("file");
  const Value* skew = traffic.find("skew");
  const Value* seed = traffic.find("seed");
  if (std::ranges::count(std::array{matrix, file, skew}, nullptr) != 2)
    traffic.fail("alltoallv needs exactly one of 'matrix', 'file' and 'skew' here, as {skew: 2}");
  if (seed != nullptr && skew == nullptr) seed->fail("goes only with 'skew'");
  if (ranks > most_ranks)
    traffic.fail(fmt::format("alltoallv takes at most {} ranks, and this has {}", most_ranks, ranks));

  std::vector<double> weights =
      skew != nullptr ? skewed(ranks, fields.get<double>("skew", ranks), fields.get<int>("seed"))
                      : read_matrix(file != nullptr ? load_csv(*file) : traffic.at("matrix"), ranks);
  if (fields.get<bool>("transpose")) {
    for (int from = 0; from < ranks; ++from) {
      for (int to = 0; to < from; ++to) std::swap(weights[from * ranks + to], weights[to * ranks + from]);
    }
  }
  return std::make_shared<const Traffic>(ranks, weights);
}

double bus_factor(const Call& call, int ranks) {
  return call.collective == Collective::alltoallv ? call.traffic->hottest().relative
                                                  : bus_factor(call.collective, ranks);
}

}  // namespace collsim::inline nccl
