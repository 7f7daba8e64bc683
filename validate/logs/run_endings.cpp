#include "validate/logs/run_endings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "validate/logs/table_row.hpp"

namespace collsim::logs {
namespace {

constexpr std::string_view without_mpi =
    "nccl-tests was built without MPI=1, or the launcher is not that of its MPI";

/// Where copies print at once with no labels, headers and footers nest as brackets do. Returns, for the first
/// header of each such tangle, the place of its last footer.
std::map<std::size_t, std::size_t> find_tangles(const std::vector<PrintedRun>& source) {
  std::map<std::size_t, std::size_t> tangles;
  std::vector<std::size_t> open;
  std::optional<std::size_t> last_header;
  for (std::size_t i = 0; i < source.size(); ++i) {
    if (source[i].label) open.push_back(last_header.emplace(i));
    if (!source[i].has_footer || open.empty()) continue;
    if (open.back() < last_header) tangles[open.back()] = i;
    open.pop_back();
  }
  return tangles;
}

/// Nobody can tell whose each row is, so none is kept.
PrintedRun one_run_for(std::span<const PrintedRun> tangle) {
  const auto copies =
      std::ranges::count_if(tangle, [](const PrintedRun& one) { return one.label.has_value(); });
  std::set<std::string> processes;
  PrintedRun merged{.run = {.where = tangle.front().run.where}, .has_footer = true};
  for (const PrintedRun& part : tangle) {
    processes.insert(part.processes.begin(), part.processes.end());
    if (!part.failed_footer.empty()) merged.failed_footer = part.failed_footer;
  }
  if (std::ssize(processes) <= copies) {
    merged.run.failure = fmt::format(
        "{} processes each ran a test of their own, and their rows are mixed: {}", copies, without_mpi);
  } else {
    merged.run.unusual =
        fmt::format("the rows of {} jobs are mixed; give each a file, or a prefix to its lines", copies);
  }
  return merged;
}

std::vector<PrintedRun> untangled(std::vector<PrintedRun> source) {
  const auto tangles = find_tangles(source);
  std::vector<PrintedRun> runs;
  for (std::size_t i = 0; i < source.size(); ++i) {
    const auto tangle = tangles.find(i);
    if (tangle == tangles.end()) {
      runs.push_back(std::move(source[i]));
      continue;
    }
    // The lines that come before the copies' options.
    while (!runs.empty() && !runs.back().label && !runs.back().has_footer && runs.back().run.rows.empty())
      runs.pop_back();
    runs.push_back(one_run_for(std::span(source).subspan(i, tangle->second + 1 - i)));
    i = tangle->second;
  }
  return runs;
}

/// The rank in a label of mpirun's, "[1,3]<stdout>:" or "[3]", or of srun's, "3:".
std::optional<int> rank_in(std::string_view label) {
  if (label.starts_with('[')) return parse_count(split(label.substr(1, label.find(']') - 1), ',').back());
  return label.ends_with(':') ? parse_count(label.substr(0, label.size() - 1)) : std::nullopt;
}

/// Whether the rows are those of the ranks listed. People often paste only the start of a long list.
bool lists_all(const PrintedRun& one) {
  if (one.run.rows.empty()) return false;
  const TestRow& row = fastest_row(one.run);
  const auto ranks = static_cast<int>(one.run.hosts.size());
  return has_bus_factor(row, bus_factor(Collective::all_reduce, ranks)) ||
         has_bus_factor(row, bus_factor(Collective::all_gather, ranks));
}

/// Of the processes of one job, only the first prints a header.
void find_unjoined_processes(std::vector<PrintedRun>& runs) {
  const auto rank_of = [](const PrintedRun& one) {
    return one.label && one.processes.size() == 1 ? rank_in(*one.label) : std::nullopt;
  };
  const bool others_print =
      std::ranges::any_of(runs, [&](const PrintedRun& one) { return rank_of(one) > 0; });
  const std::string finding = "each process that the launcher started ran a test of its own";
  for (PrintedRun& one : runs) {
    const bool labelled = others_print && rank_of(one);
    // srun is also how one tests many nodes, each by itself.
    const bool by_mpirun = labelled && (one.label->starts_with('[') || one.run.hosts.size() == 1);
    if (one.first_ranks.size() > 1) one.run.rows.clear();
    if (by_mpirun || one.first_ranks.size() > 1 ||
        (one.launched > 1 && one.processes.size() == 1 && lists_all(one))) {
      one.run.failure = fmt::format("{}: {}", finding, without_mpi);
    } else if (labelled) {
      one.run.doubt =
          fmt::format("{}, so no network was tested; if one was meant to be, {}", finding, without_mpi);
    }
  }
}

/// As where a script repeats the footers in a summary.
bool is_bare_footer(const PrintedRun& one) {
  const TestRun& run = one.run;
  return one.has_footer && !one.label && !one.message && one.failed_footer.empty() && run.rows.empty() &&
         run.hosts.empty() && run.failure.empty() && run.unusual.empty();
}

bool broke_off(const PrintedRun& one) {
  return !one.has_footer &&
         (one.message || one.stops_early || (one.run.rows.empty() && one.run.unusual.empty()));
}

std::string describe_break(const PrintedRun& one) {
  const std::vector<TestRow>& rows = one.run.rows;
  const std::string when = rows.empty() ? "before its first row" : "after " + describe_size(rows.back().size);
  if (one.message)
    return fmt::format("it died {}: line {} says {}", when, one.message->line, one.message->quoted);
  return fmt::format(
      "the log ends {} with no footer, so the run hung, was killed or is cut short{}", when,
      one.last_warning.empty() ? "" : "; NCCL's last warning is " + quote_message(one.last_warning));
}

std::string describe_failure(const PrintedRun& one) {
  std::string wrong = describe_wrong_data(one.run);
  if (broke_off(one)) return wrong + (wrong.empty() ? "" : ", and ") + describe_break(one);
  if (!wrong.empty()) return wrong;
  if (!one.failed_footer.empty()) return "its footer says " + quote_message(one.failed_footer);
  return one.run.rows.empty() && one.run.unusual.empty() ? "it has no complete row" : "";
}

}  // namespace

std::string quote_message(std::string_view line) {
  constexpr std::size_t longest = 300;
  return "'" + std::string(line.substr(0, longest)) + (line.size() > longest ? "...'" : "'");
}

std::string describe_wrong_data(const TestRun& run) {
  const auto wrong = static_cast<int>(std::ranges::count_if(run.rows, &TestRow::wrong));
  if (wrong == 0) return "";
  return fmt::format("nccl-tests found WRONG DATA in {}, first at {}", count_of(wrong, "row"),
                     to_string(std::ranges::find_if(run.rows, &TestRow::wrong)->size));
}

std::vector<TestRun> settle_endings(std::vector<std::vector<PrintedRun>> sources, Warnings& warnings) {
  std::vector<PrintedRun> printed;
  for (std::vector<PrintedRun>& source : sources)
    std::ranges::move(untangled(std::move(source)), std::back_inserter(printed));
  std::erase_if(printed, is_bare_footer);
  find_unjoined_processes(printed);

  // A message beside a run that reached its footer is about another: a host that was never reached, a run
  // that died before its header, or one that printed nothing more.
  std::optional<PrintedRun> stray;
  std::vector<TestRun> runs;
  for (PrintedRun& one : printed) {
    if (one.run.failure.empty()) one.run.failure = describe_failure(one);
    if (one.has_footer && one.message && one.run.failure.empty() && !stray)
      stray = PrintedRun{.run = {.where = {one.run.where.file, one.message->line}}, .message = one.message};
    runs.push_back(std::move(one.run));
  }
  if (!stray) return runs;
  stray->run.failure = "beside the runs that ended, something died: " + stray->message->quoted;
  if (std::ranges::all_of(runs, [](const TestRun& run) { return run.failure.empty(); })) {
    runs.push_back(std::move(stray->run));
  } else {
    warnings.add(stray->run.where, stray->run.failure);
  }
  return runs;
}

}  // namespace collsim::logs
