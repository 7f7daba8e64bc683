#include "model/scenario/trace/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "model/base/command_files.hpp"
#include "model/base/file_kinds.hpp"
#include "model/base/parallel.hpp"
#include "model/scenario/keys.hpp"
#include "model/scenario/trace/activities.hpp"
#include "model/scenario/trace/kineto.hpp"

namespace collsim::inline scenario {
namespace {

namespace fs = std::filesystem;

constexpr int largest_world = 1 << 20;

bool starts_as_trace(std::string_view start) {
  const auto has = [&](std::string_view mark) { return start.find(mark) != std::string_view::npos; };
  return has("\"traceEvents\"") || has("\"schemaVersion\"") || has("\"ph\"");
}

bool is_trace(const std::string& path) {
  bool found = false;
  try {
    stream_input_file(path, {}, [&](const NextBlock& next) { found = starts_as_trace(next()); });
  } catch (const InputError&) {
    return false;
  }
  return found;
}

/// A folder may also hold logs, scripts and results. A file that is named as a trace must be one.
std::vector<std::string> traces_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = lower_case(entry.path().filename().string());
    if (name.starts_with('.') || !entry.is_regular_file(unreadable)) continue;
    if (name.ends_with(".json.gz") || name.ends_with(".trace.json") ||
        (name.ends_with(".json") && is_trace(entry.path())))
      paths.push_back(entry.path());
  }
  // rank2 comes before rank10.
  std::ranges::sort(paths, [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  return paths;
}

std::vector<std::string> list_files(const Value& paths) {
  std::vector<std::string> files;
  for (const Value& item : read_items(paths, workload_keys().find("trace")->type, "file")) {
    const std::string path = item.as_path();
    std::error_code unreadable;  // which reading it reports
    const std::vector<std::string> found =
        fs::is_directory(path, unreadable) ? traces_in(path) : std::vector{path};
    if (found.empty())
      item.fail(fmt::format("the folder {} holds no PyTorch trace, which would end in .json or .json.gz",
                            quote(path)));
    files.insert(files.end(), found.begin(), found.end());
  }
  if (std::ssize(files) > most_trace_files)
    paths.fail(fmt::format("{} files are past the limit of {}; some ranks can stand for the rest",
                           files.size(), most_trace_files));
  return files;
}

std::string describe_steps(const RankRecord& rank) {
  if (rank.steps.empty()) return "no steps";
  return rank.steps.size() == 1 ? quote(rank.steps.front().name)
                                : quote(rank.steps.front().name) + " to " + quote(rank.steps.back().name);
}

void require_one_run(const RankRecord& first, const RankRecord& other) {
  const auto refuse = [&](const std::string& own, const std::string& theirs) {
    throw InputError({other.file},
                     fmt::format("it has {} where {} has {}, so they are not of one recording; list the "
                                 "files of one under `workload.trace`",
                                 own, first.file, theirs));
  };
  const auto world = [](const RankRecord& rank) {
    return rank.world_size ? fmt::format("a world size of {}", *rank.world_size) : "no world size";
  };
  if (other.world_size != first.world_size) refuse(world(other), world(first));
  if (!std::ranges::equal(first.steps, other.steps, {}, &ProfilerStep::name, &ProfilerStep::name))
    refuse(describe_steps(other), describe_steps(first));
}

}  // namespace

bool holds_traces(const std::string& path) {
  std::error_code unreadable;
  return fs::is_directory(path, unreadable) ? !traces_in(path).empty() : is_trace(path);
}

RankRecord read_rank(const NextBlock& next, const std::string& file) {
  std::string_view start = next();
  if (!starts_as_trace(start)) {
    refuse_binary_kind(start, file);
    const std::optional<std::string_view> kind = kind_of_file(start);
    throw InputError({file},
                     fmt::format("found {}, expected a trace of PyTorch's profiler",
                                 start.empty() ? "an empty file" : kind.value_or("no `traceEvents`")));
  }
  KinetoReader reader(file);
  const JsonRecord document =
      stream_json([&] { return start.empty() ? next() : std::exchange(start, {}); }, file,
                  [&](std::string_view list, const JsonRecord& record) { reader.take(list, record); });
  return record_of(reader.finish(document));
}

Recording join_ranks(std::vector<RankRecord> ranks) {
  Recording recording{{}, ranks.front().world_size};
  for (const RankRecord& rank : ranks) require_one_run(ranks.front(), rank);
  if (!std::ranges::all_of(ranks, [](const RankRecord& rank) { return rank.rank.has_value(); })) {
    recording.assumptions.emplace_back(
        "the files state no ranks, so they are those from 0, in the order of their names");
    for (int i = 0; i < std::ssize(ranks); ++i) ranks[i].rank = i;
  }
  std::ranges::stable_sort(ranks, {}, &RankRecord::rank);
  if (const auto twice = std::ranges::adjacent_find(ranks, {}, &RankRecord::rank); twice != ranks.end()) {
    throw InputError({(twice + 1)->file},
                     fmt::format("it is of rank {}, as is {}; give one file for each rank",
                                 twice->rank.value(), twice->file));
  }
  if (recording.world_size > largest_world)
    throw InputError({ranks.front().file},
                     fmt::format("its world size is past the limit of {}", largest_world));
  const int world = recording.world_size.value_or(largest_world);
  for (const RankRecord& rank : ranks) {
    if (rank.rank < 0 || rank.rank >= world)
      throw InputError({rank.file}, fmt::format("its rank, {}, is not among {}", rank.rank.value(), world));
  }
  if (ranks.front().steps.empty())
    recording.assumptions.emplace_back(
        "the trace marks no steps, so all of it is one; call step() on the profiler to mark them");
  recording.ranks = std::move(ranks);
  return recording;
}

std::shared_ptr<const Recording> read_recording(const Value& paths) {
  const std::vector<std::string> files = list_files(paths);
  const Location& where = paths.where();
  const std::function<Recording()> read = [&] {
    std::vector<RankRecord> ranks(files.size());
    parallel_for(files.size(), where.files ? where.files->threads : 1, [&](std::size_t i) {
      stream_input_file(files[i], where,
                        [&](const NextBlock& next) { ranks[i] = read_rank(next, files[i]); });
    });
    return join_ranks(std::move(ranks));
  };
  if (!where.files) return std::make_shared<Recording>(read());
  std::string name = "traces";
  for (const std::string& file : files) name += '\0' + file;
  return where.files->read_once(name, read);
}

}  // namespace collsim::inline scenario
