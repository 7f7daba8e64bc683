#include "model/scenario/call_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/grouped_digits.hpp"
#include "model/base/unit_text.hpp"
#include "model/nccl/traffic.hpp"
#include "model/nccl/what_if.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::inline scenario {
namespace {

std::vector<Bytes> read_range(const Fields& range) {
  if (range.has("factor") && range.has("step"))
    range.at("step").fail("give either a factor or a step, not both");
  const auto first = range.get<Bytes>("min");
  const Bytes last = std::max(first, range.get<Bytes>("max"));
  if (range.stated<Bytes>("max").value_or(last) < first)
    range.at("max").expected("a size no smaller than the minimum, " + to_string(first));
  const Bytes increment = range.stated<Bytes>("step").value_or(Bytes());
  const int multiplier = range.has("step") ? 1 : range.get<int>("factor");

  std::vector<Bytes> sizes;
  for (Bytes size = first; size <= last; size = size * multiplier + increment) {
    if (std::ssize(sizes) == most_sizes)
      range.map().fail(fmt::format("this range has more than {} sizes, which is the limit", most_sizes));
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
  const KeyType& type = scenario_keys().find("sizes")->type;
  if (sizes.is_list() || sizes.is_scalar()) {
    reject_grouped_digits(sizes);
    for (const Value& size : read_items(sizes, type.parts.front(), "sizes")) {
      call.size = read_as<Bytes>(size, type);
      calls.push_back(call);
    }
    return;
  }
  std::optional<Bytes> largest_dropped;
  for (const Bytes size : read_range({sizes, type})) {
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

}  // namespace

Value section(const Value& document, std::string_view key) {
  const Value* value = document.find(key);
  if (value != nullptr) return *value;
  return {Value::Kind::null, {document.where().file, 0, std::string(key), document.where().files}};
}

std::vector<Call> read_calls(const Value& document, int ranks, Warnings& warnings) {
  std::vector<Call> calls;
  const Fields fields(document, scenario_keys());
  Call call;
  call.type = fields.get<DataType>("dtype");
  call.op = fields.get<ReduceOp>("op");
  call.root = fields.get<int>("root", ranks - 1);

  std::vector<Collective> collectives;
  if (const Value* list = fields.find("collective")) {
    for (const Value& item : read_items(*list, fields.type("collective"), "collectives"))
      collectives.push_back(read_as<Collective>(item, fields.type("collective")));
  } else {
    collectives.push_back(fields.get<Collective>("collective"));
  }
  if (call.op != ReduceOp::sum && std::ranges::none_of(collectives, reduces))
    warnings.add(fields.at("op").where(), "has no effect, as no collective here reduces");
  if (call.root != 0 && std::ranges::none_of(collectives, has_root))
    warnings.add(fields.at("root").where(), "has no effect, as no collective here has a root");
  const Value transfer = section(document, "transfer");
  const Fields shape(transfer, fields.type("transfer"));
  shape.read("channels", call.transfer.channels);
  shape.read("chunk", call.transfer.chunk);
  shape.read("window", call.transfer.window);
  shape.read("serial_cost", call.transfer.serial_cost);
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
