#include "model/scenario/call_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/grouped_digits.hpp"
#include "model/base/unit_text.hpp"
#include "model/nccl/traffic.hpp"
#include "model/nccl/what_if.hpp"

namespace collsim::inline scenario {
namespace {

constexpr Bytes largest_size = 1024_GiB;
constexpr std::size_t most_sizes = 10'000;
constexpr std::size_t most_collectives = 32;

Bytes read_size(const Value& value) {
  const Bytes size = value.as_bytes();
  if (size > largest_size)
    value.expected("a size of at most " + to_string(largest_size) + ", which is the limit");
  return size;
}

std::span<const Value> items_up_to(const Value& list, std::size_t most, std::string_view noun) {
  if (list.items().empty()) list.fail(fmt::format("the list of {} is empty", noun));
  if (list.items().size() > most) list.fail(fmt::format("this list is past the limit of {} {}", most, noun));
  return list.items();
}

std::vector<Bytes> read_range(const Value& range) {
  range.allow_keys({"min", "max", "factor", "step"});
  const Value* min = range.find("min");
  const Value* max = range.find("max");
  const Value* factor = range.find("factor");
  const Value* step = range.find("step");
  if (factor != nullptr && step != nullptr) step->fail("give either a factor or a step, not both");
  const Bytes first = min != nullptr ? read_size(*min) : 8_B;
  const Bytes last = max != nullptr ? read_size(*max) : std::max(first, 8_GiB);
  if (max != nullptr && last < first)
    max->expected("a size no smaller than the minimum, " + to_string(first));
  if (min != nullptr && first == Bytes()) min->expected("a size above zero");
  const Bytes increment = step != nullptr ? read_size(*step) : Bytes();
  if (step != nullptr && increment == Bytes()) step->expected("a size above zero");
  const int multiplier = step != nullptr ? 1 : factor != nullptr ? factor->as_int(2, 1 << 20) : 2;

  std::vector<Bytes> sizes;
  for (Bytes size = first; size <= last; size = size * multiplier + increment) {
    if (sizes.size() == most_sizes)
      range.fail(fmt::format("this range has more than {} sizes, which is the limit", most_sizes));
    sizes.push_back(size);
  }
  return sizes;
}

/// nccl-tests keeps whole elements, and makes each rank's block a multiple of 16 bytes.
Bytes round_as_nccl_tests(const Call& call, int ranks) {
  return round_down(call.size, has_blocks(call.collective) ? 16_B * ranks : element_size(call.type));
}

void add_calls(std::vector<Call>& calls, Call call, int ranks, const Value& sizes, Warnings& warnings) {
  const std::size_t before = calls.size();
  if (sizes.is_list() || sizes.is_scalar()) {
    reject_grouped_digits(sizes);
    for (const Value& size : items_up_to(sizes, most_sizes, "sizes")) {
      call.size = read_size(size);
      calls.push_back(call);
    }
    return;
  }
  std::optional<Bytes> largest_dropped;
  for (const Bytes size : read_range(sizes)) {
    call.size = size;
    call.size = round_as_nccl_tests(call, ranks);
    if (call.size == Bytes()) {
      largest_dropped = size;
    } else {
      calls.push_back(call);
    }
  }
  if (!largest_dropped) return;
  const std::string problem =
      fmt::format("nccl-tests rounds sizes up to {} down to nothing for {} on {} ranks",
                  to_string(*largest_dropped), name(call.collective), ranks);
  if (calls.size() == before) sizes.fail(problem + "; ask for a larger size");
  warnings.add(problem + ", so they are left out");
}

TransferShape read_transfer(const Value& transfer) {
  transfer.allow_keys({"channels", "chunk", "window", "serial_cost"});
  TransferShape shape;
  if (const Value* channels = transfer.find("channels")) shape.channels = channels->as_int(1, 64);
  if (const Value* chunk = transfer.find("chunk")) {
    shape.chunk = chunk->as_bytes();
    if (shape.chunk < 16_B || shape.chunk > 1_GiB) chunk->expected("a size from 16B to 1GiB");
  }
  if (const Value* window = transfer.find("window")) shape.window = window->as_int(1, 256);
  if (const Value* cost = transfer.find("serial_cost")) {
    shape.serial_cost = cost->as_time();
    if (shape.serial_cost > Time::from_seconds(1)) cost->expected("a time of at most 1s");
  }
  return shape;
}

}  // namespace

Value section(const Value& document, std::string_view key) {
  const Value* value = document.find(key);
  if (value != nullptr) return *value;
  return {Value::Kind::null, {document.where().file, 0, std::string(key), document.where().files}};
}

std::vector<Call> read_calls(const Value& document, int ranks, Warnings& warnings) {
  std::vector<Call> calls;
  Call call;
  const Value* op = document.find("op");
  const Value* root = document.find("root");
  if (const Value* type = document.find("dtype")) call.type = type->as_enum<DataType>(data_type_names);
  if (op != nullptr) call.op = op->as_enum<ReduceOp>(reduce_op_names);
  if (root != nullptr) call.root = root->as_int(0, ranks - 1);

  std::vector<Collective> collectives{Collective::all_reduce};
  if (const Value* list = document.find("collective")) {
    collectives.clear();
    for (const Value& item : items_up_to(*list, most_collectives, "collectives"))
      collectives.push_back(item.as_enum<Collective>(collective_names));
  }
  if (op != nullptr && call.op != ReduceOp::sum && std::ranges::none_of(collectives, reduces)) {
    warnings.add(op->where(), "has no effect, as no collective here reduces");
  }
  if (root != nullptr && call.root != 0 && std::ranges::none_of(collectives, has_root)) {
    warnings.add(root->where(), "has no effect, as no collective here has a root");
  }
  const Value transfer = section(document, "transfer");
  call.transfer = read_transfer(transfer);
  if (std::ranges::count(collectives, Collective::transfer) == 0) {
    if (!transfer.is_null())
      warnings.add(transfer.where(), "has no effect unless the collective is 'transfer'");
  } else if (ranks % 2 != 0) {
    document.at("collective").fail(fmt::format("a transfer needs pairs of GPUs, and this job has {}", ranks));
  }
  const Value traffic = section(document, "traffic");
  if (!traffic.is_null() && std::ranges::count(collectives, Collective::alltoallv) == 0) {
    warnings.add(traffic.where(), "has no effect unless the collective is 'alltoallv'");
  }
  for (const Collective collective : collectives) {
    call.collective = collective;
    call.traffic = collective == Collective::alltoallv ? read_traffic(traffic, ranks) : nullptr;
    if (const Value* algorithm = document.find("algorithm"))
      call.strategy = read_strategy(*algorithm, collective);
    add_calls(calls, call, ranks, section(document, "sizes"), warnings);
  }
  return calls;
}

}  // namespace collsim::inline scenario
