#include "model/scenario/trace/coll_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/base/integer_text.hpp"
#include "model/base/spelling.hpp"
#include "model/scenario/trace/torch_names.hpp"

namespace collsim::inline scenario {
namespace {

constexpr std::string_view info_mark = " NCCL INFO ";
constexpr int largest_communicator = 1 << 20;

/// The word after `label`, or nothing.
std::string_view logged_field(std::string_view message, std::string_view label) {
  const std::size_t at = message.find(label);
  if (at == std::string_view::npos) return {};
  message.remove_prefix(at + label.size());
  return message.substr(0, message.find_first_of(" ]\r\\"));
}

/// "gpu7:1230:1254 [0]", after whatever a launcher or a time stamp put before it.
struct LineWriter {
  std::string_view host;
  std::string_view process;
  int device = 0;
};

std::optional<LineWriter> writer_of(std::string_view prefix) {
  const std::size_t bracket = prefix.rfind(" [");
  if (bracket == std::string_view::npos) return std::nullopt;
  const std::optional<int> device = parse_integer(logged_field(prefix.substr(bracket), "["));
  prefix = prefix.substr(0, bracket);
  const std::vector<std::string_view> parts = split(prefix.substr(prefix.find_last_of(" ]\"") + 1), ':');
  if (!device || parts.size() < 3) return std::nullopt;
  return LineWriter{parts.end()[-3], parts.end()[-2], *device};
}

class CollLogReader {
 public:
  explicit CollLogReader(const std::string& file) : file_(file) {}

  void take_lines(std::string_view line) {
    // Two ranks may write into one line.
    for (std::size_t at = line.find(info_mark); at != std::string_view::npos; at = line.find(info_mark)) {
      std::optional<LineWriter> writer = writer_of(line.substr(0, at));
      line.remove_prefix(at + info_mark.size());
      const std::string_view message = line.substr(0, line.find(info_mark));
      if (message.starts_with("NCCL version ")) version_ = parse_version(logged_field(message, "version "));
      if (!writer) continue;
      writer->host = whole_host(*writer);
      if (message.find(": opCount ") != std::string_view::npos) {
        take_call(*writer, message);
      } else if (message.find("- Init ") != std::string_view::npos) {
        take_init(*writer, message);
      }
    }
  }

  std::vector<LoggedRank> finish() {
    std::erase_if(ranks_, [](const LoggedRank& rank) { return rank.calls.empty(); });
    for (LoggedRank& rank : ranks_) rank.nccl = version_;
    return std::move(ranks_);
  }

 private:
  struct Handle {
    std::size_t rank;
    int communicator;
    bool is_starting = false;
  };

  static std::string key_of(const LineWriter& writer, std::string_view name) {
    return fmt::format("{}:{}:{}", writer.host, writer.process, name);
  }

  /// A line that starts in the middle of another has the rest of a word before its host's name.
  std::string_view whole_host(const LineWriter& writer) {
    auto& hosts = hosts_[fmt::format("{}:{}", writer.process, writer.device)];
    for (std::string_view end = writer.host; !end.empty(); end.remove_prefix(1)) {
      if (hosts.contains(end)) return end;
    }
    hosts.emplace(writer.host);
    return writer.host;
  }

  Handle add(const LineWriter& writer, int device, LoggedCommunicator communicator) {
    const auto [entry, is_new] =
        by_device_.try_emplace(key_of(writer, std::to_string(device)), ranks_.size());
    if (is_new) ranks_.push_back({file_, std::string(writer.host), device});
    std::vector<LoggedCommunicator>& all = ranks_[entry->second].communicators;
    all.push_back(std::move(communicator));
    return {entry->second, static_cast<int>(all.size()) - 1};
  }

  /// A split has no id of its own, or one that all its colours share.
  std::string id_in(const LineWriter& writer, std::string_view message) const {
    std::string id(logged_field(message, " commId "));
    const auto parent = handles_.find(key_of(writer, logged_field(message, " parent ")));
    if (parent == handles_.end()) return id;
    return fmt::format("{}/{}{}{}/{}",
                       ranks_[parent->second.rank].communicators[parent->second.communicator].id, id,
                       logged_field(message, " splitCount "), logged_field(message, " childCount "),
                       logged_field(message, " color "));
  }

  void take_init(const LineWriter& writer, std::string_view message) {
    const std::optional<int> own = parse_integer(logged_field(message, " rank "));
    const int size = parse_integer(logged_field(message, " nranks ")).value_or(0);
    if (!own || *own < 0 || *own >= size || size > largest_communicator) return;
    const std::string key = key_of(writer, logged_field(message, "comm "));
    const bool starts = message.find("Init START") != std::string_view::npos;
    // The address of one that was destroyed may be used again.
    if (const auto known = handles_.find(key);
        starts || known == handles_.end() || !known->second.is_starting) {
      const int device = parse_integer(logged_field(message, " cudaDev ")).value_or(writer.device);
      handles_.insert_or_assign(key, add(writer, device, {id_in(writer, message), size, own}));
    }
    handles_.at(key).is_starting = starts;
  }

  void take_call(const LineWriter& writer, std::string_view message) {
    constexpr std::int64_t most_elements = std::int64_t{1} << 38;
    std::optional<RecordedCall> call = call_named(message.substr(0, message.find(':')));
    const auto op_count = parse_integer<std::int64_t>(logged_field(message, " opCount "), 16);
    const std::int64_t count = parse_integer<std::int64_t>(logged_field(message, " count ")).value_or(-1);
    const int type = parse_integer(logged_field(message, " datatype ")).value_or(-1);
    const int size = parse_integer(logged_field(message, "[nranks=")).value_or(0);
    // The stream comes last, so a line that has it is not cut in a number.
    if (!call || op_count.value_or(-1) < 0 || logged_field(message, "] stream ").empty() || count < 0 ||
        count > most_elements || type < 0 || type >= std::ssize(data_type_names) || size < 2 ||
        size > largest_communicator)
      return;
    const std::string key = key_of(writer, logged_field(message, " comm "));
    auto known = handles_.find(key);
    if (known == handles_.end() ||
        ranks_[known->second.rank].communicators[known->second.communicator].size != size)
      known = handles_.insert_or_assign(key, add(writer, writer.device, {"", size})).first;
    LoggedRank& rank = ranks_[known->second.rank];

    call->type = static_cast<DataType>(type);  // in the order of ncclDataType_t
    call->size =
        element_size(call->type) * count * (call->collective && has_blocks(*call->collective) ? size : 1);
    call->group = known->second.communicator;
    if (call->work != Operation::Work::collective) {
      call->peer = parse_integer(logged_field(message, " root "));
      if (call->peer < 0 || call->peer >= size) return;
    }
    // A batch is kept whole.
    const bool continues = call->peer && !rank.calls.empty() && rank.calls.back().op_count == op_count &&
                           rank.calls.size() < 2 * most_listed_calls;
    rank.lacks_latest = rank.lacks_latest || (rank.calls.size() >= most_listed_calls && !continues);
    if (!rank.lacks_latest) rank.calls.push_back({*call, op_count.value()});
  }

  const std::string& file_;
  std::optional<Version> version_;
  std::vector<LoggedRank> ranks_;
  std::map<std::string, std::size_t> by_device_;
  std::map<std::string, std::set<std::string, std::less<>>> hosts_;  // by process and device
  std::map<std::string, Handle> handles_;  // by the communicator's address in its process
};

}  // namespace

std::vector<LoggedRank> read_coll_log(const NextBlock& next, const std::string& file) {
  constexpr std::size_t longest_line = 1 << 16;
  constexpr std::string_view line_ends = "\n\r";  // A progress bar ends its lines with the second.
  CollLogReader reader(file);
  std::string line;
  for (std::string_view block = next(); !block.empty(); block = next()) {
    for (std::size_t end = block.find_first_of(line_ends); end != std::string_view::npos;
         end = block.find_first_of(line_ends)) {
      reader.take_lines(line.append(block.substr(0, end)));
      line.clear();
      block.remove_prefix(end + 1);
    }
    if (line.size() > longest_line) line.clear();
    line += block;
  }
  reader.take_lines(line);
  return reader.finish();
}

}  // namespace collsim::inline scenario
