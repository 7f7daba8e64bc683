#include "model/scenario/trace/flight_recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "model/base/integer_text.hpp"
#include "model/base/json_stream.hpp"
#include "model/base/unit_text.hpp"
#include "model/scenario/trace/torch_names.hpp"

namespace collsim::inline scenario {
namespace {

/// Of all the tensors in "[[8,1024],[3]]".
std::optional<std::int64_t> elements_of_all(std::string_view shapes) {
  std::int64_t sum = 0;
  for (std::size_t at = shapes.find('[', 1); at != std::string_view::npos; at = shapes.find('[', at + 1)) {
    const std::string_view shape = shapes.substr(at, shapes.find_first_of("[]", at + 1) - at);
    const std::optional<std::int64_t> elements = elements_of_first(fmt::format("[{}]]", shape));
    if (!elements) return std::nullopt;
    sum += *elements;
    if (sum > std::int64_t{1} << 50) break;
  }
  return sum;
}

std::optional<int> last_number_in(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  text = text.substr(0, text.find_last_of(digits) + 1);
  return parse_integer(text.substr(text.find_last_not_of(digits) + 1));
}

class DumpReader {
 public:
  explicit DumpReader(const std::string& file) : list_{{.file = file, .kind = RecordKind::flight_recorder}} {}

  void take(const JsonRecord& entry) {
    if (entries_++ == 0) list_.lacks_earliest = parse_integer<std::int64_t>(entry["record_id"]) > 0;
    const std::string_view name = entry["profiling_name"];
    if (!name.starts_with("nccl:")) return;
    if (name == "nccl:coalesced") {
      // It follows the messages of a batch, and has the time of them all.
      if (batch_) {
        list_.kernels.back().duration = duration_of(entry);
        list_.kernels.back().is_finished = is_finished(entry);
      }
      batch_.reset();
      return;
    }
    std::optional<RecordedCall> call = call_named(name);
    if (!call) return;
    if (list_.kernels.size() == most_listed_calls) {
      list_.lacks_latest = true;
      batch_.reset();
      return;
    }
    const int group = group_named(first_in_list(entry["process_group"]));
    call->group = group;
    // Only the root of a gather has its output.
    call->size_is_of_input = call->collective == Collective::gather;
    const auto input = elements_of_all(entry["input_sizes"]);
    const auto output = elements_of_all(call->size_is_of_input ? "" : entry["output_sizes"]);
    const std::string_view type = first_in_list(entry["input_dtypes"]);
    if (input && output)
      set_size(*call, std::max(*input, *output), type.empty() ? first_in_list(entry["output_dtypes"]) : type);

    const bool is_message = call->work != Operation::Work::collective;
    const std::int64_t sequence = number_of(entry, is_message ? "p2p_seq_id" : "collective_seq_id");
    if (is_message) {
      call->peer = peer_named(name);
      if (const auto own = last_number_in(name.substr(0, name.find_first_of("<-"))))
        own_in_group_[group] = *own;
    }
    const auto batch = is_message ? std::optional(std::pair(group, sequence)) : std::nullopt;
    if (!batch || batch != batch_)
      list_.kernels.push_back({{}, sequence, duration_of(entry), is_finished(entry)});
    list_.kernels.back().calls.push_back(*call);
    batch_ = batch;
  }

  CallList finish(const JsonRecord& document) {
    RankRecord& header = list_.header;
    header.nccl = parse_version(document["comm_lib_version"]);
    if (!header.nccl) header.nccl = parse_version(document["nccl_version"]);
    read_pg_config(document);
    for (const auto& [group, own] : own_in_group_) {
      if (!header.groups[group].ranks.empty() || header.groups[group].description == "default_pg")
        header.rank = rank_in_job(group, own);
    }
    for (ListedKernel& kernel : list_.kernels) {
      for (RecordedCall& call : kernel.calls) {
        if (call.peer) call.peer = rank_in_job(call.group.value(), *call.peer);
      }
    }
    std::erase_if(list_.kernels, [&](const ListedKernel& kernel) {
      return header.groups[kernel.calls.front().group.value()].ranks.size() == 1;
    });
    return std::move(list_);
  }

 private:
  /// Before 2.4, collectives and messages share one counter.
  std::int64_t number_of(const JsonRecord& entry, std::string_view counter) const {
    return parse_integer<std::int64_t>(entry[counter].empty() ? entry["seq_id"] : entry[counter])
        .value_or(entries_);
  }

  static Time duration_of(const JsonRecord& entry) {
    constexpr double longest_ms = 60'000;  // Past that it hung, and a sum of such times could overflow.
    const double ms = parse_number(entry["duration_ms"]).value_or(0);
    return ms > 0 && ms <= longest_ms ? Time::from_us(ms * 1000) : Time();
  }

  /// An entry is also retired when its call times out.
  static std::optional<bool> is_finished(const JsonRecord& entry) {
    return entry["state"].empty() ? std::nullopt : std::optional(entry["state"] == "completed");
  }

  int group_named(std::string_view name) {
    const auto [entry, is_new] = groups_.try_emplace(std::string(name), groups_.size());
    if (is_new) list_.header.groups.push_back({entry->first});
    return entry->second;
  }

  std::optional<int> rank_in_job(int group, int member) const {
    const std::vector<int>& ranks = list_.header.groups[group].ranks;
    if (ranks.empty()) return member;
    return member >= 0 && member < std::ssize(ranks) ? std::optional(ranks[member]) : std::nullopt;
  }

  /// The three members of each group follow each other, in any order.
  void read_pg_config(const JsonRecord& document) {
    std::map<std::string_view, std::string_view> members;
    for (std::size_t i = 0; i < document.size(); ++i) {
      const std::string_view key = document.name(i);
      if (key != "name" && key != "desc" && key != "ranks") continue;
      members[key] = document.value(i);
      if (members.size() < 3) continue;
      const int index = group_named(members["name"]);
      ProcessGroup& group = list_.header.groups[index];
      group.description = members["desc"];
      group.ranks = read_rank_list(members["ranks"]);
      if (!group.ranks.empty())
        list_.header.world_size = std::max(list_.header.world_size.value_or(0), group.ranks.back() + 1);
      members.clear();
    }
  }

  CallList list_;
  std::int64_t entries_ = 0;
  std::map<std::string, int> groups_;
  std::map<int, int> own_in_group_;
  std::optional<std::pair<int, std::int64_t>> batch_;  // the group and number of the last entry, if a message
};

}  // namespace

CallList read_flight_recorder(const NextBlock& next, const std::string& file) {
  DumpReader reader(file);
  const JsonRecord document = stream_json(next, file, [&](std::string_view list, const JsonRecord& entry) {
    if (list == "entries") reader.take(entry);
  });
  return reader.finish(document);
}

void number_dumps(std::vector<CallList>& dumps, std::vector<std::string>& assumptions) {
  std::optional<int> world_size;
  for (const CallList& dump : dumps) world_size = std::max(world_size, dump.header.world_size);
  std::set<int> named;
  const auto number_in_name = [](const CallList& dump) {
    return last_number_in(std::filesystem::path(dump.header.file).filename().string());
  };
  constexpr int most_ranks = 1 << 20;
  for (const CallList& dump : dumps) {
    const std::optional<int> number = number_in_name(dump);
    if (number && *number < world_size.value_or(most_ranks)) named.insert(*number);
  }
  const bool by_name = named.size() == dumps.size();
  bool is_guessed = false;
  for (int i = 0; i < std::ssize(dumps); ++i) {
    RankRecord& header = dumps[i].header;
    header.world_size = world_size;
    if (header.rank) continue;
    header.rank = by_name ? number_in_name(dumps[i]) : i;
    is_guessed = true;
  }
  if (is_guessed) {
    assumptions.emplace_back(by_name ? "a dump's rank is the last number in its file's name"
                                     : "the dumps are of the ranks from 0, in the order of their names");
  }
}

}  // namespace collsim::inline scenario
