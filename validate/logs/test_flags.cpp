#include "validate/logs/test_flags.hpp"

#include <algorithm>
#include <array>

#include "model/base/unit_text.hpp"

namespace collsim::logs {
namespace {

struct TestFlag {
  char letter;
  std::string_view name;
  double usual;
  FlagEffect effect;
  std::string_view meaning;
};

// From nccl-tests 2.19, src/common.cu.
constexpr auto test_flags = std::to_array<TestFlag>({
    {'u', "--unalign", 0, FlagEffect::unbounded, "unaligned buffers"},
    {'D', "--device_implementation", 0, FlagEffect::unbounded, "its own kernels on the device API"},
    {'x', "--cta_policy", 0, FlagEffect::unbounded, "another CTA policy"},
    {'R', "--local_register", 0, FlagEffect::modelled, "registered buffers"},
    {'G', "--cudagraph", 0, FlagEffect::modelled, "CUDA graphs"},
    {'a', "--average", 1, FlagEffect::bounded, "one rank's time in place of the mean"},
    {'m', "--agg_iters", 1, FlagEffect::small_sizes, "several calls grouped in one"},
    {'z', "--blocking", 0, FlagEffect::small_sizes, "a wait after each call"},
});

}  // namespace

void TestFlags::set(char letter, double value) {
  const auto* flag = std::ranges::find(test_flags, letter, &TestFlag::letter);
  if (flag == test_flags.end()) return;
  if (flag->effect == FlagEffect::modelled) {
    modelled_[letter] = value;
    return;
  }
  values_.erase(letter);
  if (value != flag->usual) values_.emplace(letter, value);
}

void TestFlags::read_arguments(WordSpan arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if (word == "|" || word == ";" || word == "&&") return;
    for (const TestFlag& flag : test_flags) {
      // getopt takes "-R 2", "-R2", "--local_register 2" and "--local_register=2".
      const bool is_long = word.substr(0, word.find('=')) == flag.name;
      if (!is_long && !word.starts_with(std::string{'-', flag.letter})) continue;
      std::string_view text = word.substr(std::min(word.size(), is_long ? flag.name.size() + 1 : 2));
      if (text.empty() && i + 1 < arguments.size()) text = arguments[i + 1];
      if (const auto value = parse_number(text.substr(0, text.find_first_of("\"';"))))
        set(flag.letter, *value);
    }
  }
}

std::optional<double> TestFlags::value(char letter) const {
  const auto found = modelled_.find(letter);
  return found == modelled_.end() ? std::nullopt : std::optional(found->second);
}

bool TestFlags::reach(FlagEffect effect) const {
  return std::ranges::any_of(test_flags, [&](const TestFlag& flag) {
    return flag.effect >= effect && values_.contains(flag.letter);
  });
}

std::string TestFlags::describe() const {
  std::string list;
  for (const TestFlag& flag : test_flags) {
    if (!values_.contains(flag.letter)) continue;
    list += (list.empty() ? "" : " and ") + std::string(flag.meaning) + " (-" + flag.letter + ")";
  }
  return "it ran with " + list + ", which the model lacks";
}

}  // namespace collsim::logs
