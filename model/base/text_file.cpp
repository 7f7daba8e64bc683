#include "model/base/text_file.hpp"

#include <iconv.h>

#include <array>
#include <cstdint>
#include <utility>

#include "model/base/file_kinds.hpp"
#include "model/base/input_file.hpp"

namespace collsim::inline base {
namespace {

std::string from_utf16(std::string bytes, const std::string& path) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
  }
  if (unread > 0)
    throw InputError(Location{path}, "this starts as UTF-16 but cannot be read so; save it as UTF-8");
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string plain_text(std::string_view bytes, const std::string& path) {
  static constexpr auto replacements = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"\r\n", "\n"},
      {"\r", "\n"},
      {"\xC2\xA0", " "},     // no-break space
      {"\xEF\xBB\xBF", ""},  // byte-order mark
      {"\xE2\x80\x8B", ""},  // zero-width space
  });
  refuse_binary_kind(bytes, path);
  const bool is_utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::string text = is_utf16 ? from_utf16(std::string(bytes), path) : std::string(bytes);
  for (const auto& [odd, plain] : replacements) {
    if (text.find(odd) == std::string::npos) continue;
    std::string replaced;
    replaced.reserve(text.size());
    std::size_t start = 0;
    for (std::size_t at = 0; (at = text.find(odd, start)) != std::string::npos; start = at + odd.size())
      replaced.append(text, start, at - start).append(plain);
    text = std::move(replaced.append(text, start));
  }
  return text;
}

std::string read_text_file(const std::string& path, const Location& named_at) {
  return plain_text(read_input_file(path, named_at), path);
}

void require_text(std::string_view text, const std::string& path) {
  if (text.find('\0') == std::string_view::npos) return;
  throw InputError(Location{path},
                   "this is not plain text: unpack it if it is compressed, or save it as UTF-8");
}

}  // namespace collsim::inline base
