#include <filesystem>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "validate/logs/nccl_tests.hpp"
#include "validate/logs/run_endings.hpp"

namespace collsim::logs {
namespace {

constexpr int most_ranks = 10'000'000;
constexpr int most_per_process = 1024;

const Value& part(const Value& map, std::string_view key) {
  static const Value nothing;
  const Value* value = map.find(key);
  return value != nullptr ? *value : nothing;
}

std::span<const Value> list(const Value& map, std::string_view key) {
  const Value& value = part(map, key);
  return value.is_null() ? std::span<const Value>() : value.items();
}

/// nccl-tests writes some numbers as padded strings, and words where it has no number.
std::optional<double> number(const Value& map, std::string_view key) {
  const Value& value = part(map, key);
  return value.is_scalar() ? parse_number(trim(value.as_text())) : std::nullopt;
}

bool says(const Value& map, std::string_view key, std::string_view word) {
  const Value& value = part(map, key);
  return value.is_scalar() && value.as_text() == word;
}

std::optional<int> count(const Value& map, std::string_view key, int most) {
  const Value& value = part(map, key);
  return value.is_null() ? std::nullopt : std::optional(value.as_int(1, most));
}

void read_config(const Value& config, TestRun& run) {
  run.gpus_per_thread = count(config, "ngpus", most_per_process);
  run.iterations = count(config, "iterations", 1'000'000'000);
  if (const auto launches = number(config, "graph")) run.flags.set('G', *launches);
  if (const auto calls = number(config, "aggregated_iterations")) run.flags.set('m', *calls);
  if (number(config, "blocking_collectives") > 0 || says(config, "blocking_collectives", "true"))
    run.flags.set('z', 1);
  // The list has one entry for each process.
  const int per_process =
      count(config, "nthreads", most_per_process).value_or(1) * run.gpus_per_thread.value_or(1);
  for (const Value& device : list(config, "devices")) {
    if (std::ssize(run.hosts) + per_process > most_ranks) device.fail("more ranks than any job has");
    if (const Value* number = device.find("device"); number != nullptr && run.hosts.empty())
      run.device = number->as_int(0, 1024);
    run.hosts.insert(run.hosts.end(), per_process, device.at("hostname").as_text());
    if (const Value* gpu = device.find("device_info")) run.add_gpu(gpu->as_text());
    if (number(device, "group") > 0) run.unusual = "several groups ran at once (NCCL_TESTS_SPLIT)";
  }
}

void read_result(const Value& result, TestRun& run) {
  TestRow row{result.at("size").as_bytes(), static_cast<std::int64_t>(result.at("count").as_number(0, 1e15)),
              result.at("type").as_enum<DataType>(data_type_names)};
  const Value& times = part(result, "out_of_place");
  if (row.size == Bytes() || times.is_null()) return;
  if (times.find("cpu_time") != nullptr) {
    run.unusual = "it shows the time to enqueue (-C)";
    return;
  }
  if (const Value& word = part(result, "redop"); word.is_scalar()) {
    const std::string_view text = trim(word.as_text());
    if (!text.empty() && text != "none") row.op = word.as_enum<ReduceOp>(reduce_op_names);
  }
  if (const auto root = number(result, "root"); root >= 0 && root < most_ranks)
    row.root = static_cast<int>(*root);
  row.time = Time::from_us(times.at("time").as_number(0.01, 1e12));
  row.algbw = Rate::from_gigabytes(number(times, "alg_bw").value_or(0));
  row.busbw = Rate::from_gigabytes(number(times, "bus_bw").value_or(0));
  const Value& in_place = part(result, "in_place");
  row.wrong = number(times, "nwrong") > 0 || number(in_place, "nwrong") > 0;
  if (number(times, "nwrong") && !in_place.is_null())
    row.checked_in_place = number(in_place, "nwrong").has_value();
  if (const auto time = number(in_place, "time"); time >= 0.01 && time <= 1e12)
    row.in_place = Time::from_us(*time);
  run.rows.push_back(row);
}

std::string failure_of(const Value& document, const TestRun& run) {
  if (std::string wrong = describe_wrong_data(run); !wrong.empty()) return wrong;
  if (run.wrong_data) return "its out_of_bounds counts WRONG DATA";
  if (says(part(document, "average_bus_bandwidth"), "okay", "false"))
    return "its average_bus_bandwidth is not okay, as it is below NCCL_TESTS_MIN_BW";
  // nccl-tests closes the document when a test fails, and leaves the footer out.
  const bool broke_off = document.find("start_time") != nullptr && document.find("out_of_bounds") == nullptr;
  if (!broke_off && (!run.rows.empty() || !run.unusual.empty())) return "";
  std::string failure = run.rows.empty()
                            ? "it has no complete row"
                            : "it ends after " + describe_size(run.rows.back().size) + " with no footer";
  for (const Value& error : list(document, "errors")) {
    if (error.is_scalar() && !error.as_text().empty())
      failure += "; NCCL says " + quote_message(error.as_text());
  }
  return failure;
}

}  // namespace

TestRun read_nccl_tests_json(const Value& document) {
  TestRun run{.where = {document.where().file}};
  Words arguments;
  for (const Value& argument : list(document, "args")) arguments.push_back(argument.as_text());
  if (!arguments.empty()) run.program = std::filesystem::path(arguments.front()).filename().string();
  run.flags.read_arguments(arguments);
  if (const Value* version = document.find("nccl_version")) run.nccl = parse_version(version->as_text());
  for (const Value& entry : list(document, "env")) {
    const std::string& text = entry.as_text();
    const std::size_t equals = text.find('=');
    if (text.starts_with("NCCL_") && equals != std::string::npos)
      run.env.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  read_config(part(document, "config"), run);
  for (const Value& result : list(document, "results")) read_result(result, run);
  const Value& errors = part(document, "out_of_bounds");
  run.wrong_data = number(errors, "count") > 0 || says(errors, "okay", "false");
  run.failure = failure_of(document, run);
  return run;
}

}  // namespace collsim::logs
