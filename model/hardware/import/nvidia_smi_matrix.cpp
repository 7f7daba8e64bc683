#include "model/hardware/import/nvidia_smi_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "model/base/spelling.hpp"
#include "model/hardware/import/nearest_preset.hpp"

namespace collsim::inline hardware {
namespace {

using Cell = SmiMatrix::Cell;
using Distance = SmiMatrix::Distance;

constexpr std::size_t most_rows = 192;
constexpr int most_nvlinks = 256;

std::optional<int> number_after(std::string_view word, std::string_view prefix) {
  return word.starts_with(prefix) ? parse_count(word.substr(prefix.size())) : std::nullopt;
}

std::optional<Cell> parse_cell(std::string_view word) {
  static constexpr std::array<std::string_view, 6> names{"X", "PIX", "PXB", "PHB", "NODE", "SYS"};
  if (const auto* name = std::ranges::find(names, word == "SOC" ? "SYS" : word); name != names.end())
    return Cell{static_cast<Distance>(name - names.begin())};
  const auto links = number_after(word, "NV");
  return links > 0 && links <= most_nvlinks ? std::optional(Cell{Distance::unknown, *links}) : std::nullopt;
}

bool is_cell(const std::string& word) { return parse_cell(word).has_value(); }

/// A terminal drops a tab that falls on its right edge, which glues two words together. This cuts a word
/// before each of `starts`, and after each of `ends`.
Words unglue(WordSpan words, Phrase starts, Phrase ends) {
  Words parted;
  for (std::string_view word : words) {
    for (std::size_t at = 1; at < word.size(); ++at) {
      const auto starts_here = [&](std::string_view start) { return word.substr(at).starts_with(start); };
      if (std::ranges::none_of(starts, starts_here) && std::ranges::count(ends, word.substr(0, at)) == 0)
        continue;
      parted.emplace_back(word.substr(0, at));
      word.remove_prefix(std::exchange(at, 0));
    }
    parted.emplace_back(word);
  }
  return parted;
}

/// A row as it stands in the text.
struct Line {
  int number;
  std::string label;
  std::vector<Cell> cells;
  Words rest;

  void append(WordSpan words) {
    for (const std::string& word : words) {
      if (const auto cell = parse_cell(word); cell && rest.empty()) {
        cells.push_back(*cell);
      } else {
        rest.push_back(word);
      }
    }
  }
};

class Parser {
 public:
  Parser(const std::string& file, Warnings& warnings) : file_(file), warnings_(warnings) {}

  /// Returns false at the start of another matrix.
  bool read(const LogLine& line) {
    Words words = line.program;
    std::erase(words, "|");  // the rules of a Markdown table
    if (words.empty()) return true;
    if (std::ranges::count(words, "X") > 0) {
      words = unglue(words, {"NV", "PIX", "PXB", "PHB", "NODE", "SYS", "N/A", "GPU0"},
                     {"PIX", "PXB", "PHB", "NODE", "SYS"});
    } else if (gpus_.empty() && std::ranges::any_of(words, [](const std::string& word) {
                 return word.find("GPU0") != std::string::npos;
               })) {
      words = unglue(words, {"GPU", "NIC", "mlx", "CPU", "NUMA"}, {});
    }
    const auto cell = std::ranges::find_if(words, is_cell);
    const bool starts = cell != words.end() && cell != words.begin() && cell[-1] == "GPU0" && *cell == "X";
    if (starts && !gpus_.empty()) {
      warnings_.add({file_, line.number}, "another matrix starts here; only the first is read");
      return false;
    }
    const bool follows = last_ != nullptr && !after(words, {"="});
    if (cell != words.end() && (starts || follows)) {
      read_row(line.number, words, cell - words.begin());
    } else {
      read_other(words);
    }
    return true;
  }

  std::optional<SmiMatrix> finish() {
    if (gpus_.empty()) return std::nullopt;
    matrix_.gpus = static_cast<int>(gpus_.size());
    check_gpu_rows();
    const std::size_t size = std::max(gpus_.front().cells.size(), gpus_.size() + nics_.size());
    if (size > most_rows)
      fail(gpus_.front(), fmt::format("the matrix is past the limit of {} devices", most_rows));
    matrix_.rows.resize(size, {.line = gpus_.front().number, .cells = std::vector<Cell>(size)});
    for (std::size_t i = 0; i < gpus_.size(); ++i) {
      enter(i, gpus_[i]);
      read_affinity(gpus_[i].rest, matrix_.rows[i]);
    }
    for (std::size_t i = 0; i < nics_.size(); ++i) enter(gpus_.size() + i, nics_[i]);
    for (std::size_t i = gpus_.size(); i < size; ++i) matrix_.rows[i].name = name_of_nic(i);
    matrix_.has_header = !columns_.empty();
    if (legend_has_pcie_ && !legend_has_nvlink_) matrix_.shows_nvlink = false;
    return std::move(matrix_);
  }

 private:
  [[noreturn]] void fail(const Line& line, const std::string& message) const {
    throw InputError({file_, line.number}, message);
  }

  void read_row(int number, WordSpan words, std::size_t first_cell) {
    if (first_cell > 0) {  // or else a terminal has wrapped the last row
      const std::string& label = words[first_cell - 1];
      std::vector<Line>& rows = number_after(label, "GPU") ? gpus_ : nics_;
      last_ = &rows.emplace_back(Line{number, label});
      if (rows.size() > most_rows)
        fail(*last_, fmt::format("the matrix is past the limit of {} devices", most_rows));
    }
    last_->append(words.subspan(first_cell));
  }

  void read_other(WordSpan words) {
    const bool wrapped =
        last_ != nullptr && words[0].find_first_not_of("0123456789,-N/A") == std::string::npos;
    if (wrapped) return last_->append(words);
    last_ = nullptr;
    if (const auto rest = after(words, {"GPU0"}); rest && gpus_.empty()) {
      columns_.assign(rest->begin() - 1, std::ranges::find(*rest, "CPU"));
      has_numa_column_ = after(words, {"NUMA", "Affinity"}).has_value();
    }
    if (after(words, {"topo", "-mp"}) && gpus_.empty()) matrix_.shows_nvlink = false;
    legend_has_pcie_ = legend_has_pcie_ || after(words, {"PIX", "="});
    legend_has_nvlink_ = legend_has_nvlink_ || after(words, {"NV#"});
    if (words.size() >= 2 && words.end()[-2].starts_with("NIC") && words.end()[-2].ends_with(':'))
      nic_names_.emplace(split(words.end()[-2], ':').front(), words.back());
    const bool names_maker = after(words, {"NVIDIA"}) || after(words, {"Tesla"}) || after(words, {"GeForce"});
    if (names_maker && matrix_.product.empty() && recognise_gpu(join(words)) != nullptr)
      matrix_.product = join(words);
  }

  void check_gpu_rows() const {
    const auto is_gpu = [](const std::string& label) { return label.find("GPU") != std::string::npos; };
    const auto columns = static_cast<std::size_t>(std::ranges::count_if(columns_, is_gpu));
    for (std::size_t i = 0; i < gpus_.size(); ++i) {
      const Line& row = gpus_[i];
      if (!row.rest.empty() && (row.rest[0] == "OK" || row.rest[0].ends_with("NS")))
        fail(row,
             "this is the matrix of 'nvidia-smi topo -p2p', which shows no links; use 'nvidia-smi topo -m'");
      if (row.label != fmt::format("GPU{}", i))
        fail(row, fmt::format("found {}, expected the row of GPU{}", row.label, i));
      if (row.cells.size() != gpus_.front().cells.size() || row.cells.size() < gpus_.size()) {
        fail(row,
             fmt::format(
                 "this row has {} cells such as X, NV4, PIX or SYS{}, and {} are needed; was it cut short?",
                 row.cells.size(), row.rest.empty() ? "" : " before " + quote(row.rest[0]),
                 std::max(gpus_.size(), gpus_.front().cells.size())));
      }
      if (row.cells[i].distance != Distance::self)
        fail(row, fmt::format("cell {} of this row should be X", i + 1));
    }
    const std::vector<Cell>& first = gpus_.front().cells;
    const bool links_to_missing = std::any_of(first.begin() + std::ssize(gpus_), first.end(),
                                              [](const Cell& cell) { return cell.nvlinks > 0; });
    if (columns > gpus_.size() || links_to_missing)
      fail(gpus_.back(), "the matrix has more GPUs than rows for them; was it cut short?");
  }

  /// Fills a device's row and column.
  void enter(std::size_t index, const Line& line) {
    matrix_.rows[index].line = line.number;
    for (std::size_t other = 0; other < std::min(line.cells.size(), matrix_.rows.size()); ++other) {
      Cell& cell = matrix_.rows[index].cells[other];
      if (cell != Cell() && cell != line.cells[other]) {
        fail(line, fmt::format("cell {} of this row differs from its mirror image in line {}", other + 1,
                               matrix_.rows[other].line));
      }
      cell = matrix_.rows[other].cells[index] = line.cells[other];
    }
  }

  void read_affinity(const Words& rest, SmiMatrix::Row& row) const {
    if (rest.empty() || rest[0].find_first_not_of("0123456789,-") != std::string::npos) return;
    row.cpus = rest[0];
    if (rest.size() > 1 && (has_numa_column_ || columns_.empty())) row.numa_node = parse_count(rest[1]);
    if (row.numa_node > 4095) row.numa_node.reset();
  }

  std::string name_of_nic(std::size_t index) const {
    const std::size_t nic = index - gpus_.size();
    std::string label = nic < nics_.size()        ? nics_[nic].label
                        : index < columns_.size() ? columns_[index]
                                                  : "";
    if (!label.empty() && !number_after(label, "NIC")) return label;
    const auto name = nic_names_.find(fmt::format("NIC{}", nic));
    return name != nic_names_.end() ? name->second : "";
  }

  const std::string& file_;
  Warnings& warnings_;
  SmiMatrix matrix_;
  Words columns_;  // the header's devices
  bool has_numa_column_ = false;
  std::vector<Line> gpus_;
  std::vector<Line> nics_;
  Line* last_ = nullptr;  // while rows follow one another
  std::map<std::string, std::string> nic_names_;
  bool legend_has_pcie_ = false;
  bool legend_has_nvlink_ = false;
};

}  // namespace

std::optional<SmiMatrix> parse_smi_matrix(std::span<const LogLine> lines, const std::string& file,
                                          Warnings& warnings) {
  Parser parser(file, warnings);
  for (const LogLine& line : lines) {
    if (!parser.read(line)) break;
  }
  return parser.finish();
}

}  // namespace collsim::inline hardware
