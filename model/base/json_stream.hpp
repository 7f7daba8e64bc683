#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/input_file.hpp"

namespace collsim::inline base {

/// A JSON object, with the members of the objects inside it among its own. Every value is text, and a list
/// is spelt "[[2,3],[]]", with no quotation marks.
class JsonRecord {
 public:
  /// The first of that name, or nothing.
  std::string_view operator[](std::string_view name) const;

  std::size_t size() const { return members_.size(); }
  std::string_view name(std::size_t index) const;
  std::string_view value(std::size_t index) const;

 private:
  friend class JsonRecorder;

  /// Where its parts start in `text_`. The value ends with the next member.
  struct Member {
    std::uint32_t name;
    std::uint32_t value;
  };

  std::string text_;
  std::vector<Member> members_;
};

/// Reads JSON of any size. Each object in a list goes to `take` with the list's name, and is then forgotten.
/// Returns what is left of the document. Throws InputError, naming `path`, for anything but JSON.
JsonRecord stream_json(const NextBlock& next, const std::string& path,
                       const std::function<void(std::string_view list, const JsonRecord&)>& take);

}  // namespace collsim::inline base
