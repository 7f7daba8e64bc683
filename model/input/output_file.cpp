#include "model/input/output_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <stdexcept>
#include <system_error>

namespace collsim {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

File open(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  require(file != nullptr);
  return file;
}

void write(const File& file, std::string_view text) {
  require(std::fwrite(text.data(), 1, text.size(), file.get()) == text.size());
  require(std::fflush(file.get()) == 0);
}

void replace(const fs::path& target, const fs::file_status& old, std::string_view text) {
  // A rename is atomic only within one file system, so the draft lies beside its target.
  const fs::path draft = target.parent_path() / fmt::format(".collsim-{:08x}.tmp", std::random_device()());
  const File file = open(draft, "wx");
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    write(file, text);
    require(fsync(fileno(file.get())) == 0);
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace

void write_file_atomically(const std::string& path, std::string_view text) {
  try {
    const fs::file_status old = fs::status(path);
    if (!fs::exists(old)) {
      replace(path, old, text);
    } else if (fs::is_regular_file(old)) {
      require(access(path.c_str(), W_OK) == 0);
      replace(fs::canonical(path), old, text);
    } else {
      write(open(path, "w"), text);
    }
  } catch (const std::system_error& error) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path, error.code().message()));
  }
}

}  // namespace collsim
