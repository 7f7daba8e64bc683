#include "tools/cli/batch/team.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <ostream>
#include <stdexcept>
#include <thread>

#include "model/base/unit_text.hpp"
#include "validate/run/host.hpp"

namespace collsim::cli {
namespace {

struct Launched {
  int rank;
  int size;
};

/// What Open MPI's mpirun, the launchers of MPICH's family, and srun tell a process of its place.
std::optional<Launched> find_launcher() {
  constexpr std::array<std::array<const char*, 2>, 3> variables{
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  const auto number = [](const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr ? parse_number(text) : std::nullopt;
  };
  for (const auto& [rank_name, size_name] : variables) {
    const auto rank = number(rank_name);
    const auto size = number(size_name);
    if (rank && size) return Launched{static_cast<int>(*rank), static_cast<int>(*size)};
  }
  return std::nullopt;
}

/// Beside the program, as it is built, or where tools/dev/cmake/package.cmake installs it. Both are relative
/// to the program, so that an installed tree can be moved.
std::filesystem::path find_mpi_module() {
  constexpr std::string_view name = "collsim-mpi.so";
  const std::filesystem::path built = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::filesystem::path installed = built.parent_path() / "lib/collsim";
  for (const std::filesystem::path& folder : {built, installed}) {
    if (std::filesystem::exists(folder / name)) return folder / name;
  }
  throw std::runtime_error(fmt::format("this build has no MPI ({} is in neither {} nor {})", name,
                                       built.string(), installed.string()));
}

std::unique_ptr<Messenger> load_mpi(int processes) {
  const std::filesystem::path module = find_mpi_module();
  // MPI's own plugins need its symbols, and it cannot be unloaded.
  void* handle = dlopen(module.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = handle != nullptr ? dlsym(handle, "collsim_open_messenger") : nullptr;
  if (entry == nullptr) throw std::runtime_error(fmt::format("MPI cannot be loaded ({})", dlerror()));
  std::unique_ptr<Messenger> messenger(reinterpret_cast<decltype(&collsim_open_messenger)>(entry)());
  if (messenger->size() != processes)
    throw std::runtime_error("the launcher does not belong to the MPI that sim was built with");
  return messenger;
}

}  // namespace

bool launched_to_follow() {
  const std::optional<Launched> launched = find_launcher();
  return launched && launched->rank > 0;
}

Team::Team(std::ostream& err) {
  const std::optional<Launched> launched = find_launcher();
  if (!launched || launched->size < 2) return;
  leads_ = launched->rank == 0;
  try {
    messenger_ = load_mpi(launched->size);
    leads_ = messenger_->rank() == 0;
    if (leads_) followers_ = messenger_->size() - 1;
  } catch (const std::runtime_error& error) {
    if (leads_) {
      err << fmt::format("warning: {}, so the first of the {} processes does all the work\n", error.what(),
                         launched->size);
    }
  }
}

Team::~Team() {
  while (const std::optional<Letter> letter = receive()) {
    if (letter->kind == Letter::Kind::request) reply(letter->from, "");
  }
}

int Team::cores() const {
  const auto all = static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(run::usable_cores(), all / (connected() ? messenger_->neighbours() : 1)));
}

std::optional<Team::Letter> Team::receive() {
  if (followers_ == 0) return std::nullopt;
  const auto [from, text] = messenger_->receive();
  const Letter letter{static_cast<Letter::Kind>(text.front()), text.substr(1), from};
  if (letter.kind != Letter::Kind::request && letter.kind != Letter::Kind::result &&
      letter.kind != Letter::Kind::lacked_memory)
    --followers_;
  return letter;
}

void Team::send(Letter::Kind kind, std::string_view text) {
  messenger_->send(0, static_cast<char>(kind) + std::string(text));
}

std::string Team::request() {
  send(Letter::Kind::request, "");
  return messenger_->receive().text;
}

}  // namespace collsim::cli
