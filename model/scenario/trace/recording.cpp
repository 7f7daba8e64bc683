#include "model/scenario/trace/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "model/base/command_files.hpp"
#include "model/base/file_kinds.hpp"
#include "model/base/parallel.hpp"
#include "model/scenario/keys.hpp"
#include "model/scenario/trace/activities.hpp"
#include "model/scenario/trace/flight_recorder.hpp"
#include "model/scenario/trace/kineto.hpp"
#include "model/scenario/trace/logged_groups.hpp"
#include "model/scenario/trace/trace_files.hpp"

namespace collsim::inline scenario {
namespace {

namespace fs = std::filesystem;

constexpr int largest_world = 1 << 20;

std::vector<std::string> list_files(const Value& paths) {
  std::vector<std::string> files;
  for (const Value& item : read_items(paths, workload_keys().find("trace")->type, "file")) {
    const std::string path = item.as_path();
    std::error_code unreadable;  // which reading it reports
    const std::vector<std::string> found =
        fs::is_directory(path, unreadable) ? traces_in(path) : std::vector{path};
    if (found.empty())
      item.fail(
          fmt::format("the folder {} holds no PyTorch trace, which would end in .json or .json.gz, no "
                      "flight recorder's dump, and no log of a job with NCCL_DEBUG_SUBSYS=INIT,COLL",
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
  if (ranks.front().kind == RecordKind::profile && ranks.front().steps.empty())
    recording.assumptions.emplace_back(
        "the trace marks no steps, so all of it is one; call step() on the profiler to mark them");
  recording.ranks = std::move(ranks);
  return recording;
}

/// A file fills one of these.
struct FileContents {
  std::optional<RankRecord> profile;
  std::optional<CallList> dump;
  std::vector<LoggedRank> logged;
};

FileContents read_contents(const NextBlock& next, const std::string& file) {
  const std::string_view start = next();
  std::string_view unread = start;
  const NextBlock again = [&] { return unread.empty() ? next() : std::exchange(unread, {}); };
  switch (kind_of_start(start)) {
    case TraceFileKind::profile: {
      KinetoReader reader(file);
      const JsonRecord document = stream_json(
          again, file, [&](std::string_view list, const JsonRecord& record) { reader.take(list, record); });
      return {.profile = record_of(reader.finish(document))};
    }
    case TraceFileKind::flight_recorder: return {.dump = read_flight_recorder(again, file)};
    case TraceFileKind::pickle:
      throw InputError(
          {file},
          "it is a pickle, which is not read. Write the flight recorder's dump as JSON, from "
          "torch._C._distributed_c10d._dump_nccl_trace_json(), or convert a file that you trust: "
          "python3 -c 'import json, pickle, sys; json.dump(pickle.load(sys.stdin.buffer), "
          "sys.stdout)' < DUMP > rank0.json");
    default: break;
  }
  refuse_binary_kind(start, file);
  const std::string_view kind =
      start.empty() ? "an empty file" : kind_of_file(start).value_or("no `traceEvents`");
  std::vector<LoggedRank> logged = read_coll_log(again, file);
  if (logged.empty()) {
    throw InputError({file},
                     fmt::format("found {}, expected a trace of PyTorch's profiler, a flight recorder's "
                                 "dump, or the calls that NCCL_DEBUG_SUBSYS=INIT,COLL logs",
                                 kind));
  }
  return {.logged = std::move(logged)};
}

Recording join_contents(std::vector<FileContents> contents, const std::vector<std::string>& files) {
  std::vector<RankRecord> profiles;
  std::vector<CallList> lists;
  std::vector<LoggedRank> logged;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    FileContents& one = contents[i];
    if (one.profile) profiles.push_back(std::move(*one.profile));
    if (one.dump) lists.push_back(std::move(*one.dump));
    std::ranges::move(one.logged, std::back_inserter(logged));
    if (std::ranges::count(std::array{profiles.empty(), lists.empty(), logged.empty()}, false) > 1)
      throw InputError({files[i]},
                       fmt::format("it is of another kind than {}; give only the profiler's traces, "
                                   "only a flight recorder's dumps, or only NCCL's logs",
                                   files.front()));
  }
  if (!profiles.empty()) return join_ranks(std::move(profiles));
  std::vector<std::string> assumptions{
      "the files show no compute and no steps, so all their calls, one after another, are one step"};
  std::optional<int> ranks_per_host;
  if (logged.empty()) {
    number_dumps(lists, assumptions);
  } else {
    ranks_per_host = count_ranks_per_host(logged);
    lists = lists_of_logged(std::move(logged), assumptions);
  }
  std::vector<UnmetCall> unmet;
  Recording recording = join_ranks(records_of_lists(std::move(lists), unmet, assumptions));
  recording.ranks_per_host = ranks_per_host;
  recording.unmet = std::move(unmet);
  recording.assumptions.insert(recording.assumptions.begin(), assumptions.begin(), assumptions.end());
  return recording;
}

}  // namespace

bool holds_traces(const std::string& path) {
  std::error_code unreadable;
  return fs::is_directory(path, unreadable) ? !traces_in(path).empty() : is_trace(path);
}

Recording read_recording(const std::vector<std::string_view>& texts) {
  std::vector<std::string> files;
  std::vector<FileContents> contents;
  for (std::string_view text : texts) {
    files.push_back(fmt::format("rank{}", files.size()));
    contents.push_back(read_contents([&] { return std::exchange(text, {}); }, files.back()));
  }
  return join_contents(std::move(contents), files);
}

std::shared_ptr<const Recording> read_recording(const Value& paths) {
  const std::vector<std::string> files = list_files(paths);
  const Location& where = paths.where();
  const std::function<Recording()> read = [&] {
    std::vector<FileContents> contents(files.size());
    parallel_for(files.size(), where.files ? where.files->threads : 1, [&](std::size_t i) {
      stream_input_file(files[i], where,
                        [&](const NextBlock& next) { contents[i] = read_contents(next, files[i]); });
    });
    return join_contents(std::move(contents), files);
  };
  if (!where.files) return std::make_shared<Recording>(read());
  std::string name = "traces";
  for (const std::string& file : files) name += '\0' + file;
  return where.files->read_once(name, read);
}

}  // namespace collsim::inline scenario
