#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"

namespace collsim::inline hardware {

struct XmlElement {
  std::string name;
  Value attributes;  // a map, located at the start tag
  std::vector<XmlElement> children;

  const Location& where() const { return attributes.where(); }
  const XmlElement* child(std::string_view child_name) const;
  /// Empty if the attribute is missing.
  std::string text(std::string_view attribute) const;
  /// `otherwise` if the attribute is missing or empty.
  int number(std::string_view attribute, int otherwise, int least, int most) const;
};

bool looks_like_xml(std::string_view text);
/// The root element of a text in UTF-8, whichever encoding it declares. Character data is dropped.
XmlElement parse_xml(std::string_view text, const std::string& file);

}  // namespace collsim::inline hardware
