#include "model/scenario/workload/workload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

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
  int first_task = 0;  // in the first repetition of everything
  int length = 1;      // the tasks of one repetition
};

/// An item of `after`.
struct Reference {
  int entry;
  int lag;  // repetitions back
};

/// An operation has the keys of a scenario's one call, and takes the scenario's `dtype` if it has none.
Call read_operation_call(const Value& operation, const Value& document, int ranks, Warnings& warnings) {
  for (const char* key : {"collective", "size"}) {
    if (!operation.at(key).is_scalar()) operation.at(key).expected(fmt::format("one {}", key));
  }
  Value call(Value::Kind::map, operation.where());
  call.put("collective", operation.at("collective"));
  call.put("sizes", operation.at("size"));
  if (const Value* type = document.find("dtype")) call.put("dtype", *type);
  for (const Key& key : call_keys().keys) {
    if (const Value* value = operation.find(key.name)) call.put(key.name, *value);
  }
  return read_calls(call, ranks, warnings).front();
}

class WorkloadReader {
 public:
  WorkloadReader(const Value& document, int ranks, Warnings& warnings)
      : document_(document), warnings_(warnings) {
    const Value& workload = document.at("workload");
    check_keys(workload, workload_keys());
    result_.groups = read_groups(section(workload, "groups"), ranks);
    read_block(workload.at("operations"), {});
    for (const Entry& entry : entries_) {
      if (entry.operation) references_.push_back(read_references(entry));
    }
    for (int task = 0; task < std::ssize(result_.tasks); ++task) link(task);
    reject_cycles();
  }

  Workload take() { return std::move(result_); }

 private:
  void read_block(const Value& operations, const std::vector<int>& blocks) {
    if (!operations.is_map() || operations.entries().empty())
      operations.expected("a map from names to operations, as {forward: {compute: 2ms}}");
    for (const Value& value : operations.entries()) {
      const auto index = static_cast<int>(entries_.size());
      check_name(value);
      names_.push_back(value.key());
      entries_.push_back({&value, blocks, {}, 1, static_cast<int>(result_.tasks.size())});
      if (!value.is_map()) value.expected("a map with `compute`, `collective` or `operations`");
      if (value.find("operations") == nullptr) {
        entries_[index].operation = static_cast<int>(result_.operations.size());
        entry_of_.push_back(index);
        result_.tasks.push_back({*entries_[index].operation});
        result_.operations.push_back(read_operation(value));
        if (value.find("repeat") == nullptr) continue;
        entries_[index].blocks.push_back(index);  // It is its own block.
      } else {
        check_keys(value, block_keys());
        std::vector<int> inner = blocks;
        inner.push_back(index);
        read_block(value.at("operations"), inner);
      }
      repeat(entries_[index]);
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
    std::vector<Task>& tasks = result_.tasks;
    block.repeat = Fields(*block.value, operation_keys()).get<int>("repeat");
    block.length = static_cast<int>(tasks.size()) - block.first_task;
    if (block.first_task + std::int64_t{block.length} * block.repeat > most_tasks)
      block.value->fail(
          fmt::format("with its repetitions, the workload has more than {} operations", most_tasks));
    for (int i = block.first_task; i < std::ssize(tasks); ++i)
      tasks[i].repetition.insert(tasks[i].repetition.begin(), 0);
    for (int i = block.length; i < block.length * block.repeat; ++i) {
      Task copy = tasks[block.first_task + i % block.length];
      copy.repetition.front() = i / block.length;
      tasks.push_back(std::move(copy));
    }
  }

  Operation read_operation(const Value& value) const {
    const Fields fields(value, operation_keys());
    Operation operation{value.key(), value.where(), fields.get<std::string>("stream")};
    if (const Value* compute = value.find("compute")) {
      if (fields.has("collective")) compute->fail("an operation has either this or `collective`");
      operation.compute = Fields(value, compute_keys()).get<Time>("compute");
      return operation;
    }
    if (value.find("collective") == nullptr)
      value.fail("expected one of the keys compute, collective, operations");
    if (const Value* group = value.find("group")) {
      std::vector<std::string_view> names;
      for (const Group& known : result_.groups) names.emplace_back(known.name);
      operation.group = find_exactly(*group, group->as_text(), names);
    }
    operation.call = read_operation_call(value, document_, result_.groups[operation.group].size(), warnings_);
    return operation;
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
  void add_named(Task& task, const Reference& reference) const {
    const Entry& target = entries_[reference.entry];
    const std::size_t shared = shared_blocks(entries_[entry_of_[task.operation]], target);
    int first = target.first_task;
    for (std::size_t depth = 0; depth < target.blocks.size(); ++depth) {
      const Entry& block = entries_[target.blocks[depth]];
      const int repetition = depth < shared
                                 ? task.repetition[depth] - (depth + 1 == shared ? reference.lag : 0)
                                 : block.repeat - 1;
      if (repetition < 0) return;
      first += repetition * block.length;
    }
    if (!target.operation) first += (target.repeat - 1) * target.length;
    for (int i = 0; i < target.length; ++i) task.after.push_back(first + i);
  }

  /// NCCL runs a communicator's calls one at a time, in the order of issue, whatever their streams.
  void link(int index) {
    Task& task = result_.tasks[index];
    const Operation& operation = result_.operations[task.operation];
    const auto follow = [&](auto& last, const auto& key) {
      const auto [entry, is_first] = last.try_emplace(key, index);
      if (!is_first) task.after.push_back(std::exchange(entry->second, index));
    };
    follow(last_on_stream_, operation.stream);
    if (operation.call) follow(last_on_group_, operation.group);
    for (const Reference& reference : references_[task.operation]) add_named(task, reference);
  }

  void reject_cycles() const {
    enum class Mark { unseen, on_path, done };
    std::vector<Mark> marks(result_.tasks.size());
    // Tasks, and how many of their dependencies have been tried.
    std::vector<std::pair<int, std::size_t>> path;
    for (int start = 0; start < std::ssize(marks); ++start) {
      for (path = {{start, 0}}; !path.empty();) {
        auto& [task, tried] = path.back();
        const std::vector<int>& after = result_.tasks[task].after;
        marks[task] = tried < after.size() ? Mark::on_path : Mark::done;
        if (tried == after.size()) {
          path.pop_back();
        } else if (const int next = after[tried++]; marks[next] == Mark::on_path) {
          path.erase(path.begin(), std::ranges::find(path, next, &std::pair<int, std::size_t>::first));
          refuse_cycle(path);
        } else if (marks[next] == Mark::unseen) {
          path.emplace_back(next, 0);
        }
      }
    }
  }

  [[noreturn]] void refuse_cycle(const std::vector<std::pair<int, std::size_t>>& cycle) const {
    constexpr std::size_t most_named = 8;
    const auto operation_of = [&](int task) -> const Operation& {
      return result_.operations[result_.tasks[task].operation];
    };
    std::string text = result_.label(cycle.front().first);
    for (std::size_t i = 0; i < std::min(cycle.size(), most_named); ++i) {
      const int task = cycle[i].first;
      const int next = cycle[(i + 1) % cycle.size()].first;
      const Operation& a = operation_of(task);
      const Operation& b = operation_of(next);
      const char* why = next >= task                             ? ""
                        : a.stream == b.stream                   ? " (before it on its stream)"
                        : a.call && b.call && a.group == b.group ? " (before it on its group)"
                                                                 : "";
      text += fmt::format("{} waits for {}{}", i == 0 ? "" : ", which", result_.label(next), why);
    }
    throw InputError(operation_of(cycle.front().first).where,
                     fmt::format("the dependencies make a cycle: {}{}", text,
                                 cycle.size() > most_named ? ", and so on" : ""));
  }

  const Value& document_;
  Warnings& warnings_;
  Workload result_;
  std::vector<Entry> entries_;
  std::vector<std::string_view> names_;             // by entry
  std::vector<int> entry_of_;                       // by operation
  std::vector<std::vector<Reference>> references_;  // by operation
  std::map<std::string, int> last_on_stream_;
  std::map<int, int> last_on_group_;
};

}  // namespace

std::string Workload::label(int task) const {
  const std::string& name = operations[tasks[task].operation].name;
  return tasks[task].repetition.empty() ? name
                                        : fmt::format("{}[{}]", name, fmt::join(tasks[task].repetition, ","));
}

Workload read_workload(const Value& document, int ranks, Warnings& warnings) {
  Workload result = WorkloadReader(document, ranks, warnings).take();
  for (int group = 1; group < std::ssize(result.groups); ++group) {
    if (std::ranges::count(result.operations, group, &Operation::group) > 0) continue;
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
