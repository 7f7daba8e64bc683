// Takes the place of the .cu files in a build without the CUDA toolkit.

#include <stdexcept>

#include "validate/cuda/runtime.hpp"

namespace collsim::cuda {
namespace {

constexpr const char* reason = "this program was built without CUDA";

[[noreturn]] void absent() { throw std::runtime_error(reason); }

}  // namespace

std::optional<std::string> why_unavailable() { return reason; }
int device_count() { return 0; }
DeviceInfo device_info(int) { absent(); }
void select_device(int) { absent(); }
void* allocate_device(std::size_t) { absent(); }
void free_device(void*) {}
void* allocate_pinned(std::size_t) { absent(); }
void free_pinned(void*) {}
void* create_stream() { absent(); }
void destroy_stream(void*) {}
void synchronize(void*) { absent(); }
void copy_now(void*, const void*, std::size_t) { absent(); }
void copy(void*, void*, const void*, std::size_t) { absent(); }
void add(void*, float*, const float*, const float*, std::size_t) { absent(); }

}  // namespace collsim::cuda
