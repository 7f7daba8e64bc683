#include "validate/run/nccl/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "model/schedule/span.hpp"

namespace collsim::run {
namespace {

// From nccl.h.
constexpr int nccl_float = 7;
constexpr int nccl_sum = 0;

}  // namespace

NcclLibrary::NcclLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

void* NcclLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr)
    throw std::runtime_error(fmt::format("the library has no {}, so it is not NCCL", name));
  return address;
}

template <class... Arguments>
void NcclLibrary::invoke(const char* name, Arguments... arguments) const {
  const int result = reinterpret_cast<int (*)(Arguments...)>(symbol(name))(arguments...);
  if (result == 0) return;
  throw std::runtime_error(
      fmt::format("{}: {}; NCCL_DEBUG=WARN says more", name,
                  reinterpret_cast<const char* (*)(int)>(symbol("ncclGetErrorString"))(result)));
}

std::string NcclLibrary::path() const {
  Dl_info info{};
  dladdr(symbol("ncclGetVersion"), &info);
  return info.dli_fname;
}

int NcclLibrary::version() const {
  int code = 0;
  invoke("ncclGetVersion", &code);
  return code;
}

NcclLibrary::UniqueId NcclLibrary::make_unique_id() const {
  UniqueId id{};
  invoke("ncclGetUniqueId", &id);
  return id;
}

void* NcclLibrary::join(const UniqueId& id, int ranks, int rank) const {
  void* communicator = nullptr;
  invoke("ncclCommInitRank", &communicator, ranks, id, rank);
  return communicator;
}

void NcclLibrary::enqueue(const Call& call, const Rank& on) const {
  const auto count = static_cast<std::size_t>(call.block(on.ranks) / element_size(call.type));
  const auto collective = [&](const char* name, auto... how) {
    invoke(name, on.input, on.output, count, nccl_float, how..., on.communicator, on.stream);
  };
  switch (call.collective) {
    case Collective::all_reduce: collective("ncclAllReduce", nccl_sum); break;
    case Collective::all_gather: collective("ncclAllGather"); break;
    case Collective::reduce_scatter: collective("ncclReduceScatter", nccl_sum); break;
    case Collective::broadcast: collective("ncclBroadcast", call.root); break;
    case Collective::reduce: collective("ncclReduce", nccl_sum, call.root); break;
    default: enqueue_messages(call, on);
  }
}

void NcclLibrary::enqueue_messages(const Call& call, const Rank& on) const {
  const Bytes block = call.block(on.ranks);
  const auto count = static_cast<std::size_t>(block / element_size(call.type));
  const auto* next_input = static_cast<const char*>(on.input);
  auto* next_output = static_cast<char*>(on.output);
  invoke("ncclGroupStart");
  for (int peer = 0; peer < on.ranks; ++peer) {
    if (sends_to(call, on.ranks, on.rank, peer)) {
      invoke("ncclSend", next_input, count, nccl_float, peer, on.communicator, on.stream);
      next_input += block.count();
    }
    if (sends_to(call, on.ranks, peer, on.rank)) {
      invoke("ncclRecv", next_output, count, nccl_float, peer, on.communicator, on.stream);
      next_output += block.count();
    }
  }
  invoke("ncclGroupEnd");
}

DisguisedNccl::DisguisedNccl(const std::string& original, int number)
    : host_variable_(fmt::format("NCCL_HOST{:02}", number)) {
  std::string image(std::filesystem::file_size(original), '\0');
  std::ifstream(original, std::ios::binary).read(image.data(), std::ssize(image));
  const std::string_view variable("NCCL_HOSTID\0", 12);
  std::size_t at = image.find(variable);
  if (at == std::string::npos) throw std::runtime_error(original + " does not read NCCL_HOSTID");
  for (; at != std::string::npos; at = image.find(variable, at))
    image.replace(at, host_variable_.size(), host_variable_);

  file_ = memfd_create("libnccl", 0);
  if (file_ < 0) throw std::system_error(errno, std::generic_category(), "copying libnccl");
  if (std::ofstream(path(), std::ios::binary).write(image.data(), std::ssize(image)).flush()) return;
  close(file_);
  throw std::runtime_error("no memory for a copy of libnccl");
}

DisguisedNccl::~DisguisedNccl() { close(file_); }

}  // namespace collsim::run
