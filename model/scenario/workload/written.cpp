#include "model/scenario/workload/written.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/base/ranges.hpp"
#include "model/scenario/call_reader.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::inline scenario {
namespace {

/// An entry of `operations`: one operation, or a block of them.
struct Entry {
  const Value* value;
  std::vector<int> blocks;  // the entries around it, outermost first
  std::optional<int> operation;
  int repeat = 1;
  int first_run = 0;  // in the first repetition of everything
  int length = 1;     // the runs of one repetition
};

/// An item of `after`.
struct Reference {
  int entry;
  int lag;  // repetitions back
};

/// An operation has the keys of a scenario's one call, and takes the scenario's `dtype` if it has none. A
/// dispatch or a combine takes the scenario's `moe` in place of that, with its own keys laid over it.
Call read_operation_call(const Value& operation, const Value& document, int ranks, Warnings& warnings) {
  const auto single = [&](const char* key) {
    if (!operation.at(key).is_scalar()) operation.at(key).expected(fmt::format("one {}", key));
    return operation.at(key);
  };
  Value call(Value::Kind::map, operation.where());
  const bool of_experts =
      is_moe(call.put("collective", single("collective")).as_enum<Collective>(collective_names));
  if (!of_experts || operation.has("size")) call.put("sizes", single("size"));
  const char* inherited = of_experts ? "moe" : "dtype";
  if (const Value* value = document.find(inherited)) call.put(inherited, *value);
  Value own(Value::Kind::map, operation.where());
  for (const Key& key : call_keys().keys) {
    if (const Value* value = operation.find(key.name)) own.put(key.name, *value);
  }
  call.merge(own);
  return read_calls(call, ranks, warnings).front();
}

class WorkloadReader {
 public:
  WorkloadReader(const Value& document, int ranks, Warnings& warnings)
      : document_(document), warnings_(warnings) {
    const Value& workload = document.at("workload");
    result_.groups = read_groups(section(workload, "groups"), ranks);
    if (const Value* stages = workload.find("stages")) result_.pipeline = find_group(*stages);
    read_block(workload.at("operations"), {});
    for (const Entry& entry : entries_) {
      if (entry.operation) references_.push_back(read_references(entry));
    }
    for (Run& run : result_.runs) {
      for (const Reference& reference : references_[run.action]) add_named(run, reference);
    }
  }

  WrittenStep take() { return std::move(result_); }

 private:
  using Run = WrittenStep::Run;

  void read_block(const Value& operations, const std::vector<int>& blocks) {
    if (!operations.is_map() || operations.entries().empty())
      operations.expected("a map from names to operations, as {forward: {compute: 2ms}}");
    for (const Value& value : operations.entries()) {
      const auto index = static_cast<int>(entries_.size());
      check_name(value);
      names_.push_back(value.key());
      entries_.push_back({&value, blocks, {}, 1, static_cast<int>(result_.runs.size())});
      if (!value.is_map())
        value.expected("a map with `compute`, `collective`, `send`, `receive` or `operations`");
      if (value.find("operations") == nullptr) {
        if (const Value* schedule = value.find("schedule"))
          schedule->fail("only a block of `operations` has this");
        entries_[index].operation = static_cast<int>(result_.actions.size());
        entry_of_.push_back(index);
        result_.runs.push_back({*entries_[index].operation});
        result_.actions.push_back(read_operation(value));
        if (value.find("repeat") == nullptr) continue;
        entries_[index].blocks.push_back(index);  // It is its own block.
      } else {
        check_keys(value, block_keys());
        std::vector<int> inner = blocks;
        inner.push_back(index);
        read_block(value.at("operations"), inner);
      }
      repeat(entries_[index]);
      if (value.has("schedule")) read_schedule(index);
    }
  }

  void check_name(const Value& value) const {
    const std::string& name = value.key();
    if (name.empty() ||
        !std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }))
      value.fail("a name has only letters, digits and '_'");
    if (const auto earlier = std::ranges::find(names_, name); earlier != names_.end())
      value.fail("this name is taken, by " + entries_[earlier - names_.begin()].value->where().key);
  }

  /// Makes the further repetitions of a block that has just been read.
  void repeat(Entry& block) {
    std::vector<Run>& runs = result_.runs;
    block.repeat = Fields(*block.value, operation_keys()).get<int>("repeat");
    block.length = static_cast<int>(runs.size()) - block.first_run;
    if (block.first_run + std::int64_t{block.length} * block.repeat > most_tasks)
      block.value->fail(
          fmt::format("with its repetitions, the workload has more than {} operations", most_tasks));
    for (int i = block.first_run; i < std::ssize(runs); ++i)
      runs[i].repetition.insert(runs[i].repetition.begin(), 0);
    for (int i = block.length; i < block.length * block.repeat; ++i) {
      Run copy = runs[block.first_run + i % block.length];
      copy.repetition.front() = i / block.length;
      runs.push_back(std::move(copy));
    }
    const std::vector<WrittenStep::Interleaving> once = result_.interleavings;
    for (WrittenStep::Interleaving inner : once) {
      for (int i = 1; inner.first >= block.first_run && i < block.repeat; ++i) {
        inner.first += block.length;
        result_.interleavings.push_back(inner);
      }
    }
  }

  void read_schedule(int index) {
    const Entry& block = entries_[index];
    const Value& schedule = block.value->at("schedule");
    if (schedule.as_index(schedule_names) == 0) return;
    require_pipeline(schedule);
    if (block.value->at("operations").entries().size() != 2)
      schedule.fail("the block must have two entries: the forward pass, and then the backward pass");
    if (!result_.interleavings.empty() && result_.interleavings.back().first >= block.first_run)
      schedule.fail("a block inside this one has that schedule already");
    const int forward = entries_[index + 1].length * entries_[index + 1].repeat;
    result_.interleavings.push_back({block.first_run, forward, block.length - forward, block.repeat});
  }

  void require_pipeline(const Value& value) const {
    if (!result_.pipeline) value.fail("needs `workload.stages`, which names the group of the pipeline");
  }

  WrittenStep::Action read_operation(const Value& value) const {
    constexpr std::array<std::string_view, 4> works{"compute", "collective", "send", "receive"};
    const auto is_given = [&](std::string_view key) { return value.has(key); };
    const Fields fields(value, operation_keys());
    const auto* work = std::ranges::find_if(works, is_given);
    if (work == works.end())
      value.fail("expected one of the keys compute, collective, send, receive, operations");
    if (const auto* other = std::find_if(work + 1, works.end(), is_given); other != works.end())
      value.at(*work).fail(fmt::format("an operation has either this or `{}`", *other));
    WrittenStep::Action action{{value.key(), value.where(), fields.get<std::string>("stream"),
                                static_cast<Operation::Work>(work - works.begin())}};
    if (const Value* stages = value.find("stages")) {
      require_pipeline(*stages);
      action.on_stage.resize(result_.stages());
      for (const int stage : expand(read_ranges(*stages, result_.stages(), "stage")))
        action.on_stage[stage] = true;
    }
    if (*work == "compute") {
      action.compute = Fields(value, compute_keys()).get<Time>("compute");
    } else if (*work == "collective") {
      if (const Value* group = value.find("group")) action.group = find_group(*group);
      action.call = read_operation_call(value, document_, result_.groups[action.group].size(), warnings_);
    } else {
      require_pipeline(value.at(*work));
      const Fields message(value, *work == "send" ? send_keys() : receive_keys());
      if (*work == "send") action.call.size = message.get<Bytes>("size");
      action.neighbour = value.at(*work).as_index(neighbour_names) == 0 ? -1 : 1;
    }
    return action;
  }

  int find_group(const Value& name) const {
    std::vector<std::string_view> names;
    for (const Group& known : result_.groups) names.emplace_back(known.name);
    return find_exactly(name, name.as_text(), names);
  }

  static int find_exactly(const Value& value, std::string_view name,
                          const std::vector<std::string_view>& names) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) value.expected(list_accepted(name, names));
    return static_cast<int>(found - names.begin());
  }

  std::vector<Reference> read_references(const Entry& entry) const {
    std::vector<Reference> references;
    const Value* after = entry.value->find("after");
    if (after == nullptr) return references;
    for (const Value& item : after->items()) {
      const std::vector<std::string_view> parts = split(item.as_text(), '-');
      Reference& reference = references.emplace_back(Reference{find_exactly(item, parts.front(), names_), 0});
      if (parts.size() == 1) continue;
      if (parts.size() > 2) item.expected("a name, or a name and how many repetitions back, as compute-2");
      reference.lag =
          Value(Value::Kind::scalar, item.where(), std::string(parts.back())).as_int(1, most_tasks);
      const std::size_t shared = shared_blocks(entry, entries_[reference.entry]);
      if (shared == 0) item.fail("only an operation of the same block has earlier repetitions");
    }
    return references;
  }

  static std::size_t shared_blocks(const Entry& a, const Entry& b) {
    return std::ranges::mismatch(a.blocks, b.blocks).in1 - a.blocks.begin();
  }

  /// A name means the same repetition of the blocks that both are in, and the last of any other.
  void add_named(Run& run, const Reference& reference) const {
    const Entry& target = entries_[reference.entry];
    const std::size_t shared = shared_blocks(entries_[entry_of_[run.action]], target);
    int first = target.first_run;
    for (std::size_t depth = 0; depth < target.blocks.size(); ++depth) {
      const Entry& block = entries_[target.blocks[depth]];
      const int repetition = depth < shared
                                 ? run.repetition[depth] - (depth + 1 == shared ? reference.lag : 0)
                                 : block.repeat - 1;
      if (repetition < 0) return;
      first += repetition * block.length;
    }
    if (!target.operation) first += (target.repeat - 1) * target.length;
    for (int i = 0; i < target.length; ++i) run.after.push_back(first + i);
  }

  const Value& document_;
  Warnings& warnings_;
  WrittenStep result_;
  std::vector<Entry> entries_;
  std::vector<std::string_view> names_;             // by entry
  std::vector<int> entry_of_;                       // by operation
  std::vector<std::vector<Reference>> references_;  // by operation
};

}  // namespace

WrittenStep read_written_step(const Value& document, int ranks, Warnings& warnings) {
  WrittenStep result = WorkloadReader(document, ranks, warnings).take();
  const auto is_of_experts = [](const WrittenStep::Action& action) { return action.call.moe != nullptr; };
  if (document.has("moe") && std::ranges::none_of(result.actions, is_of_experts))
    warnings.add(document.at("moe").where(),
                 "has no effect, as no operation is a moe_dispatch or a moe_combine");
  for (int group = 1; group < std::ssize(result.groups); ++group) {
    if (group == result.pipeline ||
        std::ranges::count(result.actions, group, &WrittenStep::Action::group) > 0)
      continue;
    const Value& groups = document.at("workload").at("groups");
    const std::string& name = result.groups[group].name;
    const bool spaces_another = std::ranges::any_of(groups.entries(), [&](const Value& other) {
      return other.is_map() && other.find("stride") != nullptr && other.at("stride").as_text() == name;
    });
    if (!spaces_another) warnings.add(groups.at(name).where(), "no operation uses this group");
  }
  return result;
}

}  // namespace collsim::inline scenario
