#include <algorithm>
#include <cstring>

#include "validate/run/cuda/check.cuh"
#include "validate/run/cuda/runtime.hpp"

namespace collsim::run::cuda {
namespace {

__global__ void add_floats(float* sum, const float* a, const float* b, std::size_t count) {
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) sum[i] = a[i] + b[i];
}

std::string spell_uuid(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
    for (const int digit : {byte / 16, byte % 16}) text += "0123456789abcdef"[digit];
  }
  return text;
}

std::optional<bool> is_under_mps([[maybe_unused]] int device) {
#if CUDART_VERSION >= 12030
  int enabled = 0;
  if (cudaDeviceGetAttribute(&enabled, cudaDevAttrMpsEnabled, device) == cudaSuccess) return enabled != 0;
  cudaGetLastError();
#endif
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_unavailable() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return "no NVIDIA driver is installed";
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return std::string("no usable GPU: ") + cudaGetErrorString(status);
  if (count == 0) return "no GPU was found";
  return std::nullopt;
}

int device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

DeviceInfo device_info(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describe a GPU");
  int memory_khz = 0;
  check(cudaDeviceGetAttribute(&memory_khz, cudaDevAttrMemoryClockRate, device), "describe a GPU");
  constexpr double transfers_per_cycle = 2;
  return {properties.name,
          properties.major * 10 + properties.minor,
          properties.multiProcessorCount,
          static_cast<std::size_t>(properties.l2CacheSize),
          memory_khz * 1e3 * transfers_per_cycle * properties.memoryBusWidth / 8,
          spell_uuid(properties.uuid),
          is_under_mps(device)};
}

void select_device(int device) { check(cudaSetDevice(device), "select a GPU"); }

bool enable_peer_access(int from, int to) {
  select_device(from);
  int possible = 0;
  check(cudaDeviceCanAccessPeer(&possible, from, to), "ask about peer access");
  if (possible == 0) return false;
  const cudaError_t status = cudaDeviceEnablePeerAccess(to, 0);
  cudaGetLastError();
  return status == cudaSuccess || status == cudaErrorPeerAccessAlreadyEnabled;
}

void* allocate_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate GPU memory");
  return memory;
}

void free_device(void* memory) { cudaFree(memory); }

void* allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped), "pin host memory");
  return memory;
}

void free_pinned(void* memory) { cudaFreeHost(memory); }

void* create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return stream;
}

void destroy_stream(void* stream) { cudaStreamDestroy(as_stream(stream)); }

void synchronize(void* stream) { check(cudaStreamSynchronize(as_stream(stream)), "finish a stream's work"); }

void* create_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "create an event");
  return event;
}

void destroy_event(void* event) { cudaEventDestroy(static_cast<cudaEvent_t>(event)); }

void record(void* stream, void* event) {
  check(cudaEventRecord(static_cast<cudaEvent_t>(event), as_stream(stream)), "record an event");
}

double microseconds_between(void* start_event, void* end_event) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, static_cast<cudaEvent_t>(start_event),
                             static_cast<cudaEvent_t>(end_event)),
        "read its timer");
  return milliseconds * 1e3;
}

void begin_graph(void* stream) {
  check(cudaStreamBeginCapture(as_stream(stream), cudaStreamCaptureModeThreadLocal), "capture a graph");
}

void* end_graph(void* stream) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(as_stream(stream), &graph), "capture a graph");
  cudaGraphExec_t executable = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&executable, graph, 0);
  cudaGraphDestroy(graph);
  check(status, "instantiate a graph");
  return executable;
}

void launch_graph(void* stream, void* graph) {
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph), as_stream(stream)), "launch a graph");
}

void destroy_graph(void* graph) { cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph)); }

static_assert(sizeof(IpcHandle) == sizeof(cudaIpcMemHandle_t));

IpcHandle export_memory(void* memory) {
  cudaIpcMemHandle_t native{};
  check(cudaIpcGetMemHandle(&native, memory), "share memory with another process");
  IpcHandle handle{};
  std::memcpy(handle.data(), &native, sizeof native);
  return handle;
}

void* import_memory(const IpcHandle& handle) {
  cudaIpcMemHandle_t native{};
  std::memcpy(&native, handle.data(), sizeof native);
  void* memory = nullptr;
  check(cudaIpcOpenMemHandle(&memory, native, cudaIpcMemLazyEnablePeerAccess),
        "map another process's memory");
  return memory;
}

void close_imported(void* memory) { cudaIpcCloseMemHandle(memory); }

void copy_now(void* to, const void* from, std::size_t bytes) {
  copy(cudaStreamPerThread, to, from, bytes);
  synchronize(cudaStreamPerThread);
}

void copy(void* stream, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, as_stream(stream)), "copy memory");
}

void set_bytes(void* stream, void* to, int value, std::size_t bytes) {
  check(cudaMemsetAsync(to, value, bytes, as_stream(stream)), "fill memory");
}

void add(void* stream, float* sum, const float* a, const float* b, std::size_t count) {
  constexpr unsigned threads = 256;
  const auto blocks = static_cast<unsigned>(std::min<std::size_t>(count / threads + 1, 1024));
  add_floats<<<blocks, threads, 0, as_stream(stream)>>>(sum, a, b, count);
  check_launch();
}

}  // namespace collsim::run::cuda
