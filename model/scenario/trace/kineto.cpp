#include "model/scenario/trace/kineto.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "model/base/integer_text.hpp"
#include "model/scenario/trace/torch_names.hpp"

namespace collsim::inline scenario {
namespace {

constexpr long double longest_trace_us = 24 * 3600e6;
constexpr int most_blocks = 1 << 30;

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::optional<int> positive(std::string_view text) {
  const std::optional<int> number = parse_integer(text);
  return number > 0 ? number : std::nullopt;
}

std::int64_t correlation_of(const JsonRecord& event) {
  return parse_integer<std::int64_t>(event["correlation"]).value_or(-1);
}

int count_blocks(std::string_view grid) {
  const std::int64_t blocks = elements_of_first(fmt::format("[{}]", grid)).value_or(most_blocks);
  return static_cast<int>(std::clamp<std::int64_t>(blocks, 1, most_blocks));
}

RuntimeCall::Kind kind_of_runtime_call(std::string_view name) {
  using Kind = RuntimeCall::Kind;
  if (contains(name, "StreamWaitEvent")) return Kind::stream_wait;
  if (contains(name, "StreamSynchronize")) return Kind::stream_sync;
  if (contains(name, "EventSynchronize")) return Kind::event_sync;
  return contains(name, "Synchronize") || name == "cudaFree" ? Kind::device_sync : Kind::other;
}

}  // namespace

void KinetoReader::take(std::string_view list, const JsonRecord& record) {
  if (list == "traceEvents" || list.empty()) {
    if (record["ph"] == "X") take_event(record);
  } else if (list == "deviceProperties") {
    devices_[parse_integer(record["id"]).value_or(0)] = {std::string(record["name"]),
                                                         positive(record["numSms"]).value_or(0)};
  } else if (list == "pg_config") {
    add_group(
        {std::string(record["pg_name"]), std::string(record["pg_desc"]), read_rank_list(record["ranks"])});
  }
}

// The capitals are those of 2021.
void KinetoReader::take_event(const JsonRecord& event) {
  const std::string_view category = event["cat"];
  if (category == "cpu_op" || category == "user_annotation" || category == "Operator") {
    take_host_span(event);
  } else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
    take_runtime_call(event);
  } else if (category == "kernel" || category == "Kernel") {
    take_gpu_event(event, /*is_kernel=*/true);
  } else if (category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" ||
             category == "Memset") {
    take_gpu_event(event, /*is_kernel=*/false);
  } else if (category == "overhead") {
    events_.overheads.push_back(time_of(event));
  } else if (category == "cuda_sync" && event["name"] == "Stream Wait Event") {
    events_.stream_waits[correlation_of(event)] = {
        positive(event["stream"]), positive(event["wait_on_stream"]),
        parse_integer<std::int64_t>(event["wait_on_cuda_event_record_corr_id"]).value_or(0)};
  }
}

void KinetoReader::take_gpu_event(const JsonRecord& event, bool is_kernel) {
  using Kind = GpuEvent::Kind;
  const std::string_view name = event["name"];
  GpuEvent& added = events_.gpu.emplace_back(GpuEvent{
      time_of(event), correlation_of(event), parse_integer(event["stream"]).value_or(0), 1, Kind::kernel});
  if (!is_kernel) {
    added.kind = contains(name, "Pageable") ? Kind::blocking_copy : Kind::copy;
    return;
  }
  added.blocks = count_blocks(event["grid"]);
  if (contains(name, "deep_ep::") || contains(name, "dpsk::ep::")) events_.header.other_library = "DeepEP";
  if (!name.starts_with("ncclKernel") && !name.starts_with("ncclDevKernel") && !name.starts_with("ncclSym"))
    return;
  const int device = parse_integer(event["device"]).value_or(0);
  if (nccl_device_.value_or(device) != device)
    refuse("its process drives several GPUs; only one for each process can be replayed");
  nccl_device_ = device;
  added.kind = Kind::nccl;
  added.nccl_kernel = events_.nccl_kernels.size();
  events_.nccl_kernels.push_back({read_call(event), call_named(name)});
}

void KinetoReader::take_runtime_call(const JsonRecord& event) {
  const std::string_view name = event["name"];
  if (name == "cudaEventQuery") return;  // The watchdog's thread polls, whatever the step does.
  events_.runtime.push_back(
      {time_of(event), correlation_of(event), thread_of(event), kind_of_runtime_call(name)});
}

void KinetoReader::take_host_span(const JsonRecord& event) {
  using Kind = CallSpan::Kind;
  const std::string_view name = event["name"];
  const auto add = [&](Kind kind, const std::optional<RecordedCall>& call) {
    events_.call_spans.push_back({time_of(event), thread_of(event), kind, call});
  };
  if (name.starts_with("aten::")) {
    events_.has_operators = true;
  } else if (name.starts_with("ProfilerStep#")) {
    events_.header.steps.push_back({std::string(name), time_of(event)});
  } else if (name.starts_with("autograd::engine")) {
    events_.backward_starts.push_back(time_of(event).start);
  } else if (name.starts_with("c10d::")) {
    add(Kind::c10d, std::nullopt);
  } else if (name == "record_param_comms") {
    // A group of one rank launches nothing.
    add(Kind::parameters, event["Group size"] == "1" ? std::nullopt : read_call(event));
  } else if (name.starts_with("nccl:")) {
    std::optional<RecordedCall> call = call_named(name);
    if (call) {
      call->peer = peer_named(name);
      call->size_is_of_input = true;
      if (const auto elements = elements_of_first(event["Input Dims"]))
        set_size(*call, *elements, first_in_list(event["Input type"]));
    }
    add(Kind::annotation, call);
  }
}

std::optional<RecordedCall> KinetoReader::read_call(const JsonRecord& event) {
  std::optional<RecordedCall> call = call_named(event["Collective name"]);
  if (!call) return call;
  const auto elements = std::max(parse_integer<std::int64_t>(event["In msg nelems"]),
                                 parse_integer<std::int64_t>(event["Out msg nelems"]));
  if (elements) set_size(*call, *elements, event["dtype"]);
  call->peer = parse_integer(event[call->work == Operation::Work::send ? "Dst Rank" : "Src Rank"]);
  const std::string_view name = event["Process Group Name"];
  const std::string_view ranks = event["Process Group Ranks"];
  if (const auto known = groups_.find(name.empty() ? ranks : name); known != groups_.end()) {
    call->group = known->second;
  } else if (!name.empty() || !ranks.empty()) {
    call->group = add_group({std::string(name.empty() ? ranks : name),
                             std::string(event["Process Group Description"]), read_rank_list(ranks)});
  }
  return call;
}

/// The header may follow the events, and has the whole list of ranks.
int KinetoReader::add_group(ProcessGroup group) {
  std::vector<ProcessGroup>& groups = events_.header.groups;
  const int index = groups_.try_emplace(group.name, groups.size()).first->second;
  groups.resize(groups_.size());
  groups[index] = std::move(group);
  return index;
}

// A stamp may count microseconds from 1970, of which a double resolves only a quarter.
Interval KinetoReader::time_of(const JsonRecord& event) {
  const auto read = [&](std::string_view key) {
    const std::string_view text = event[key];
    long double number = 0;
    const char* end = text.data() + text.size();
    if (text.empty() || std::from_chars(text.data(), end, number).ptr != end)
      refuse(fmt::format("the event {} has no number for `{}`", quote(event["name"]), key));
    return number;
  };
  const long double stamp = read("ts");
  first_stamp_ = first_stamp_.value_or(stamp);
  const long double start = stamp - *first_stamp_;
  const long double length = std::max(read("dur"), 0.0L);
  if (!(std::abs(start) + length < longest_trace_us))
    refuse(fmt::format("the event {} is past the limit of a day from the first", quote(event["name"])));
  const Time from = Time::from_us(static_cast<double>(start));
  return {from, from + Time::from_us(static_cast<double>(length))};
}

int KinetoReader::thread_of(const JsonRecord& event) {
  const std::string_view name = event["tid"];
  const auto known = threads_.find(name);
  return (known != threads_.end() ? known : threads_.emplace(name, threads_.size()).first)->second;
}

void KinetoReader::refuse(const std::string& why) const { throw InputError({events_.header.file}, why); }

ProfileEvents KinetoReader::finish(const JsonRecord& document) {
  if (events_.gpu.empty()) refuse("the trace has no GPU activity; record it with ProfilerActivity.CUDA");
  if (events_.runtime.empty())
    refuse("the trace lacks the launches of its kernels, which are events of the category cuda_runtime");
  RankRecord& header = events_.header;
  header.rank = parse_integer(document["rank"]);
  header.world_size = positive(document["world_size"]);
  header.nccl = parse_version(document["nccl_version"]);
  header.visible_gpus = static_cast<int>(devices_.size());
  if (!devices_.empty()) {
    const auto used = devices_.find(nccl_device_.value_or(0));
    const Device& device = (used != devices_.end() ? used : devices_.begin())->second;
    header.gpu = device.name;
    header.sms = device.sms;
  }
  const auto by_start = [](auto& events) {
    std::ranges::stable_sort(events, {}, [](const auto& event) { return event.time.start; });
  };
  by_start(events_.gpu);
  by_start(events_.runtime);
  by_start(events_.call_spans);
  std::ranges::sort(header.steps, {}, [](const ProfilerStep& step) { return step.on_host.start; });
  std::ranges::sort(events_.overheads, {}, &Interval::start);
  std::ranges::sort(events_.backward_starts);
  return std::move(events_);
}

}  // namespace collsim::inline scenario
