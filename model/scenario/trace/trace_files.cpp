#include "model/scenario/trace/trace_files.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "model/base/input_file.hpp"
#include "model/base/spelling.hpp"

namespace collsim::inline scenario {
namespace {

bool has_any_mark(std::string_view text, std::initializer_list<std::string_view> marks) {
  return std::ranges::any_of(
      marks, [&](std::string_view mark) { return text.find(mark) != std::string_view::npos; });
}

/// NCCL's lines may come before the header of nccl-tests, and a job's first call long after its start.
TraceFileKind kind_of_text(std::string_view block, const NextBlock& next) {
  constexpr std::size_t longest_mark = 32;
  constexpr Bytes searched_past_a_call = 16_MiB;
  TraceFileKind kind = TraceFileKind::other;
  std::string text;
  for (Bytes left = largest_file; !block.empty() && left > Bytes(); block = next()) {
    text.erase(0, text.size() - std::min(text.size(), longest_mark));
    text += block;
    if (has_any_mark(text, {"# nThread ", " algbw ", "\"out_of_place\"", "Test NCCL failure"}))
      return TraceFileKind::nccl_tests;
    if (kind == TraceFileKind::other && has_any_mark(text, {": opCount "}) &&
        has_any_mark(text, {" sendbuff "})) {
      kind = TraceFileKind::nccl_log;
      left = searched_past_a_call;
    }
    left = left - Bytes(std::ssize(block));
  }
  return kind;
}

TraceFileKind kind_of_path(const std::string& path) {
  TraceFileKind kind = TraceFileKind::other;
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return kind;
  try {
    stream_input_file(path, {}, [&](const NextBlock& next) {
      const std::string_view start = next();
      kind = kind_of_start(start);
      const bool is_binary = start.substr(0, 64).find('\0') != std::string_view::npos;
      if (kind == TraceFileKind::other && !is_binary) kind = kind_of_text(start, next);
    });
  } catch (const InputError&) {
    return TraceFileKind::other;
  }
  return kind;
}

}  // namespace

TraceFileKind kind_of_start(std::string_view start) {
  const bool names_entries = has_any_mark(start, {"profiling_name", "pg_status", "nccl_comm_state"});
  if (start.starts_with('\x80')) return names_entries ? TraceFileKind::pickle : TraceFileKind::other;
  if (has_any_mark(start, {R"("otherData":{"format":1,"shows":)"}))
    return TraceFileKind::other;  // of --trace
  if (has_any_mark(start, {"\"traceEvents\"", "\"schemaVersion\"", "\"ph\""})) return TraceFileKind::profile;
  const bool is_object = start.find('{') == start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return names_entries && is_object ? TraceFileKind::flight_recorder : TraceFileKind::other;
}

bool is_trace(const std::string& path) {
  const TraceFileKind kind = kind_of_path(path);
  return kind != TraceFileKind::other && kind != TraceFileKind::nccl_tests;
}

std::vector<std::string> traces_in(const std::string& folder) {
  std::map<TraceFileKind, std::vector<std::string>> found;
  std::vector<std::string> others;
  std::error_code unreadable;
  for (const std::filesystem::directory_entry& entry :
       std::filesystem::directory_iterator(folder, unreadable)) {
    const std::string name = lower_case(entry.path().filename().string());
    if (name.starts_with('.') || !entry.is_regular_file(unreadable)) continue;
    const bool is_named_so = name.ends_with(".json.gz") || name.ends_with(".trace.json");
    if (!is_named_so && !name.ends_with(".json")) {
      // A page of ours may quote a log.
      if (!name.ends_with(".html")) others.push_back(entry.path());
      continue;
    }
    const TraceFileKind kind = kind_of_path(entry.path());
    found[kind == TraceFileKind::other && is_named_so ? TraceFileKind::profile : kind].push_back(
        entry.path());
  }
  for (const std::string& path : others) {
    if (found.contains(TraceFileKind::profile) || found.contains(TraceFileKind::nccl_tests)) break;
    if (const TraceFileKind kind = kind_of_path(path); kind != TraceFileKind::profile)
      found[kind].push_back(path);
  }
  found.erase(TraceFileKind::other);
  if (found.empty() || found.begin()->first == TraceFileKind::nccl_tests) return {};
  std::vector<std::string> paths = std::move(found.begin()->second);
  // rank2 comes before rank10.
  std::ranges::sort(paths, [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  return paths;
}

}  // namespace collsim::inline scenario
