#include "model/base/text_file.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <unicode/ucnv.h>

#include <cstdint>
#include <memory>

#include "model/base/file_kinds.hpp"
#include "model/base/input_file.hpp"

namespace collsim::inline base {
namespace {

/// ICU reads the encoding from the byte-order mark, takes UTF-8 if there is none, and puts U+FFFD in place of
/// what is invalid.
std::string decode(std::string_view bytes, const std::string& path) {
  const auto length = static_cast<std::int32_t>(bytes.size());
  const std::int32_t room = 3 * length;                            // U+FFFD takes three bytes
  const auto text = std::make_unique_for_overwrite<char[]>(room);  // NOLINT(*-avoid-c-arrays)
  UErrorCode status = U_ZERO_ERROR;
  const std::size_t written =
      ucnv_convert("UTF-8", ucnv_detectUnicodeSignature(bytes.data(), length, nullptr, &status), text.get(),
                   room, bytes.data(), length, &status);
  if (status > U_ZERO_ERROR) throw InputError({path}, "this cannot be read as text; save it as UTF-8");
  return {text.get(), written};
}

}  // namespace

std::string plain_text(std::string_view bytes, const std::string& path) {
  refuse_binary_kind(bytes, path);
  std::string text = decode(bytes, path);
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  boost::replace_all(text, "\u00A0", " ");  // no-break space
  boost::erase_all(text, "\uFEFF");         // byte-order mark, also where files were joined
  boost::erase_all(text, "\u200B");         // zero-width space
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
