// Takes the place of the .cu files in a build without the CUDA toolkit.

#include <stdexcept>

#include "validate/run/cuda/kernels.hpp"
#include "validate/run/cuda/runtime.hpp"

namespace collsim::run::cuda {
namespace {

constexpr const char* reason = "this program was built without CUDA";

[[noreturn]] void absent() { throw std::runtime_error(reason); }

}  // namespace

std::optional<std::string> why_unavailable() { return reason; }
int device_count() { return 0; }
DeviceInfo device_info(int) { absent(); }
void select_device(int) { absent(); }
bool enable_peer_access(int, int) { absent(); }
void* allocate_device(std::size_t) { absent(); }
void free_device(void*) {}
void* allocate_pinned(std::size_t) { absent(); }
void free_pinned(void*) {}
void* create_stream() { absent(); }
void destroy_stream(void*) {}
void synchronize(void*) { absent(); }
void* create_event() { absent(); }
void destroy_event(void*) {}
void record(void*, void*) { absent(); }
double microseconds_between(void*, void*) { absent(); }
void begin_graph(void*) { absent(); }
void* end_graph(void*) { absent(); }
void launch_graph(void*, void*) { absent(); }
void destroy_graph(void*) {}
IpcHandle export_memory(void*) { absent(); }
void* import_memory(const IpcHandle&) { absent(); }
void close_imported(void*) {}
void copy_now(void*, const void*, std::size_t) { absent(); }
void copy(void*, void*, const void*, std::size_t) { absent(); }
void set_bytes(void*, void*, int, std::size_t) { absent(); }
void add(void*, float*, const float*, const float*, std::size_t) { absent(); }

void fill(void*, void*, std::size_t, Pattern) { absent(); }
void compare(void*, const void*, std::size_t, Pattern, Alarms*) { absent(); }
void hold(void*, double) { absent(); }
void launch_nothing(void*) { absent(); }
void bounce_flag(void*, void*, int, Alarms*) { absent(); }
void copy_or_add(void*, int, void*, const void*, const void*, std::size_t) { absent(); }
void exchange(void*, Exchange, void*, const void*, int, std::size_t) { absent(); }
int resident_pipeline_blocks() { absent(); }
void run_pipeline(void*, int, const PipelineCall&) { absent(); }

}  // namespace collsim::run::cuda
