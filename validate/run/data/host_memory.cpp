#include <fmt/core.h>
#include <sys/mman.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "model/base/unit_text.hpp"
#include "validate/run/data/memory.hpp"

namespace collsim::run {
namespace {

constexpr Bytes huge_page = 2_MiB;

/// A fixed count lets the compiler use vector instructions with no test for overlap.
template <std::size_t count>
void add_floats(std::byte* sum, const std::byte* a, const std::byte* b) {
  std::array<float, count> left;
  std::array<float, count> right;
  std::memcpy(left.data(), a, sizeof left);
  std::memcpy(right.data(), b, sizeof right);
  for (std::size_t i = 0; i < count; ++i) left[i] += right[i];
  std::memcpy(sum, left.data(), sizeof left);
}

class HostMemory final : public Memory {
 public:
  bool on_host() const override { return true; }

  Areas reserve(Bytes input, Bytes output, Bytes slots, int /*channels*/) override {
    const Bytes output_at = round_up(input, 4_KiB);
    const Bytes slots_at = output_at + round_up(output, 4_KiB);
    if (slots_at + slots > capacity_) grow(round_up(slots_at + slots, huge_page));
    auto* start = static_cast<std::byte*>(block_.get());
    return {start, start + output_at.count(), start + slots_at.count()};
  }

  void write(std::byte* to, std::span<const float> values) override {
    std::memcpy(to, values.data(), values.size_bytes());
  }
  void read(const std::byte* from, std::span<float> values) override {
    std::memcpy(values.data(), from, values.size_bytes());
  }

  void copy(int /*channel*/, std::byte* to, const std::byte* from, Bytes size) override {
    std::memcpy(to, from, static_cast<std::size_t>(size.count()));
  }

  void add(int /*channel*/, std::byte* sum, const std::byte* a, const std::byte* b, Bytes size) override {
    std::int64_t at = 0;
    for (; at + 16 <= size.count(); at += 16) add_floats<4>(sum + at, a + at, b + at);
    for (; at < size.count(); at += 4) add_floats<1>(sum + at, a + at, b + at);
  }

  void finish(int /*channel*/) override {}

 private:
  void grow(Bytes size) {
    const auto count = static_cast<std::size_t>(size.count());
    block_.reset();
    block_.reset(std::aligned_alloc(huge_page.count(), count));
    if (!block_) throw std::runtime_error(fmt::format("cannot allocate {} of buffers", to_string(size)));
    madvise(block_.get(), count, MADV_HUGEPAGE);
    std::memset(block_.get(), 0, count);  // No page fault is left for a timed call.
    capacity_ = size;
  }

  std::unique_ptr<void, void (*)(void*)> block_{nullptr, std::free};
  Bytes capacity_;
};

}  // namespace

std::unique_ptr<Memory> make_host_memory() { return std::make_unique<HostMemory>(); }

}  // namespace collsim::run
