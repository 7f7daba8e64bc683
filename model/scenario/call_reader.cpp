#include "model/scenario/call_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/grouped_digits.hpp"
#include "model/base/unit_text.hpp"
#include "model/nccl/expert_layer.hpp"
#include "model/nccl/keys.hpp"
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

bool is_all_to_all(Collective collective) {
  return collective == Collective::alltoall || collective == Collective::alltoallv;
}

Call moe_call(Collective direction, const std::shared_ptr<const ExpertLayer>& layer) {
  return {
      .collective = direction, .size = layer->size(direction), .type = layer->type(direction), .moe = layer};
}

/// NCCL's all-to-all of a layer's tokens, for each direction that is among `listed`, or else for both.
void add_calls_of_tokens(std::vector<Call>& calls, Call call, int ranks, const ExpertLayer& layer,
                         const std::vector<Collective>& listed) {
  const bool follows_skew = call.collective == Collective::alltoallv && !call.traffic;
  for (const Collective direction : {Collective::moe_dispatch, Collective::moe_combine}) {
    if (std::ranges::any_of(listed, is_moe) && std::ranges::count(listed, direction) == 0) continue;
    call.type = layer.type(direction);
    call.size = round_up(layer.size(direction), element_size(call.type) * ranks);
    if (follows_skew)
      call.traffic = skewed_traffic(ranks, layer.skew, layer.seed, direction == Collective::moe_combine);
    calls.push_back(call);
  }
}

/// Null unless a collective takes its size from `moe`: DeepEP's always do, and all-to-alls without `sizes`.
std::shared_ptr<const ExpertLayer> read_layer(const Value& document,
                                              const std::vector<Collective>& collectives, int ranks,
                                              Warnings& warnings) {
  const auto takes_tokens = [&](Collective collective) {
    return is_moe(collective) || (is_all_to_all(collective) && !document.has("sizes"));
  };
  const Value moe = section(document, "moe");
  if (moe.is_null() && std::ranges::none_of(collectives, is_moe)) return nullptr;
  if (std::ranges::none_of(collectives, takes_tokens)) {
    check_keys(moe, moe_keys());
    warnings.add(
        moe.where(),
        "has no effect unless the collective is 'moe_dispatch', 'moe_combine' or an all-to-all with no "
        "size of its own");
    return nullptr;
  }
  auto layer = std::make_shared<const ExpertLayer>(read_expert_layer(moe, ranks, warnings));
  if (std::ranges::all_of(collectives, takes_tokens)) {
    if (const Value* sizes = document.find("sizes"))
      sizes->fail("has no meaning for DeepEP, whose size follows from `moe`; set moe.tokens");
    if (const Value* type = document.find("dtype"))
      warnings.add(type->where(), "has no effect on an expert layer's tokens; moe.fp8 sets their type");
  }
  if (layer->skew > 1 && takes_tokens(Collective::alltoall) &&
      std::ranges::count(collectives, Collective::alltoall) > 0)
    warnings.add(moe.at("skew").where(),
                 "does not apply to alltoall, whose blocks are equal; alltoallv takes it");
  return layer;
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
  const std::shared_ptr<const ExpertLayer> layer = read_layer(document, collectives, ranks, warnings);
  for (const Collective collective : collectives) {
    const bool of_tokens = layer && is_all_to_all(collective) && !document.has("sizes");
    const bool has_traffic = collective == Collective::alltoallv && !(of_tokens && traffic.is_null());
    call.collective = collective;
    call.traffic = has_traffic ? read_traffic(traffic, ranks) : nullptr;
    if (const Value* algorithm = document.find("algorithm"))
      call.strategy = read_strategy(*algorithm, collective);
    if (is_moe(collective)) {
      calls.push_back(moe_call(collective, layer));
    } else if (of_tokens) {
      add_calls_of_tokens(calls, call, ranks, *layer, collectives);
    } else {
      add_calls(calls, call, ranks, section(document, "sizes"), warnings);
    }
  }
  return calls;
}

}  // namespace collsim::inline scenario
