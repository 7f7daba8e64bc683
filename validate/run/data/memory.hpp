#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "model/base/units.hpp"

namespace collsim::run {

/// Where a rank keeps its buffers, and what copies and adds there.
class Memory {
 public:
  struct Areas {
    std::byte* input;
    std::byte* output;
    std::byte* slots;  // always within the host's reach
  };

  Memory() = default;
  virtual ~Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  /// Whether sockets can use the input and the output in place.
  virtual bool on_host() const = 0;
  /// Ends the life of the areas returned before.
  virtual Areas reserve(Bytes input, Bytes output, Bytes slots, int channels) = 0;
  virtual void write(std::byte* to, std::span<const float> values) = 0;
  virtual void read(const std::byte* from, std::span<float> values) = 0;

  /// A channel's copies and sums take effect in order, and are complete once `finish` returns. Channels may
  /// be used from different threads. `sum` may be `a`.
  virtual void copy(int channel, std::byte* to, const std::byte* from, Bytes size) = 0;
  virtual void add(int channel, std::byte* sum, const std::byte* a, const std::byte* b, Bytes size) = 0;
  virtual void finish(int channel) = 0;
};

std::unique_ptr<Memory> make_host_memory();
/// Buffers on a GPU, with pinned slots.
std::unique_ptr<Memory> make_gpu_memory(int gpu);

}  // namespace collsim::run
