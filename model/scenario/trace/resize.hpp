#pragma once

#include "model/base/value.hpp"
#include "model/scenario/trace/families.hpp"

namespace collsim::inline scenario {

/// The job's ranks, as copies of the trace's: the group that `workload.resize` names has more or fewer of its
/// members, and every other dimension stays.
class Resizing {
 public:
  /// Throws InputError if the ranks differ and `workload` names no group that can take that up.
  Resizing(const Value& workload, const Recording& recording,
           const std::vector<RecordedCommunicator>& communicators, int world_size, int ranks);

  bool changes_anything() const { return size_ != new_size_; }
  /// The trace's rank that one of the job's is a copy of.
  int original(int rank) const;
  /// Throws InputError for a group that cannot follow.
  Group resized(const Family& family) const;
  /// As an assumption.
  std::string describe() const;

 private:
  bool grows(const RecordedCommunicator& communicator) const;
  void require_same_compute(const RecordedCommunicator& communicator) const;
  [[noreturn]] void refuse(const std::string& why) const;

  const Recording& recording_;
  const std::vector<RecordedCommunicator>& communicators_;
  const Value* name_;
  int stride_ = 1;
  int size_ = 1;
  int new_size_ = 1;
};

}  // namespace collsim::inline scenario
