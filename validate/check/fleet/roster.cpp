#include "validate/check/fleet/roster.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <set>

#include "model/base/hostlist.hpp"
#include "validate/logs/test_job.hpp"

namespace collsim::check {

Roster::Roster(const std::vector<logs::TestRun>& runs) {
  const auto stated = [](const logs::TestRun& run) -> const std::vector<std::string>& {
    return run.hosts.empty() ? run.launched_on : run.hosts;
  };
  std::set<std::string> all;
  for (const logs::TestRun& run : runs) all.insert(stated(run).begin(), stated(run).end());
  names_.assign(all.begin(), all.end());
  std::ranges::sort(names_, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  for (HostId host = 0; host < size(); ++host) ids_.emplace(names_[host], host);
  nodes_.resize(names_.size());

  std::map<std::string, std::set<std::vector<HostId>>> jobs_of_file;
  for (const logs::TestRun& run : runs) {
    const std::vector<HostId>& hosts = hosts_of_runs_.emplace_back(ids_of(stated(run)));
    if (!hosts.empty()) jobs_of_file[run.where.file].insert(hosts);
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!hosts_of_runs_[i].empty() || runs[i].failure.empty()) continue;
    const auto& jobs = jobs_of_file[runs[i].where.file];
    hosts_of_runs_[i] = jobs.size() == 1 ? *jobs.begin() : named_in(runs[i].where.file);
  }
}

std::vector<HostId> Roster::ids_of(const std::vector<std::string>& hosts) const {
  std::vector<HostId> ids;
  std::set<HostId> seen;
  for (const std::string& host : hosts) {
    if (const HostId id = ids_.at(host); seen.insert(id).second) ids.push_back(id);
  }
  return ids;
}

/// As in "pair_gpu04_gpu36.log".
std::vector<HostId> Roster::named_in(const std::string& file) const {
  const std::string name = std::filesystem::path(file).filename().string();
  const auto is_edge = [&](std::size_t at) {
    return at >= name.size() || std::isalnum(static_cast<unsigned char>(name[at])) == 0;
  };
  std::vector<std::string> found;
  for (std::size_t start = 0; start < name.size(); ++start) {
    if (start > 0 && !is_edge(start - 1)) continue;
    for (std::size_t end = start + 1; end <= name.size(); ++end) {
      if (is_edge(end) && ids_.contains(name.substr(start, end - start)))
        found.push_back(name.substr(start, end - start));
    }
  }
  return ids_of(found);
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
