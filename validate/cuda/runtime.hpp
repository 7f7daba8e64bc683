#pragma once

#include <cstddef>
#include <optional>
#include <string>

/// The CUDA runtime in plain C++17. The .cu files implement this namespace, or absent.cpp if there is no
/// toolkit. A failure throws std::runtime_error, except in the functions that release something.
namespace collsim::cuda {

struct DeviceInfo {
  std::string name;
  int multiprocessors;
  std::size_t l2_bytes;
};

std::optional<std::string> why_unavailable();
int device_count();
DeviceInfo device_info(int device);
void select_device(int device);

void* allocate_device(std::size_t bytes);
void free_device(void* memory);
void* allocate_pinned(std::size_t bytes);
void free_pinned(void* memory);

void* create_stream();
void destroy_stream(void* stream);
void synchronize(void* stream);

/// Returns once the bytes have arrived.
void copy_now(void* to, const void* from, std::size_t bytes);
void copy(void* stream, void* to, const void* from, std::size_t bytes);
void add(void* stream, float* sum, const float* a, const float* b, std::size_t count);

}  // namespace collsim::cuda
