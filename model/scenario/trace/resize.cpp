#include "model/scenario/trace/resize.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/hardware/wording.hpp"

namespace collsim::inline scenario {
namespace {

/// A loss or a norm that is summed in the forward pass is far smaller.
constexpr Bytes least_activations = 256_KiB;

/// As DeviceMesh, Megatron and torchtitan describe the groups that split a layer, a sequence or the layers.
bool is_named_for_split_work(std::string_view description) {
  constexpr auto words = std::to_array<std::string_view>(
      {"tp", "etp", "tensor", "pp", "pipeline", "cp", "context", "sp", "sequence"});
  const std::string text = lower_case(description);
  const std::vector<std::string_view> parts = split(text, '_');
  const bool has_data = std::ranges::count(parts, "data") + std::ranges::count(parts, "dp") > 0;
  return !has_data && std::ranges::find_first_of(parts, words) != parts.end();
}

std::string list_groups(const std::vector<RecordedCommunicator>& communicators) {
  std::set<std::string> texts;
  for (const RecordedCommunicator& communicator : communicators) {
    if (!communicator.is_pair && texts.size() < 12)
      texts.insert(fmt::format("{} ({} ranks)", quote(communicator.title()), communicator.ranks.size()));
  }
  return texts.empty() ? "no group of the trace makes a collective"
                       : fmt::format("the trace has {}", fmt::join(texts, ", "));
}

}  // namespace

Resizing::Resizing(const Value& workload, const Recording& recording,
                   const std::vector<RecordedCommunicator>& communicators, int world_size, int ranks)
    : recording_(recording), communicators_(communicators), name_(workload.find("resize")) {
  if (name_ == nullptr) {
    if (ranks == world_size) return;
    workload.at("trace").fail(
        fmt::format("the trace is of {} and the job has {}; `workload.resize` names the group that takes up "
                    "the difference, and {}",
                    count_of(world_size, "rank"), ranks, list_groups(communicators)));
  }
  const RecordedCommunicator* named = nullptr;
  for (const RecordedCommunicator& communicator : communicators) {
    if (communicator.name != name_->as_text() && communicator.description != name_->as_text()) continue;
    if (named == nullptr || named->is_pair) named = &communicator;
    if (ranks != world_size) require_same_compute(communicator);
  }
  if (named == nullptr) name_->expected("a group that makes calls; " + list_groups(communicators));
  if (ranks == world_size) return;
  stride_ = named->stride();
  size_ = static_cast<int>(named->ranks.size());
  if (stride_ == 0 || world_size % (stride_ * size_) != 0)
    refuse("its ranks are not one dimension of the job's");
  const int others = world_size / size_;
  if (ranks % others != 0)
    refuse(fmt::format("each of its members stands for {} ranks, which do not divide the job's {}", others,
                       ranks));
  new_size_ = ranks / others;
}

void Resizing::require_same_compute(const RecordedCommunicator& communicator) const {
  const auto refuse_for = [&](std::string_view evidence) {
    refuse(fmt::format("the group {} {}, so each rank's compute would change; record a trace at that size",
                       quote(communicator.title()), evidence));
  };
  if (communicator.is_pair) refuse_for("sends between the stages of a pipeline");
  if (is_named_for_split_work(communicator.description)) refuse_for("splits the model or its sequences");
  for (const std::vector<Entrance>& call : communicator.calls) {
    const auto [timeline, activity, recorded] = call.front();
    if (recorded->collective && reduces(*recorded->collective) && recorded->size >= least_activations &&
        recording_.ranks[timeline].activities[activity].in_forward_pass)
      refuse_for("reduces activations in the forward pass, as tensor parallelism does");
  }
}

void Resizing::refuse(const std::string& why) const {
  name_->fail(fmt::format("{} cannot be resized: {}", quote(name_->as_text()), why));
}

int Resizing::original(int rank) const {
  const int member = rank / stride_ % new_size_;
  return (rank / (stride_ * new_size_) * size_ + member % size_) * stride_ + rank % stride_;
}

/// It reaches the top of the resized dimension, as the group of all ranks does. Any other is copied.
bool Resizing::grows(const RecordedCommunicator& communicator) const {
  const int span = stride_ * size_;
  return communicator.stride() < span && communicator.stride() * std::ssize(communicator.ranks) >= span;
}

Group Resizing::resized(const Family& family) const {
  if (!changes_anything()) return family.group;
  const RecordedCommunicator& first = communicators_[family.communicators.front()];
  const bool growing = grows(first);
  for (const int index : growing ? family.communicators : std::vector<int>())
    require_same_compute(communicators_[index]);
  Group group{family.group.name};
  for (const std::vector<int>& ranks : family.group.members) {
    RankSets copies(growing ? 1 : ceil_div(new_size_, size_));
    for (const int rank : ranks) {
      const int outer = rank / (stride_ * size_);
      for (int member = rank / stride_ % size_; member < new_size_; member += size_)
        copies[growing ? 0 : member / size_].push_back((outer * new_size_ + member) * stride_ +
                                                       rank % stride_);
    }
    for (std::vector<int>& copy : copies) {
      if (copy.empty()) continue;
      std::ranges::sort(copy);
      const std::size_t wanted = !growing                ? ranks.size()
                                 : group.members.empty() ? copy.size()
                                                         : group.members.front().size();
      if (copy.size() != wanted)
        refuse(fmt::format("{} members would leave a part of the group {}", new_size_, quote(group.name)));
      group.members.push_back(std::move(copy));
    }
  }
  if (group.members.empty())
    refuse(fmt::format("{} members would leave nothing of the group {}", new_size_, quote(group.name)));
  std::ranges::sort(group.members);
  return group;
}

std::string Resizing::describe() const {
  return fmt::format(
      "{} has {} ranks in place of {}, and each rank's compute and each call's whole size stay as recorded",
      quote(name_->as_text()), new_size_, size_);
}

}  // namespace collsim::inline scenario
