#include "model/nccl/settings_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "model/base/file_kinds.hpp"
#include "model/base/text_file.hpp"
#include "model/nccl/keys.hpp"
#include "model/nccl/variable_files.hpp"

namespace collsim::inline nccl {
namespace {

/// NCCL reads a file whose name ends in .conf itself, and a shell reads one whose name is a script's. Any
/// other is taken for NCCL's if it could be.
bool is_read_by_nccl(const std::filesystem::path& path, std::string_view text) {
  if (text.starts_with("#!")) return false;
  if (path.extension() == ".conf") return true;
  constexpr std::array scripts{".sh", ".bash", ".sbatch", ".slurm", ".env"};
  return std::ranges::count(scripts, path.extension()) == 0 &&
         std::ranges::all_of(split(text, '\n'), [](std::string_view line) {
           return line.empty() || line.starts_with('#') || is_plain_assignment(line);
         });
}

SettingsFile read_settings_file(const Value& name, Warnings& warnings) {
  SettingsFile file{name.as_path()};
  const std::string text = read_text_file(file.path, name.where());
  DebugLog log = read_debug_log(split_log(text, file.path));
  if (log.messages == 0 && log.gpu.empty() && !log.version) {
    require_text(text, file.path);
    const Value& env =
        file.nccl.put("env", is_read_by_nccl(file.path, text) ? read_nccl_conf(text, file.path, warnings)
                                                              : read_script(text, file.path, warnings));
    if (!env.entries().empty()) return file;
    refuse_other_kind(text, file.path, FileRole::settings);
    warnings.add({file.path},
                 "sets no variable of NCCL's; expected NCCL_NAME=value, as in nccl.conf or a shell script, "
                 "or a log of NCCL_DEBUG=INFO");
    return file;
  }
  if (log.version) {
    file.nccl.put("version", {Value::Kind::scalar, {file.path}, to_string(*log.version)});
  } else {
    warnings.add({file.path}, "the log does not state NCCL's version; nccl.version sets it");
  }
  if (log.messages == 0) warnings.add({file.path}, "only with NCCL_DEBUG=INFO does a log show the settings");
  Value& env = file.nccl.put("env", Value(Value::Kind::map, {file.path}));
  for (const auto& [variable, value] : log.env) {
    if (env.entries().size() < most_variables)
      env.put(variable, {Value::Kind::scalar, {file.path, 0, variable}, value});
  }
  for (const std::string& variable : log.varying)
    warnings.add({file.path, 0, variable},
                 "the log has several values; the first is used, " + quote(log.env.at(variable)));
  file.log = std::move(log);
  return file;
}

}  // namespace

std::shared_ptr<const SettingsFile> take_settings_file(Value& nccl, const std::string& log_of_topology,
                                                       Warnings& warnings) {
  check_keys(nccl, nccl_keys());
  const Value name = nccl.find("file") != nullptr
                         ? nccl.at("file")
                         : Value(Value::Kind::scalar, {.files = nccl.where().files}, log_of_topology);
  nccl.erase("file");
  if (name.is_null() || name.as_text().empty() || lower_case(name.as_text()) == "none") return nullptr;
  auto file = std::make_shared<const SettingsFile>(read_settings_file(name, warnings));
  Value merged = file->nccl;
  for (const char* key : {"version", "env"}) {
    if (const Value* own = nccl.find(key); own != nullptr && own->is_null()) nccl.erase(key);
  }
  merged.merge(nccl);
  nccl = std::move(merged);
  return file;
}

}  // namespace collsim::inline nccl
