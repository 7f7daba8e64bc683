#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model/base/log_lines.hpp"
#include "model/base/unit_text.hpp"
#include "validate/logs/echoed_command.hpp"
#include "validate/logs/log_sources.hpp"
#include "validate/logs/nccl_tests.hpp"
#include "validate/logs/run_endings.hpp"
#include "validate/logs/shown_wiring.hpp"
#include "validate/logs/table_row.hpp"

namespace collsim::logs {
namespace {

/// Whether a line says that a job died, in the words of nccl-tests, the system, MPI, Slurm or pdsh. NCCL's
/// own warnings do not: healthy runs print some too.
bool reports_failure(std::string_view line) {
  static constexpr auto fatal = std::to_array<std::string_view>(
      {// nccl-tests, and RCCL's copy of it
       "Test NCCL failure", "Test CUDA failure", "Test HIP failure", "Test failure", "Test timeout",
       "Invalid number of GPUs", "Incompatible NCCL versions", "[KERNEL_LAUNCH_ERROR]",
       // the shell, the C++ runtime and UCX
       "Segmentation fault", "Bus error", "(core dumped)", "terminate called", "Caught signal",
       // Open MPI and MPICH
       "Process received signal", "exited on signal", "exited with non-zero status", "non-zero exit code",
       "MPI_ABORT was invoked", "An error occurred in MPI_", "Fatal error in MPI_", "Fatal error in PMPI_",
       "BAD TERMINATION", "unable to launch the specified application", "not enough slots available",
       "unable to reliably start", "lost communication with", "time limit for job execution",
       // Slurm and pdsh
       "CANCELLED AT", "Exited with exit code", ": Killed", ": Terminated", ": Aborted", ": Out Of Memory",
       "oom-kill event", "oom_kill event", "launch failed", "Unable to allocate resources",
       "Unable to create step", "ssh exited with exit code"});
  // A script may get over these, unless they concern the test itself.
  static constexpr auto fatal_to_the_test = std::to_array<std::string_view>(
      {"command not found", "No such file or directory", "Permission denied",
       "error while loading shared libraries", "symbol lookup error", " Killed ", " Terminated "});
  const auto holds = [&](std::string_view phrase) { return line.find(phrase) != std::string_view::npos; };
  return line == "Killed" || line == "Terminated" || std::ranges::any_of(fatal, holds) ||
         ((holds("_perf:") || holds("_perf ")) && std::ranges::any_of(fatal_to_the_test, holds));
}

/// The sizes that a header announces.
struct Steps {
  double last = 0;
  double step = 0;
  bool by_factor = false;

  bool go_past(Bytes size) const {
    const double next = by_factor ? size.real() * step : size.real() + step;
    // A test with blocks rounds each size down a little.
    return step > 0 && next <= last && size.real() < 0.999 * last;
  }
};

class TextReader {
 public:
  TextReader(const std::string& file, Warnings& warnings) : file_(file), warnings_(warnings) {}

  std::vector<PrintedRun> read(std::span<const LogLine> lines) && {
    const LogLine* first = lines.data();  // of the run
    for (const LogLine& line : lines) {
      line_ = line.number;
      const std::size_t before = runs_.size();
      if (!read_row(line.program) && !read_header(line) && !read_footer(line.program))
        read_other(line.program);
      if (line.warning) now_.printed.last_warning = join(line.nccl);
      if (runs_.size() > before) add_debug_log({std::exchange(first, &line), &line});
    }
    if (now_.stage != Stage::nothing || now_.printed.message) {
      end_run();
      add_debug_log({first, lines.data() + lines.size()});
    }
    return std::move(runs_);
  }

 private:
  /// How far a run's output has come. To see a stage again is to see another run.
  enum class Stage { nothing, banner, program, options, table, footer };

  struct RunSoFar {
    Stage stage = Stage::nothing;
    PrintedRun printed;
    Steps steps;
    std::optional<RowInPieces> row;  // the last one begun
    int row_line = 0;
    int broken_rows = 0;
    int first_broken_line = 0;
    bool has_error_column = false;  // as before 2.13, in place of #wrong
  };

  TestRun& run() { return now_.printed.run; }

  void reach(Stage stage) {
    if (stage <= now_.stage) end_run();
    if (now_.stage == Stage::nothing) {
      run().where = {file_, line_};
      take_command();
    }
    now_.stage = stage;
  }

  void take_command() {
    EchoedCommand command = std::exchange(echoed_, {});
    run().flags = command.flags;
    run().launched_on = std::move(command.hosts);
    run().launched_ranks = command.ranks;
    run().device = command.device.value_or(0);
    now_.printed.launched = command.processes;
  }

  void end_run() {
    if (now_.row) {
      const int usual_halves = !run().rows.empty() && run().rows.back().in_place ? 2 : 1;
      const bool cut = now_.row->halves() < usual_halves && run().unusual.empty();
      now_.printed.stops_early = cut || now_.steps.go_past(now_.row->row().size);
    }
    end_row();
    if (now_.broken_rows > 0 && run().unusual.empty()) {
      warnings_.add(
          {file_, now_.first_broken_line},
          fmt::format("this row is cut short, or its algbw is not size / time, so it is left out{}",
                      now_.broken_rows > 1 ? fmt::format(" with {} more", now_.broken_rows - 1) : ""));
    }
    if (now_.stage == Stage::nothing) {
      run().where = {file_, now_.printed.message.value().line};
      run().program = echoed_.program;
      take_command();
    }
    runs_.push_back(std::exchange(now_, {}).printed);
  }

  void add_debug_log(std::span<const LogLine> lines) {
    TestRun& ended = runs_.back().run;
    ended.log = read_debug_log(lines);
    if (ended.log.version) ended.nccl = ended.log.version;
    ended.env = ended.log.env;
    if (!ended.log.plan.system.empty()) ended.wiring = read_logged_wiring(lines, file_, warnings_);
  }

  void end_row() {
    const std::optional<RowInPieces> pieces = std::exchange(now_.row, {});
    if (!pieces || pieces->row().size == Bytes()) return;
    if (pieces->halves() > 0) {
      run().rows.push_back(pieces->row());
    } else if (now_.broken_rows++ == 0) {
      now_.first_broken_line = now_.row_line;
    }
  }

  bool read_row(WordSpan words) {
    std::optional<RowInPieces> started = RowInPieces::start(words);
    if (!started) return now_.row && now_.row->resume(words);
    if (now_.stage != Stage::table) reach(Stage::table);
    end_row();
    // What ends a run is printed onto the row that it was measuring.
    const bool is_cut = started->halves() < 2;
    now_.row = std::move(started);
    now_.row_line = line_;
    if (is_cut) read_failure(words);
    return true;
  }

  bool read_header(const LogLine& line) {
    const WordSpan words = line.program;
    if (after(words, {"nccl-tests", "version"})) {
      reach(Stage::banner);
      if (words.back().starts_with("nccl-library="))
        run().nccl = parse_version(split(words.back(), '=').back());
    } else if (after(words, {"Collective", "test", "starting:"})) {
      reach(Stage::program);
      run().program = word_after(words, {"starting:"});
    } else if (auto label = label_of_header(line)) {
      reach(Stage::options);
      now_.printed.label = std::move(label);
      read_options(words);
    } else if (after(words, {"size", "count", "type"})) {
      reach(Stage::table);
      run().op_heading = after(words, {"redop"}).has_value();
      run().root_heading = after(words, {"root"}).has_value();
      now_.has_error_column = after(words, {"busbw", "error"}).has_value();
      if (after(words, {"cputime"})) run().unusual = "it shows the time to enqueue (-C)";
    } else if (after(words, {"Blocking", "Enabled:"})) {
      if (now_.stage == Stage::nothing || now_.stage > Stage::options) reach(Stage::options);
      run().flags.set('z', 1);
    } else if (const auto most = parse_number(word_after(words, {"Reducing", "maxBytes", "to"}))) {
      now_.steps.last = *most;
    } else if (count_after(words, {"Rank"}) && count_after(words, {"Pid"})) {
      if (now_.stage != Stage::options) reach(Stage::options);
      read_device(words);
    } else {
      return false;
    }
    return true;
  }

  void read_options(WordSpan words) {
    run().gpus_per_thread = count_after(words, {"nGpus"});
    run().iterations = count_after(after(words, {"warmup", "iters:"}).value_or(words), {"iters:"});
    const auto set = [&](char letter, Phrase phrase) {
      if (const auto value = count_after(words, phrase)) run().flags.set(letter, *value);
    };
    set('G', {"graph:"});
    set('m', {"agg", "iters:"});
    set('u', {"unalign:"});
    const std::string step = word_after(words, {"step:"});
    now_.steps = {parse_number(word_after(words, {"maxBytes"})).value_or(0),
                  parse_number(split(step, '(').front()).value_or(0), step.ends_with("(factor)")};
  }

  void read_device(WordSpan words) {
    if (count_after(words, {"Group"}) > 0) run().unusual = "several groups ran at once (NCCL_TESTS_SPLIT)";
    run().hosts.push_back(word_after(*after(words, {"Pid"}), {"on"}));
    const std::string process = run().hosts.back() + " " + word_after(words, {"Pid"});
    now_.printed.processes.insert(process);
    if (count_after(words, {"Rank"}) == 0) now_.printed.first_ranks.insert(process);
    if (run().hosts.size() == 1) run().device = count_after(words, {"device"}).value_or(0);
    if (const auto device = after(words, {"device"}); device && device->size() > 2)
      run().add_gpu(join(device->subspan(2)));
  }

  bool read_footer(WordSpan words) {
    const bool counts_errors = after(words, {"Out", "of", "bounds", "values"}).has_value();
    if (!counts_errors && !after(words, {"Avg", "bus", "bandwidth"})) return false;
    if (counts_errors || now_.stage != Stage::footer) reach(Stage::footer);
    end_row();
    now_.printed.has_footer = true;
    if (!after(words, {"FAILED"})) {
      // What rounding error is too much depends on the type, and only the footer tells.
      for (TestRow& row : run().rows) row.wrong = row.wrong && !(counts_errors && now_.has_error_column);
    } else if (now_.printed.failed_footer.empty()) {
      now_.printed.failed_footer = join(words);
      run().wrong_data = counts_errors;
    }
    return true;
  }

  bool read_failure(WordSpan words) {
    const std::string text = join(words);
    if (!reports_failure(text)) return false;
    if (now_.printed.message) return true;
    const std::string& warning = now_.printed.last_warning;
    now_.printed.message = {
        line_,
        quote_message(text) + (warning.empty() ? "" : ", after NCCL's warning " + quote_message(warning))};
    return true;
  }

  void read_other(WordSpan words) {
    if (read_failure(words)) return;
    if (const auto command = read_echoed_command(words)) echoed_ = *command;
  }

  const std::string& file_;
  Warnings& warnings_;
  std::vector<PrintedRun> runs_;
  RunSoFar now_;
  EchoedCommand echoed_;  // for the next run
  int line_ = 0;
};

}  // namespace

std::vector<TestRun> read_nccl_tests_text(std::string_view text, const std::string& file,
                                          Warnings& warnings) {
  std::vector<std::vector<PrintedRun>> sources;
  for (const std::vector<LogLine>& lines : split_sources(split_log(text, file))) {
    sources.push_back(TextReader(file, warnings).read(lines));
    if (sources.back().empty()) continue;
    const auto matrices = read_pasted_matrices(lines, file, warnings);
    if (!matrices) continue;
    for (PrintedRun& printed : sources.back()) printed.run.wiring = matrices;
  }
  return settle_endings(std::move(sources), warnings);
}

}  // namespace collsim::logs
