// libFuzzer's entry points. COLLSIM_FUZZ_TARGET picks the target; without it, they are listed.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <random>

#include "tools/dev/fuzz/targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace collsim::fuzz {
namespace {

constexpr auto edge_numbers = std::to_array<std::string_view>(
    {"0",     "1",      "2",       "3",          "7",           "-1",         "64",
     "4096",  "65536",  "1000000", "2147483647", "-2147483648", "4294967296", "9223372036854775807",
     "0.001", "1e-300", "1e9",     "1e12",       "1e18",        "1e300"});

/// What run.sh has prepared in the working folder.
struct Session {
  const Target* target = nullptr;
  std::vector<std::string> words;

  Session() {
    const char* wanted = std::getenv("COLLSIM_FUZZ_TARGET");
    for (const auto targets : {text_targets(), socket_targets()}) {
      for (const Target& one : targets) {
        if (wanted == nullptr) fmt::print("{} {}\n", one.name, one.seed_files);
        if (wanted != nullptr && one.name == wanted) target = &one;
      }
    }
    if (wanted == nullptr) std::exit(EXIT_SUCCESS);
    require(target != nullptr, fmt::format("{} is a target", wanted));
    std::ofstream("corpus/seed") << target->seed_text;
    std::ifstream dictionary("dictionary");
    for (std::string line; std::getline(dictionary, line);) words.push_back(line.substr(1, line.size() - 2));
  }
};

const Session& session() {
  static const Session only;
  return only;
}

/// Replaces the run of such characters that starts at or after a place.
void replace_run(std::string& text, std::size_t place, int (*belongs)(int), std::string_view with) {
  const auto is_inside = [&](unsigned char letter) { return belongs(letter) != 0; };
  auto first = std::find_if(text.begin() + static_cast<std::ptrdiff_t>(place), text.end(), is_inside);
  while (first != text.begin() && is_inside(first[-1])) --first;
  text.replace(first, std::find_if_not(first, text.end(), is_inside), with);
}

/// Most changes of single bytes end at a syntax error. These keep the syntax, and reach the checks behind it.
void change_meaning(std::string& text, std::minstd_rand& random) {
  const auto pick = [&](const auto& items) { return items[random() % items.size()]; };
  const std::size_t place = random() % text.size();
  const std::size_t line = text.rfind('\n', place) + 1;
  const std::size_t length = std::min(text.find('\n', line), text.size() - 1) + 1 - line;
  const auto in_word = [](int letter) {
    return static_cast<int>(std::isalnum(letter) != 0 || letter == '_');
  };
  switch (random() % 6) {
    case 0: text.erase(line, length); break;
    case 1: text.insert(text.rfind('\n', random() % text.size()) + 1, text.substr(line, length)); break;
    case 2: replace_run(text, place, in_word, session().words.empty() ? "" : pick(session().words)); break;
    default: replace_run(text, place, std::isdigit, pick(edge_numbers));
  }
}

}  // namespace
}  // namespace collsim::fuzz

using namespace collsim::fuzz;

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  session();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    session().target->read({data, data + size});
  } catch (const collsim::InputError& refusal) {
    require(*refusal.what() != '\0', "a refusal has a message");
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 3 == 0) return LLVMFuzzerMutate(data, size, most);
  std::string text(data, data + size);
  change_meaning(text, random);
  return text.copy(reinterpret_cast<char*>(data), most);
}
