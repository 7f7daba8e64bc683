#include "model/hardware/import/ib_hosts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>

#include "model/base/hostlist.hpp"
#include "model/base/log_lines.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

constexpr std::size_t most_hcas = 128;  // of a host, as for network.nics_per_node
constexpr std::size_t most_named_hosts = 1 << 20;

struct NaturalOrder {
  bool operator()(const std::string& a, const std::string& b) const { return is_naturally_before(a, b); }
};
using HcasByName = std::map<std::string, IbHca, NaturalOrder>;
using HostsByName = std::map<std::string, HcasByName, NaturalOrder>;

bool is_plain_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  });
}

/// The host and the HCA in "gpu01 mlx5_3", as rdma-ndd writes it, or in MLNX_OFED's "gpu01 HCA-4".
std::optional<std::pair<std::string, std::string>> parse_hca_description(std::string_view description) {
  std::vector<std::string_view> words = split(description, ' ');
  std::erase(words, "");
  if (words.size() < 2 || !is_plain_name(words[0]) || !is_plain_name(words[1])) return std::nullopt;
  const bool names_device = words[1].starts_with("HCA-") || (words[1][0] >= 'a' && words[1][0] <= 'z');
  if (!names_device || words[0].starts_with("localhost")) return std::nullopt;
  return std::pair(std::string(words[0]), std::string(words[1]));
}

/// The runs of letters in a name, of which there is always a first.
Words letter_runs(const std::string& name) {
  Words runs(1);
  for (const char letter : lower_case(name)) {
    if (letter >= 'a' && letter <= 'z') {
      runs.back() += letter;
    } else if (!runs.back().empty()) {
      runs.emplace_back();
    }
  }
  return runs;
}

bool is_named_for_service(const std::string& host) {
  static constexpr auto services =
      std::to_array<std::string_view>({"ufm", "login", "head", "headnode", "mgmt", "admin", "storage", "nfs",
                                       "oss", "mds", "lustre", "gpfs", "weka"});
  const Words runs = letter_runs(host);
  return std::ranges::find_first_of(runs, services) != runs.end();
}

Words names_of_hcas(const HcasByName& hcas) {
  Words names;
  for (const auto& [name, hca] : hcas) names.push_back(name);
  return names;
}

/// A list for a message.
std::string shortened(std::string list) {
  constexpr std::size_t longest = 200;
  if (list.size() > longest) list.replace(longest, list.size(), "...");
  return list;
}

class ComputeHostFinder {
 public:
  ComputeHostFinder(const IbDump& dump, const Value& fabric) : dump_(dump), fabric_(fabric) {}

  IbHosts run() && {
    gather();
    if (const Value* hosts = fabric_.find("hosts")) keep_stated_hosts(*hosts);
    if (const Value* hcas = fabric_.find("hcas")) {
      keep_stated_hcas(*hcas);
      found_.are_hcas_stated = true;
    } else {
      find_usual_hcas();
    }
    if (!fabric_.has("hosts")) keep_compute_hosts();
    for (const auto& [name, hcas] : hosts_) add_host(name, hcas);
    list_what_is_left_out();
    return std::move(found_);
  }

 private:
  void gather() {
    for (const IbDump::Adapter& adapter : dump_.adapters) {
      const auto names = parse_hca_description(adapter.description);
      if (!names) {
        ++(adapter.description.find("Aggregation Node") != std::string::npos ? aggregation_nodes_ : unnamed_);
        continue;
      }
      // NCCL_IB_HCA names a further port in this way.
      const std::string name = names->second + (adapter.port == "1" ? "" : ":" + adapter.port);
      HcasByName& hcas = hosts_[names->first];
      if (!hcas.emplace(name, IbHca{adapter, name, adapter.leaf}).second) ++unnamed_;
      if (hcas.size() > most_hcas)
        throw InputError({dump_.path, adapter.line},
                         fmt::format("{} is past the limit of {} HCAs", quote(names->first), most_hcas));
    }
    if (hosts_.empty()) {
      throw InputError(
          {dump_.path, dump_.adapters[0].line},
          fmt::format("no HCA names its host, as 'gpu01 mlx5_0' would, and this one is {}; start "
                      "rdma-ndd on the hosts, or give the tool a --node-name-map",
                      quote(dump_.adapters[0].description)));
    }
  }

  void keep_stated_hosts(const Value& lists) {
    HostsByName kept;
    std::size_t left = most_named_hosts;
    for (const Value& list : lists.items()) {
      for (const std::string& name : expand_hostlist(list.as_text(), left, list.where())) {
        kept.insert(hosts_.extract(name));
        if (!kept.contains(name)) list.fail(fmt::format("no active HCA of the dump is on {}", quote(name)));
        --left;
      }
    }
    if (kept.empty()) lists.fail("the list is empty");
    hosts_ = std::move(kept);
  }

  void keep_stated_hcas(const Value& lists) {
    Words& names = found_.hca_names;
    for (const Value& list : lists.items()) {
      for (const std::string& name : expand_hostlist(list.as_text(), most_hcas, list.where())) {
        if (std::ranges::count(names, name) > 0) list.fail(quote(name) + " is listed twice");
        if (std::ranges::none_of(hosts_, [&](const auto& host) { return host.second.contains(name); }))
          list.fail(fmt::format("no host has an active HCA called {}", quote(name)));
        names.push_back(name);
      }
    }
    if (names.empty()) lists.fail("the list is empty");
    if (names.size() > most_hcas) lists.fail(fmt::format("this is past the limit of {} HCAs", most_hcas));
    for (auto& [host, hcas] : hosts_)
      std::erase_if(hcas, [&](const auto& hca) { return std::ranges::count(names, hca.first) == 0; });
  }

  /// Storage hosts can outnumber those with GPUs but have fewer HCAs, so a host weighs the square of that
  /// number. The first of each kind weighs half, as it may be a single odd one.
  void find_usual_hcas() {
    std::map<std::pair<bool, Words>, std::size_t> weights;
    for (const auto& [host, hcas] : hosts_) {
      std::size_t& weight = weights[{!is_named_for_service(host), names_of_hcas(hcas)}];
      weight += (weight == 0 ? 1 : 2) * hcas.size() * hcas.size();
    }
    const auto standing = [](const auto& entry) { return std::pair(entry.first.first, entry.second); };
    found_.hca_names = std::ranges::max_element(weights, {}, standing)->first.second;
  }

  /// One with just half of the usual HCAs must also be named like a host that has them all.
  void keep_compute_hosts() {
    const std::size_t usual = found_.hca_names.size();
    std::set<std::string> stems;
    for (const auto& [host, hcas] : hosts_) {
      if (hcas.size() >= usual && !is_named_for_service(host)) stems.insert(letter_runs(host)[0]);
    }
    for (auto host = hosts_.begin(); host != hosts_.end();) {
      const std::size_t twice = 2 * host->second.size();
      const bool has_enough =
          twice > usual || (twice == usual && stems.contains(letter_runs(host->first)[0]));
      if (has_enough && (stems.empty() || !is_named_for_service(host->first))) {
        ++host;
      } else {
        other_hosts_.push_back(host->first);
        host = hosts_.erase(host);
      }
    }
    if (hosts_.empty()) fabric_.at("hcas").fail("no host has more than half of these");
  }

  void add_host(const std::string& name, const HcasByName& hcas) {
    const Words& usual = found_.hca_names;
    found_.names.push_back(name);
    std::vector<std::optional<IbHca>>& places = found_.hcas.emplace_back(usual.size());
    const auto shared = static_cast<std::size_t>(
        std::ranges::count_if(usual, [&](const std::string& one) { return hcas.contains(one); }));
    // A host that calls its HCAs otherwise has them in natural order.
    const bool goes_by_name = shared == std::min(usual.size(), hcas.size());
    std::size_t next = 0;
    for (const auto& [hca_name, hca] : hcas) {
      const std::size_t place =
          goes_by_name ? static_cast<std::size_t>(std::ranges::find(usual, hca_name) - usual.begin())
                       : next++;
      if (place < usual.size()) {
        places[place] = hca;
      } else {
        spare_hcas_.push_back(fmt::format("{} of {}", hca_name, name));
      }
    }
  }

  void list_what_is_left_out() {
    Words parts;
    if (!other_hosts_.empty())
      parts.push_back(shortened(to_hostlist(other_hosts_)) + " (by name, or for too few HCAs)");
    if (unnamed_ > 0) parts.push_back(count_of(unnamed_, "HCA") + " with no unique name");
    const bool is_minor = parts.empty();
    if (aggregation_nodes_ > 0) parts.push_back(count_of(aggregation_nodes_, "SHARP aggregation node"));
    if (dump_.routers > 0) parts.push_back(count_of(dump_.routers, "router port"));
    if (!parts.empty() && !fabric_.has("hosts")) {
      found_.assumed.push_back({"fabric.hosts", to_hostlist(found_.names),
                                fmt::format("as the compute hosts, without {}", fmt::join(parts, "; ")),
                                is_minor});
    }
    if (spare_hcas_.empty()) return;
    found_.assumed.push_back(
        {"fabric.hcas", fmt::format("{}", fmt::join(found_.hca_names, ",")),
         "as most hosts have these, without " + shortened(fmt::format("{}", fmt::join(spare_hcas_, ", ")))});
  }

  const IbDump& dump_;
  const Value& fabric_;
  HostsByName hosts_;
  IbHosts found_;
  Words other_hosts_;
  Words spare_hcas_;
  int unnamed_ = 0;
  int aggregation_nodes_ = 0;
};

}  // namespace

IbHosts find_compute_hosts(const IbDump& dump, const Value& fabric) {
  return ComputeHostFinder(dump, fabric).run();
}

}  // namespace collsim::inline hardware
