#pragma once

#include <optional>

#include "model/nccl/choice.hpp"
#include "model/nccl/search_result.hpp"
#include "model/nccl/view.hpp"

namespace collsim::inline nccl {

/// CollNet serves nodes of at most so many GPUs.
inline constexpr int most_collnet_gpus = 8;

struct Searches {
  SearchResult ring;
  SearchResult tree;
  std::optional<SearchResult> nvls;
  std::optional<SearchResult> collnet_chain;  // there whenever CollNet is in use
  std::optional<SearchResult> collnet_direct;

  /// The one whose channels an algorithm runs on. It must exist.
  const SearchResult& of(Algorithm algorithm) const;
};

/// NCCL's graph search in one node. `networked` says that the job has other nodes.
Searches search_node(const Machine& machine, const View& view, const std::vector<NetDevice>& nics,
                     const Settings& settings, bool networked);

}  // namespace collsim::inline nccl
