#pragma once

#include <optional>

#include "model/nccl/search_result.hpp"
#include "model/nccl/view.hpp"

namespace collsim {

struct Searches {
  SearchResult ring;
  SearchResult tree;
  std::optional<SearchResult> nvls;
};

/// NCCL's graph search in one node. `networked` says that the job has other nodes.
Searches search_node(const Machine& machine, const View& view, const std::vector<NetDevice>& nics,
                     const Settings& settings, bool networked);

}  // namespace collsim
