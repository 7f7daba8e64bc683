#pragma once

#include <optional>
#include <string>

#include "validate/run/group/group.hpp"

namespace collsim::run::net {

/// This process's place among those that mpirun or srun started.
struct Launch {
  int rank;
  int ranks;
};

/// Empty unless a launcher started several.
std::optional<Launch> find_launch();

/// A file that hands the id to the other ranks. Only its owner may read it, and it lasts as long as the run.
class IdFile {
 public:
  IdFile(std::string path, const UniqueId& id);
  ~IdFile();
  IdFile(const IdFile&) = delete;
  IdFile& operator=(const IdFile&) = delete;

 private:
  std::string path_;
};

/// Waits for the root to write the file, or to replace one that an earlier run left.
Group join_through_file(const std::string& path, std::optional<int> rank, const Attachment& attachment);

/// Rank 0 founds the group and writes the file, which is gone once all have joined.
Group meet_through_file(const std::string& path, Launch launch, const Attachment& attachment);

}  // namespace collsim::run::net
