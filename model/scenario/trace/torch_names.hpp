// How PyTorch spells calls, types and lists, in its profiler's traces and in its flight recorder.

#pragma once

#include <string_view>
#include <vector>

#include "model/scenario/trace/record.hpp"

namespace collsim::inline scenario {

/// The kind of call in "_allgather_base", "nccl:send 0->3" or a kernel's name. Empty for "wait" and the like.
std::optional<RecordedCall> call_named(std::string_view name);

/// Gives a call its size and type. It keeps neither if the type is unknown.
void set_size(RecordedCall& call, std::int64_t elements, std::string_view type);

/// The other rank in "nccl:send 0->3" or "nccl:recv 3<-0", counted within the group.
std::optional<int> peer_named(std::string_view name);

/// The elements of the first tensor in a list of shapes, as "[[8,1024],[]]".
std::optional<std::int64_t> elements_of_first(std::string_view shapes);

/// The first word of "[c10::BFloat16,int]".
std::string_view first_in_list(std::string_view list);

/// "[0, 8, 16]". Where PyTorch has cut it with an ellipsis, the first step goes on to the last rank.
std::vector<int> read_rank_list(std::string_view list);

}  // namespace collsim::inline scenario
