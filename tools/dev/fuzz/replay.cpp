// Takes libFuzzer's place in an ordinary build: gives each file that is named to the target, once.

#include <cstdint>
#include <span>

#include "model/base/input_file.hpp"

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments);
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

/// Nothing is mutated in a replay.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* /*data*/, std::size_t size, std::size_t /*most*/) {
  return size;
}

int main(int count, char** arguments) {
  LLVMFuzzerInitialize(&count, &arguments);
  for (const char* path : std::span(arguments, count).subspan(1)) {
    const std::string bytes = collsim::read_input_file(path, {});
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }
}
