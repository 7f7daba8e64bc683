#include "validate/check/fleet/roster.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

#include "model/base/hostlist.hpp"
#include "validate/logs/test_job.hpp"

namespace collsim::check {
namespace {

using Hosts = std::vector<std::string>;

/// "gpu#" for gpu04.
std::string family_of(std::string name) {
  const std::size_t stem = name.find_last_not_of("0123456789") + 1;
  return stem == 0 || stem == name.size() ? name : name.replace(stem, std::string::npos, "#");
}

/// The parts of a file's name that are numbered as other hosts are, as in "pair_gpu04_gpu36.log". A host that
/// is dead has no other mention.
Hosts named_in(const std::string& file, const std::set<std::string>& families) {
  const std::string name = std::filesystem::path(file).filename().string();
  const auto is_edge = [&](std::size_t at) {
    return at >= name.size() || std::isalnum(static_cast<unsigned char>(name[at])) == 0;
  };
  Hosts found;
  for (std::size_t start = 0; start < name.size(); ++start) {
    if (start > 0 && !is_edge(start - 1)) continue;
    for (std::size_t end = start + 1; end <= name.size(); ++end) {
      const std::string part = name.substr(start, end - start);
      if (is_edge(end) && families.contains(family_of(part))) found.push_back(part);
    }
  }
  return found;
}

/// Each once, in order.
Hosts distinct(Hosts hosts) {
  std::set<std::string> seen;
  std::erase_if(hosts, [&](const std::string& host) { return !seen.insert(host).second; });
  return hosts;
}

/// A run that printed no row may have listed only some of its ranks, or none.
std::vector<Hosts> find_hosts(const std::vector<logs::TestRun>& runs) {
  std::vector<Hosts> hosts;
  std::set<std::string> families;
  std::map<std::string, std::set<Hosts>> jobs_of_file;
  for (const logs::TestRun& run : runs) {
    const Hosts& listed = hosts.emplace_back(distinct(run.hosts));
    for (const std::string& host : listed) families.insert(family_of(host));
    if (!run.rows.empty()) jobs_of_file[run.where.file].insert(listed);
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const logs::TestRun& run = runs[i];
    if (!run.rows.empty() || run.failure.empty()) continue;
    const std::set<Hosts>& jobs = jobs_of_file[run.where.file];
    const Hosts hinted = distinct(!run.launched_on.empty() ? run.launched_on
                                  : jobs.size() == 1       ? *jobs.begin()
                                                           : named_in(run.where.file, families));
    const auto is_hinted = [&](const std::string& host) { return std::ranges::count(hinted, host) > 0; };
    if (hinted.size() > hosts[i].size() && std::ranges::all_of(hosts[i], is_hinted)) hosts[i] = hinted;
  }
  return hosts;
}

}  // namespace

Roster::Roster(const std::vector<logs::TestRun>& runs) {
  const std::vector<Hosts> of_runs = find_hosts(runs);
  std::map<std::string, HostId> ids;
  for (const Hosts& hosts : of_runs) {
    for (const std::string& host : hosts) {
      if (ids.emplace(host, 0).second) names_.push_back(host);
    }
  }
  std::ranges::sort(names_, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  for (HostId host = 0; host < size(); ++host) ids[names_[host]] = host;
  nodes_.resize(names_.size());
  for (const Hosts& hosts : of_runs) {
    std::vector<HostId>& numbers = hosts_of_runs_.emplace_back();
    for (const std::string& host : hosts) numbers.push_back(ids.at(host));
  }
}

void Roster::place_on(const Cluster& cluster) {
  if (!cluster.fabric) return;
  if (cluster.fabric->hosts().empty()) {
    if (size() != cluster.nodes()) return;
    std::iota(nodes_.begin(), nodes_.end(), 0);
  } else {
    nodes_ = logs::find_nodes(names_, cluster);
  }
  cluster_ = cluster;
}

std::optional<SwitchId> Roster::leaf_of(HostId host, int rail) const {
  const std::optional<int> node = nodes_[host];
  return node ? fabric()->switches().leaf_of({*node, rail}) : std::nullopt;
}

std::string Roster::list(std::vector<HostId> hosts) const {
  std::ranges::sort(hosts);
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const HostId host : hosts) names.push_back(names_[host]);
  return to_hostlist(names);
}

}  // namespace collsim::check
