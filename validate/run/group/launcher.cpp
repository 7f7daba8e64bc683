#include "validate/run/group/launcher.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <thread>

#include "model/base/output_file.hpp"
#include "model/base/value.hpp"

namespace collsim::run::net {
namespace {

std::optional<UniqueId> read_id(const std::string& path) {
  std::string text;
  std::ifstream(path) >> std::setw(128) >> text;
  return UniqueId::parse(text);
}

}  // namespace

std::optional<Launch> find_launch() {
  // Open MPI, MPICH and its kin, and srun. A batch script has SLURM_NTASKS too, but no step.
  for (const auto& [rank_name, ranks_name] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                              {"PMI_RANK", "PMI_SIZE"},
                                              {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    const char* rank = std::getenv(rank_name);
    const char* ranks = std::getenv(ranks_name);
    if (rank == nullptr || ranks == nullptr) continue;
    const int count = Value(Value::Kind::scalar, {ranks_name}, ranks).as_int(1, most_ranks);
    if (count == 1) return std::nullopt;
    return Launch{Value(Value::Kind::scalar, {rank_name}, rank).as_int(0, count - 1), count};
  }
  return std::nullopt;
}

IdFile::IdFile(std::string path, const UniqueId& id) : path_(std::move(path)) {
  if (std::filesystem::exists(path_) &&
      !(std::filesystem::is_regular_file(path_) && (std::filesystem::is_empty(path_) || read_id(path_)))) {
    throw InputError({"--id-file"}, fmt::format("{} exists and holds no id; name a new file", quote(path_)));
  }
  std::filesystem::remove(path_);
  struct PrivateFiles {
    mode_t before = umask(S_IRWXG | S_IRWXO);
    ~PrivateFiles() { umask(before); }
  } const guard;
  write_file_atomically({Value::Kind::scalar, {"--id-file"}, path_}, id.text() + "\n");
}

IdFile::~IdFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

Group join_through_file(const std::string& path, std::optional<int> rank, const Attachment& attachment) {
  std::string problem = fmt::format("no id appeared in {} within {}; every rank must see that file",
                                    quote(path), describe_timeout(attachment.timeout));
  std::string tried;
  for (const Stopwatch watch; watch.elapsed() < attachment.timeout;) {
    if (const std::optional<UniqueId> id = read_id(path); id && id->text() != tried) {
      tried = id->text();
      try {
        return Group::join(*id, rank, attachment);
      } catch (const PeerError& error) {
        problem = error.what();
        if (id->root.is_loopback()) problem += "; between machines, give --interface";
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  throw PeerError(problem);
}

Group meet_through_file(const std::string& path, Launch launch, const Attachment& attachment) {
  if (launch.rank != 0) return join_through_file(path, launch.rank, attachment);
  std::optional<IdFile> file;
  return Group::found(launch.ranks, attachment, [&](const UniqueId& id) { file.emplace(path, id); });
}

}  // namespace collsim::run::net
