#include "tools/cli/batch/journal.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <system_error>
#include <tuple>

#include "model/base/output_file.hpp"
#include "model/base/yaml.hpp"

namespace collsim::cli {
namespace {

constexpr std::string_view heading = "{\"format\":1,\"collsim\":\"sweep points\"}\n";
constexpr std::size_t digest_length = 16;

std::string read_whole(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

/// Any text that names a file counts as a reference to it, so no key that takes a path can be forgotten here.
void describe_inputs(const Value& value, std::set<std::filesystem::path>& files, std::string& text) {
  text += value.where().describe(value.key());
  if (value.is_map() || value.is_list()) {
    text += value.is_map() ? '{' : '[';
    for (const Value& child : value.is_map() ? value.entries() : value.items())
      describe_inputs(child, files, text);
    text += '}';
  }
  if (!value.is_scalar()) return;
  text += digest(value.as_text());
  try {
    const std::string path = value.as_path();
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) ||
        !files.insert(std::filesystem::canonical(path, ignored)).second)
      return;
    const std::string content = read_input_file(path, {});
    text += digest(content);
    describe_inputs(parse_yaml(content, path), files, text);
  } catch (const InputError&) {
    text += '!';  // What is not YAML names no further file.
  }
}

std::string line_for(std::string_view key, std::string_view record) {
  return fmt::format(R"({{"inputs":"{}","digest":"{}","point":{}}})", key, digest(record), record);
}

}  // namespace

std::string digest(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

std::string digest_of_program() {
  // In the Python package this code is in a shared library. The program itself has an empty name here.
  Dl_info unused{};
  link_map* holder = nullptr;
  dladdr1(reinterpret_cast<void*>(&digest_of_program), &unused, reinterpret_cast<void**>(&holder),
          RTLD_DL_LINKMAP);
  const std::string path = holder != nullptr && *holder->l_name != '\0' ? holder->l_name : "/proc/self/exe";
  const std::string program = read_whole(path);
  if (program.empty()) throw std::runtime_error("cannot read " + path + " to tell this build from others");
  return digest(program);
}

std::string digest_of_inputs(const Value& document) {
  std::set<std::filesystem::path> files;
  std::string text;
  describe_inputs(document, files, text);
  return digest(text);
}

Journal::Journal(std::string path, const Location& named_at)
    : path_(std::move(path)), file_{open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)} {
  if (!file_.is_open())
    throw InputError(named_at,
                     fmt::format("cannot write {}: {}", path_, std::generic_category().message(errno)));
  if (!std::filesystem::is_regular_file(path_)) throw InputError(named_at, path_ + " is not a plain file");
  // Some network file systems have no locks, and that is no reason to refuse them.
  if (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError(named_at, "another sweep is writing " + path_);
  read_records(named_at);
}

void Journal::read_records(const Location& named_at) {
  std::ifstream file(path_, std::ios::binary);
  std::string start(heading.size(), '\0');
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  if (!heading.starts_with(start)) {
    throw InputError(named_at, fmt::format("{} is not a file of points from `sim sweep`, so it is left as it "
                                           "is; name another file",
                                           path_));
  }
  append(heading.substr(start.size()));

  const std::size_t key_start = line_for("@", "").find('@');
  const std::size_t record_start = line_for("", "@").find('@') + digest_length;
  std::uintmax_t whole = heading.size();
  for (std::string line; std::getline(file, line) && !file.eof(); whole += line.size() + 1) {
    if (line.size() <= record_start) continue;
    const std::string key = line.substr(key_start, digest_length);
    const std::string record = line.substr(record_start, line.size() - record_start - 1);
    if (line == line_for(key, record)) records_[key] = record;
  }
  if (file.bad()) throw std::runtime_error("cannot read " + path_);
  std::filesystem::resize_file(path_, whole);  // A kill can leave half a line.
}

void Journal::add(const std::string& key, std::string_view record) { append(line_for(key, record) + '\n'); }

void Journal::append(std::string_view text) {
  const off_t whole = lseek(file_.number(), 0, SEEK_END);
  try {
    write_all(file_.number(), text);
  } catch (const std::system_error& error) {
    // Half a line would spoil the next one. If it cannot be cut off either, reading drops it.
    std::ignore = ftruncate(file_.number(), whole);
    throw std::runtime_error(fmt::format("cannot write {}: {}", path_, error.code().message()));
  }
}

}  // namespace collsim::cli
