#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>

/// The CUDA runtime in plain C++17. The .cu files implement this namespace, or absent.cpp if there is no
/// toolkit. A failure throws std::runtime_error, except in the functions that release something.
namespace collsim::run::cuda {

class OutOfMemory : public std::runtime_error {
  using runtime_error::runtime_error;
};

using IpcHandle = std::array<char, 64>;

struct DeviceInfo {
  std::string name;
  int compute_capability;  // 90 is Hopper
  int multiprocessors;
  std::size_t l2_bytes;
  double memory_bytes_per_second;  // nominal, reads and writes together
  std::string uuid;                // as NVML spells it
  std::optional<bool> under_mps;   // empty if CUDA is too old to tell
};

std::optional<std::string> why_unavailable();
int device_count();
DeviceInfo device_info(int device);
void select_device(int device);
/// Lets kernels on one GPU reach the memory of another, if the hardware can. Selects `from`.
bool enable_peer_access(int from, int to);

void* allocate_device(std::size_t bytes);
void free_device(void* memory);
void* allocate_pinned(std::size_t bytes);
void free_pinned(void* memory);

void* create_stream();
void destroy_stream(void* stream);
void synchronize(void* stream);

void* create_event();
void destroy_event(void* event);
void record(void* stream, void* event);
double microseconds_between(void* start_event, void* end_event);

/// What is queued on the stream between these two calls becomes a graph, and does not run.
void begin_graph(void* stream);
void* end_graph(void* stream);
void launch_graph(void* stream, void* graph);
void destroy_graph(void* graph);

IpcHandle export_memory(void* memory);
void* import_memory(const IpcHandle& handle);
void close_imported(void* memory);

/// Returns once the bytes have arrived.
void copy_now(void* to, const void* from, std::size_t bytes);
void copy(void* stream, void* to, const void* from, std::size_t bytes);
void set_bytes(void* stream, void* to, int value, std::size_t bytes);
void add(void* stream, float* sum, const float* a, const float* b, std::size_t count);

}  // namespace collsim::run::cuda
