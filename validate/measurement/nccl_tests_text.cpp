#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/input/log_lines.hpp"
#include "model/units/text.hpp"
#include "validate/measurement/nccl_tests.hpp"

namespace collsim {
namespace {

std::optional<std::int64_t> whole_number(std::string_view word, double least, double most) {
  const auto number = parse_number(word);
  if (!number || *number != std::floor(*number) || *number < least || *number > most) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

/// mpirun's --tag-output puts "[1,0]<stdout>:" before each piece of a row that is flushed.
Words without_tags(const Words& words) {
  constexpr std::string_view tag_end = "]<stdout>:";
  Words clean;
  for (std::string_view word : words) {
    for (std::size_t end = word.find(tag_end); end != std::string_view::npos; end = word.find(tag_end)) {
      const std::size_t start = std::min(word.rfind('[', end), end);
      if (start > 0) clean.emplace_back(word.substr(0, start));
      word.remove_prefix(end + tag_end.size());
    }
    if (!word.empty()) clean.emplace_back(word);
  }
  return clean;
}

/// Reads `size count type [redop]`, and returns the words after them.
std::optional<WordSpan> read_row_head(WordSpan words, TestRow& row) {
  for (; words.size() >= 3; words = words.subspan(1)) {
    const auto size = whole_number(split(words[0], ':').back(), 0, 1e15);
    const auto count = whole_number(words[1], 0, 1e15);
    const auto type = size && count ? find_name(words[2], data_type_names) : std::nullopt;
    if (!type) continue;
    row = {Bytes(*size), *count, static_cast<DataType>(*type)};
    words = words.subspan(3);
    if (words.empty() || parse_number(words[0])) return words;
    if (const auto op = find_name(words[0], reduce_op_names)) row.op = static_cast<ReduceOp>(*op);
    return words.subspan(1);
  }
  return std::nullopt;
}

/// Reads `time algbw busbw #wrong`. That algbw is size over time tells them from any other four numbers.
bool read_row_times(WordSpan words, TestRow& row) {
  if (words.size() < 4) return false;
  const auto time = parse_number(words[0]);
  const auto algbw = parse_number(words[1]);
  const auto busbw = parse_number(words[2]);
  if (!time || !algbw || !busbw || *time < 0.01 || *time > 1e12) return false;
  if (std::abs(row.size.real() / *time / 1e3 - *algbw) > 0.006 + 0.01 * *algbw) return false;
  const auto check = parse_number(words[3]);
  if (!check && words[3] != "N/A") return false;
  row.time = Time::from_us(*time);
  row.algbw = Rate::from_gigabytes(*algbw);
  row.busbw = Rate::from_gigabytes(*busbw);
  row.wrong = check && *check >= 1;  // Before 2.13 this column is a rounding error, far below 1.
  if (check && words.size() >= 8) row.checked_in_place = std::ranges::count(words, "N/A") == 0;
  if (words.size() == 8 && parse_number(words[7]) >= 1) row.wrong = true;
  return true;
}

class TextReader {
 public:
  TextReader(const std::string& file, Warnings& warnings) : file_(file), warnings_(warnings) {}

  void read(const LogLine& line) {
    line_ = line.number;
    if (!read_row(without_tags(line.program))) read_header(line.program);
    lines_.push_back(line);
  }

  std::vector<TestRun> finish() {
    start_run();
    return std::move(runs_);
  }

 private:
  /// How far a run's output has come. To see a stage again is to see another run.
  enum class Stage { nothing, banner, program, options, table };

  void reach(Stage stage) {
    if (stage <= stage_) start_run();
    if (stage_ == Stage::nothing) run_.where = {file_, line_};
    stage_ = stage;
  }

  void start_run() {
    drop_unfinished_row();
    if (broken_rows_ > 0 && run_.unusual.empty()) {
      warnings_.add({file_, first_broken_line_},
                    fmt::format("this row is cut short, or its algbw is not size / time, so it is left out{}",
                                broken_rows_ > 1 ? fmt::format(" with {} more", broken_rows_ - 1) : ""));
    }
    run_.log = read_debug_log(lines_);
    lines_.clear();
    if (run_.log.version) run_.nccl = run_.log.version;
    run_.env = run_.log.env;
    if (stage_ != Stage::nothing) runs_.push_back(std::move(run_));
    run_ = {};
    stage_ = Stage::nothing;
    broken_rows_ = 0;
  }

  void drop_unfinished_row() {
    if (unfinished_ && unfinished_->size > Bytes() && broken_rows_++ == 0) first_broken_line_ = row_line_;
    unfinished_.reset();
  }

  bool read_row(WordSpan words) {
    TestRow row;
    if (const auto rest = read_row_head(words, row)) {
      drop_unfinished_row();
      if (stage_ != Stage::table) reach(Stage::table);
      row_line_ = line_;
      const auto root = rest->empty() ? std::nullopt : whole_number(rest->front(), -1, 1e7);
      const bool timed_after_root = root && read_row_times(rest->subspan(1), row);
      const bool timed = timed_after_root || read_row_times(*rest, row);
      if (root && *root >= 0 && (timed_after_root || !timed)) row.root = static_cast<int>(*root);
      unfinished_ = row;
      if (timed) finish_row();
      return true;
    }
    // The times follow on a later line if anything was printed while they were being measured.
    for (; unfinished_ && !words.empty(); words = words.subspan(1)) {
      if (words.size() < 4 || words[1].find('.') == std::string::npos || !read_row_times(words, *unfinished_))
        continue;
      finish_row();
      return true;
    }
    return false;
  }

  void finish_row() {
    if (unfinished_->size > Bytes()) run_.rows.push_back(*unfinished_);
    unfinished_.reset();
  }

  void read_header(WordSpan words) {
    if (after(words, {"nccl-tests", "version"})) {
      reach(Stage::banner);
      if (words.back().starts_with("nccl-library="))
        run_.nccl = parse_version(split(words.back(), '=').back());
    } else if (after(words, {"Collective", "test", "starting:"})) {
      reach(Stage::program);
      run_.program = word_after(words, {"starting:"});
    } else if (after(words, {"nThread"}) && after(words, {"nGpus"})) {
      reach(Stage::options);
      read_options(words);
    } else if (after(words, {"size", "count", "type"})) {
      reach(Stage::table);
      run_.op_heading = after(words, {"redop"}).has_value();
      run_.root_heading = after(words, {"root"}).has_value();
      if (after(words, {"cputime"})) run_.unusual = "it shows the time to enqueue (-C)";
    } else if (after(words, {"Blocking", "Enabled:"})) {
      run_.other_loop = "it waits after each call (-z)";
    } else if (count_after(words, {"Rank"}) && count_after(words, {"Pid"})) {
      if (stage_ == Stage::table) reach(Stage::options);
      read_device(words);
    }
  }

  void read_options(WordSpan words) {
    run_.gpus_per_thread = count_after(words, {"nGpus"});
    run_.iterations = count_after(after(words, {"warmup", "iters:"}).value_or(words), {"iters:"});
    run_.cuda_graph = count_after(words, {"graph:"}) > 0;
    if (count_after(words, {"agg", "iters:"}) > 1) run_.other_loop = "it groups several calls in one (-m)";
  }

  void read_device(WordSpan words) {
    if (count_after(words, {"Group"}) > 0) run_.unusual = "several groups ran at once (NCCL_TESTS_SPLIT)";
    run_.hosts.push_back(word_after(*after(words, {"Pid"}), {"on"}));
    if (const auto device = after(words, {"device"}); device && device->size() > 2 && run_.gpu.empty())
      run_.gpu = join(device->subspan(2));
  }

  const std::string& file_;
  Warnings& warnings_;
  std::vector<TestRun> runs_;
  TestRun run_;
  std::vector<LogLine> lines_;  // of that run
  Stage stage_ = Stage::nothing;
  std::optional<TestRow> unfinished_;
  int line_ = 0;
  int row_line_ = 0;
  int broken_rows_ = 0;
  int first_broken_line_ = 0;
};

}  // namespace

std::vector<TestRun> read_nccl_tests_text(std::string_view text, const std::string& file,
                                          Warnings& warnings) {
  TextReader reader(file, warnings);
  for (const LogLine& line : split_log(text, file)) reader.read(line);
  return reader.finish();
}

}  // namespace collsim
