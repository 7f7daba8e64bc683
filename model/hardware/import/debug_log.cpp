#include "model/hardware/import/debug_log.hpp"

#include <algorithm>
#include <utility>

#include "model/base/spelling.hpp"
#include "model/hardware/import/debug_log_plan.hpp"

namespace collsim::inline hardware {
namespace {

constexpr std::size_t most_warnings = 20;
constexpr int most_nics = 256;

/// The value in a word such as "speed=400000" or "[nranks=8]".
std::string_view assigned(WordSpan words, std::string_view head) {
  const auto word = std::ranges::find_if(words, [&](const std::string& w) { return w.starts_with(head); });
  if (word == words.end()) return {};
  const std::string_view value = std::string_view(*word).substr(head.size());
  return value.substr(0, value.find(']'));
}

/// The size of the communicator that a line names. A number that ends its line may be cut short.
std::optional<int> stated_ranks(WordSpan words) {
  const WordSpan whole = words.first(words.size() - 1);
  for (const auto ranks : {count_after(whole, {"nranks"}), count_after(whole, {"nRanks"}),
                           parse_count(assigned(whole, "[nranks="))}) {
    if (ranks > 0) return ranks;
  }
  return std::nullopt;
}

/// The NICs of a list such as "[0]mlx5_0:1/RoCE [1]mlx5_1:1/RoCE [RO]; OOB eth0:192.0.2.1<0>".
std::vector<LoggedNic> listed_nics(WordSpan words) {
  std::vector<LoggedNic> nics;
  for (const std::string& word : words) {
    const std::string head = "[" + std::to_string(nics.size()) + "]";
    if (!word.starts_with(head) || std::ssize(nics) == most_nics) break;
    nics.push_back({word.substr(head.size(), word.find(':') - head.size())});
  }
  return nics;
}

class Reader {
 public:
  void read(const LogLine& line) {
    read_settings(line.nccl.empty() ? line.program : line.nccl);
    read_rank_of_test(line.program);
    if (line.nccl.empty()) return;
    ++log_.messages;
    if (line.warning) return keep_warning(join(line.nccl));
    const std::optional<int> ranks = stated_ranks(line.nccl);
    if (ranks) read_communicator(line, *ranks);
    read_network(line);
    read_support(line.nccl);
    read_hop(line);
    plan_.read(line, ranks);
  }

  DebugLog finish() {
    count_nodes();
    name_network();
    for (LoggedNic& nic : log_.nics) {
      if (speeds_.contains(nic.name)) nic.speed = speeds_.at(nic.name);
    }
    if (log_.hops.net > 0) log_.gdr = log_.hops.net_gdr > 0;
    log_.plan = plan_.plan_of(log_.ranks, log_.communicator_sizes.size() <= 1);
    return std::move(log_);
  }

 private:
  void keep_warning(std::string text) {
    if (log_.warnings.size() < most_warnings && std::ranges::count(log_.warnings, text) == 0)
      log_.warnings.push_back(std::move(text));
  }

  void read_settings(WordSpan words) {
    if (const auto version = parse_version(word_after(words, {"NCCL", "version"}))) log_.version = version;
    if (words.empty() || !words.front().starts_with("NCCL_")) return;
    // NCCL also reports the lists of interfaces and HCAs as "set to".
    auto value = after(words, {"set", "by", "environment", "to"});
    if (!value && words.size() == 4) value = after(words, {"set", "to"});
    if (!value || value->empty()) return;
    std::string text = join(*value);
    if (text.ends_with('.')) text.pop_back();
    if (log_.env.emplace(words.front(), text).first->second != text) log_.varying.insert(words.front());
  }

  void read_rank_of_test(WordSpan words) {
    const auto rank = count_after(words, {"Rank"});
    const auto device = after(words, {"device"});
    if (!rank || !count_after(words, {"Pid"}) || !device || device->size() < 3) return;
    test_hosts_.emplace(*rank, word_after(*after(words, {"Pid"}), {"on"}));
    if (log_.gpu.empty()) log_.gpu = join(device->subspan(2));
  }

  void read_communicator(const LogLine& line, int ranks) {
    log_.communicator_sizes.insert(ranks);
    if (ranks < log_.ranks) return;
    if (ranks > log_.ranks) {
      log_.ranks = ranks;
      log_.nodes.reset();
      hosts_.clear();
    }
    const auto rank = count_after(line.nccl, {"rank"});
    if (rank && *rank < ranks && !line.host.empty()) hosts_.emplace(*rank, line.host);
    if (const auto nodes = count_after(line.nccl, {"nNodes"});
        nodes > 0 && after(line.nccl, {"localRanks"})) {
      log_.nodes = nodes;
      log_.multi_node_nvlink = count_after(line.nccl, {"MNNVL"}) > 0;
    }
  }

  /// Before 2.20 only the hosts of all the ranks tell.
  void count_nodes() {
    if (!log_.ranks && !test_hosts_.empty() && test_hosts_.rbegin()->first == std::ssize(test_hosts_) - 1)
      log_.ranks = static_cast<int>(test_hosts_.size());
    if (!log_.ranks) return;
    for (const auto* of_rank : {&test_hosts_, &hosts_}) {
      if (log_.nodes || std::ssize(*of_rank) != *log_.ranks) continue;
      std::set<std::string> names;
      for (const auto& [rank, host] : *of_rank) names.insert(host);
      log_.nodes = static_cast<int>(names.size());
    }
    if (log_.nodes && *log_.ranks % *log_.nodes == 0) log_.gpus_per_node = *log_.ranks / *log_.nodes;
  }

  void read_network(const LogLine& line) {
    const WordSpan words = line.nccl;
    if (const auto name = after(words, {"Using", "network"}); name && log_.network_name.empty())
      log_.network_name = join(*name);
    for (const std::string_view plugin : {"NET/IB", "NET/gIB"}) {
      const auto list = after(words, {plugin, ":", "Using"});
      if (!list) continue;
      // A list that another line has cut short lacks its end.
      if (after(*list, {"OOB"}))
        log_.verbs_nics_on_host.emplace(line.host, static_cast<int>(listed_nics(*list).size()));
      if (verbs_nics_.empty()) {
        verbs_nics_ = listed_nics(*list);
        roce_ = !verbs_nics_.empty() && list->front().find("/RoCE") != std::string::npos;
      }
    }
    if (const auto list = after(words, {"NET/Socket", ":", "Using"}); list && socket_nics_.empty())
      socket_nics_ = listed_nics(*list);
    if (const auto speed = parse_count(assigned(words, "speed=")); speed > 0 && words.size() > 3) {
      const std::string_view name = assigned(words, "name=");
      speeds_.emplace(name.empty() ? split(words[2], ':').front() : name, Rate::from_gigabits(*speed / 1e3));
    }
    if (after(words, {"NET/OFI", "Selected"})) {
      provider_ = split(word_after(words, {"is"}), ',').front();
      provider_nics_ = std::min(count_after(words, {"(found"}).value_or(0), most_nics);
    }
    if (const std::string release = word_after(words, {"aws-ofi-nccl"}); !log_.aws_plugin)
      log_.aws_plugin = parse_version(release.substr(0, release.find("aws")));  // "1.5.0aws", "1.9.2-aws"
    if (const std::string instance = word_after(words, {"NET/OFI", "Running", "on"}); !instance.empty())
      log_.instance = instance;
  }

  void read_support(WordSpan words) {
    if (const std::string verdict = word_after(words, {"NVLS", "multicast", "support", "is"});
        !verdict.empty())
      log_.nvls = verdict == "available";
    if (after(words, {"RDMA", "Enabled", "for", "HCA"})) log_.gdr = true;
    if (after(words, {"RDMA", "Disabled", "for", "HCA"}) && !log_.gdr) log_.gdr = false;
  }

  /// Reads "via P2P/IPC", "via SHM/direct/direct" or "via NET/AWS Libfabric/1(2)/GDRDMA".
  void read_hop(const LogLine& line) {
    const auto via = after(line.nccl, {"via"});
    if (!via || !after(line.nccl, {"->"})) return;
    const std::string text = join(*via);
    const std::vector<std::string_view> parts = split(text, '/');
    if (parts.front() == "P2P" || parts.front() == "direct pointer") ++log_.hops.p2p;
    if (parts.front() == "SHM" || parts.front() == "direct shared memory") ++log_.hops.shm;
    const auto nic = parts.size() > 2 ? parse_count(split(parts[2], '(').front()) : std::nullopt;
    if (parts.front() != "NET" || !nic) return;
    ++log_.hops.net;
    if (parts.size() > 3 && parts[3].starts_with("GDRDMA")) ++log_.hops.net_gdr;
    network_of_hops_ = parts[1];
  }

  void name_network() {
    if (log_.network_name.empty()) log_.network_name = network_of_hops_;
    const std::string name = lower_case(log_.network_name);
    const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    if (has("socket")) {
      log_.network = NetworkKind::tcp;
      log_.nics = socket_nics_;
    } else if (has("fastrak") || has("tcpx")) {
      log_.network = has("fastrak") ? NetworkKind::tcpxo : NetworkKind::tcpx;
    } else if (!provider_.empty() && (has("fabric") || has("ofi") || name.empty())) {
      if (provider_ == "efa") log_.network = NetworkKind::efa;
      if (provider_ == "cxi") log_.network = NetworkKind::slingshot;
      log_.nics.resize(provider_nics_);
    } else if (!verbs_nics_.empty()) {
      log_.network = roce_ ? NetworkKind::roce : NetworkKind::infiniband;
      log_.nics = verbs_nics_;
    }
  }

  DebugLog log_;
  LoggedPlanReader plan_;
  std::map<int, std::string> hosts_;       // by rank, as NCCL tells
  std::map<int, std::string> test_hosts_;  // and as nccl-tests does
  std::vector<LoggedNic> verbs_nics_;
  std::vector<LoggedNic> socket_nics_;
  bool roce_ = false;
  std::string provider_;  // of libfabric
  int provider_nics_ = 0;
  std::string network_of_hops_;
  std::map<std::string, Rate> speeds_;
};

}  // namespace

bool DebugLog::fuses_nics() const {
  return std::ranges::any_of(nics,
                             [](const LoggedNic& nic) { return nic.name.find('+') != std::string::npos; });
}

DebugLog read_debug_log(std::span<const LogLine> lines) {
  Reader reader;
  for (const LogLine& line : lines) reader.read(line);
  return reader.finish();
}

}  // namespace collsim::inline hardware
