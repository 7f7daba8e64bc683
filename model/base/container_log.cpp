#include "model/base/container_log.hpp"

#include <nlohmann/json.hpp>

namespace collsim::inline base {
namespace {

/// {"log": "text\n", "stream": "stdout", "time": "..."}
std::optional<ContainerRecord> read_docker_record(std::string_view line) {
  if (line.find("\"log\"") == std::string_view::npos) return std::nullopt;
  const auto flat = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) { return depth <= 1; };
  const auto object = nlohmann::json::parse(line, flat, /*allow_exceptions=*/false);
  const auto text_at = [&](const char* key) {
    return object.contains(key) ? object[key].get_ptr<const std::string*>() : nullptr;
  };
  const std::string* text = text_at("log");
  const std::string* source = text_at("stream");
  if (text == nullptr) return std::nullopt;
  return ContainerRecord{source != nullptr ? *source : "", *text, text->ends_with('\n')};
}

/// "2030-01-02T03:04:05.6Z stdout F text", with P for F where the line goes on.
std::optional<ContainerRecord> read_cri_record(std::string_view line) {
  constexpr std::size_t date_length = 10;
  constexpr std::size_t source_length = 6;
  if (line.find('T') != date_length || line.find(' ') == std::string_view::npos) return std::nullopt;
  line.remove_prefix(line.find(' ') + 1);
  if (!line.starts_with("stdout ") && !line.starts_with("stderr ")) return std::nullopt;
  const std::string_view rest = line.substr(source_length + 1);
  const std::string_view tag = rest.substr(0, rest.find(' '));
  if (tag != "F" && tag != "P") return std::nullopt;
  return ContainerRecord{std::string(line.substr(0, source_length)),
                         std::string(rest.substr(std::min(rest.size(), tag.size() + 1))), tag == "F"};
}

}  // namespace

std::optional<ContainerRecord> read_container_record(std::string_view line) {
  return line.starts_with('{') ? read_docker_record(line) : read_cri_record(line);
}

}  // namespace collsim::inline base
