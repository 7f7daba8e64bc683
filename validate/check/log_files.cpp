#include "validate/check/log_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <tuple>

#include "model/base/parallel.hpp"
#include "model/hardware/wording.hpp"
#include "validate/logs/load.hpp"

namespace collsim::check {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_files = 200'000;

struct LogFile {
  std::string path;
  Location named_at;
  bool is_in_folder = false;
  std::vector<logs::TestRun> runs;
  Warnings warnings;
  std::string refusal;  // of a file in a folder
};

/// What people keep beside their logs. A launcher's empty file of errors is no failed run.
bool is_beside_logs(const fs::directory_entry& entry) {
  constexpr auto others = std::to_array<std::string_view>(
      {".html", ".sh", ".sbatch", ".slurm", ".yaml", ".yml", ".conf", ".md", ".csv", ".png", ".xml", ".py"});
  const std::string extension = lower_case(entry.path().extension().string());
  return std::ranges::count(others, extension) > 0 || (extension == ".err" && entry.file_size() == 0);
}

std::vector<std::string> logs_in(const Value& folder) {
  std::vector<std::string> paths;
  try {
    for (fs::recursive_directory_iterator entry(folder.as_text()), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file() && !is_beside_logs(*entry)) {
        paths.push_back(entry->path().string());
      }
      if (paths.size() > most_files)
        folder.fail(fmt::format("{} is past the limit of {} files", quote(folder.as_text()), most_files));
    }
  } catch (const fs::filesystem_error& error) {
    folder.fail(fmt::format("cannot read {}: {}", quote(folder.as_text()), error.code().message()));
  }
  std::ranges::sort(paths);
  return paths;
}

/// A script that starts nccl-tests once for each size makes one sweep.
std::vector<logs::TestRun> joined_sweeps(const std::vector<logs::TestRun>& runs) {
  const auto job = [](const logs::TestRun& run) {
    const logs::TestRow& row = run.rows.back();
    return std::tuple(run.where.file, run.program, run.hosts, run.device, run.gpus_per_thread, run.env,
                      run.unusual, run.flags, row.type, row.op, row.root,
                      row.count > 0 ? row.size.count() / row.count : 0);
  };
  std::vector<logs::TestRun> sweeps;
  bool open = false;
  for (const logs::TestRun& run : runs) {
    const bool single = run.rows.size() == 1 && run.failure.empty();
    if (open && single && job(run) == job(sweeps.back()) &&
        run.rows[0].size > sweeps.back().rows.back().size) {
      sweeps.back().rows.push_back(run.rows[0]);
    } else {
      sweeps.push_back(run);
    }
    open = single;
  }
  return sweeps;
}

void read(LogFile& file) {
  try {
    const logs::MeasuredFile read = logs::load_measured_file(file.path, file.named_at, file.warnings);
    if (read.runs.empty()) {
      throw InputError({read.path}, fmt::format("found a file {}, expected the output of nccl-tests",
                                                read.validation ? "from `sim validate`" : "of sweeps"));
    }
    file.runs = joined_sweeps(read.runs);
  } catch (const InputError& error) {
    if (!file.is_in_folder) throw;
    file.refusal = error.what();
  }
}

}  // namespace

std::vector<logs::TestRun> read_logs(const Value& paths, int jobs, Warnings& warnings) {
  std::vector<LogFile> files;
  for (const Value& path : paths.items()) {
    std::error_code unreadable;  // which reading it reports
    if (!fs::is_directory(path.as_text(), unreadable)) {
      files.push_back({path.as_text(), path.where()});
      continue;
    }
    for (std::string& inside : logs_in(path)) files.push_back({std::move(inside), path.where(), true});
  }
  parallel_for(files.size(), jobs, [&](std::size_t i) { read(files[i]); });

  std::vector<logs::TestRun> runs;
  std::vector<std::string> refusals;
  for (LogFile& file : files) {
    std::ranges::move(file.runs, std::back_inserter(runs));
    warnings.add(file.warnings);
    if (!file.refusal.empty()) refusals.push_back(file.refusal);
  }
  if (runs.empty()) {
    throw InputError(fmt::format("found no output of nccl-tests in {}{}",
                                 quote(paths.items().front().as_text()),
                                 refusals.empty() ? "" : "; " + refusals.front()));
  }
  if (!refusals.empty()) {
    warnings.add(fmt::format("no log was found in {}, the first being {}",
                             count_of(static_cast<int>(refusals.size()), "file"), refusals.front()));
  }
  return runs;
}

}  // namespace collsim::check
