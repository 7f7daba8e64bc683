#pragma once

#include <array>
#include <string>

#include "model/nccl/collective.hpp"

namespace collsim::run {

/// A libnccl, loaded at run time. It stays loaded, as its threads may outlive any call. Failures throw.
class NcclLibrary {
 public:
  struct UniqueId {
    std::array<char, 128> bytes;
  };
  /// One rank's part in a call on floats. The pointers are NCCL's communicator, GPU memory and a CUDA stream.
  struct Rank {
    void* communicator;
    int rank;
    int ranks;
    const void* input;
    void* output;
    void* stream;
  };

  /// A path, or a name for the loader to search for.
  explicit NcclLibrary(const std::string& name);

  std::string path() const;
  /// As 22809 for 2.28.9.
  int version() const;
  UniqueId make_unique_id() const;
  void* join(const UniqueId& id, int ranks, int rank) const;
  void enqueue(const Call& call, const Rank& on) const;

 private:
  void* symbol(const char* name) const;
  template <class... Arguments>
  void invoke(const char* name, Arguments... arguments) const;
  void enqueue_messages(const Call& call, const Rank& on) const;

  void* handle_;
};

/// A copy of libnccl in memory that takes its host's identity from a variable of its own. NCCL refuses two
/// ranks on one GPU unless they seem to be on different hosts, and all copies in a process see one
/// environment.
class DisguisedNccl {
 public:
  DisguisedNccl(const std::string& original, int number);
  ~DisguisedNccl();
  DisguisedNccl(const DisguisedNccl&) = delete;
  DisguisedNccl& operator=(const DisguisedNccl&) = delete;

  std::string path() const { return "/proc/self/fd/" + std::to_string(file_); }
  /// What it reads in place of NCCL_HOSTID.
  const std::string& host_variable() const { return host_variable_; }

 private:
  std::string host_variable_;
  int file_;
};

}  // namespace collsim::run
