#include "model/topology/xml.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

namespace collsim {
namespace {

constexpr std::size_t deepest_nesting = 64;

/// Exceptions must not pass through expat, so the handlers only record.
struct Document {
  XML_Parser parser;
  std::string file;
  std::vector<XmlElement> open{1};  // the first holds the root

  int line() const { return static_cast<int>(XML_GetCurrentLineNumber(parser)); }
  bool too_deep() const { return open.size() > deepest_nesting; }
};

void start_element(void* data, const XML_Char* name, const XML_Char** attributes) {
  Document& document = *static_cast<Document*>(data);
  XmlElement element{name, Value(Value::Kind::map, {document.file, document.line(), name})};
  for (; *attributes != nullptr; attributes += 2) {
    const Location where{document.file, document.line(), fmt::format("{}.{}", name, attributes[0])};
    element.attributes.put(attributes[0], Value(Value::Kind::scalar, where, attributes[1]));
  }
  document.open.push_back(std::move(element));
  if (document.too_deep()) XML_StopParser(document.parser, XML_FALSE);
}

void end_element(void* data, const XML_Char* /*name*/) {
  Document& document = *static_cast<Document*>(data);
  if (document.too_deep()) return;
  XmlElement element = std::move(document.open.back());
  document.open.pop_back();
  document.open.back().children.push_back(std::move(element));
}

}  // namespace

const XmlElement* XmlElement::child(std::string_view child_name) const {
  const auto found = std::ranges::find(children, child_name, &XmlElement::name);
  return found == children.end() ? nullptr : &*found;
}

std::string XmlElement::text(std::string_view attribute) const {
  const Value* value = attributes.find(attribute);
  return value == nullptr ? "" : std::string(trim(value->as_text()));
}

int XmlElement::number(std::string_view attribute, int otherwise, int least, int most) const {
  return text(attribute).empty() ? otherwise : attributes.at(attribute).as_int(least, most);
}

bool looks_like_xml(std::string_view text) {
  using namespace std::string_view_literals;
  // White space, and the bytes that a byte-order mark or UTF-16 puts before the first character.
  const std::size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF\xFE\xFF\0"sv);
  return first != std::string_view::npos && text[first] == '<';
}

XmlElement parse_xml(std::string_view text, const std::string& file) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate(nullptr),
                                                                            XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  Document document{parser.get(), file};
  XML_SetUserData(parser.get(), &document);
  XML_SetElementHandler(parser.get(), start_element, end_element);
  if (XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), XML_TRUE) != XML_STATUS_OK) {
    const XML_Error error = XML_GetErrorCode(parser.get());
    std::string why = XML_ErrorString(error);
    if (error == XML_ERROR_NO_ELEMENTS && document.open.size() > 1) {
      why = fmt::format("the file ends inside <{}>; was it cut short?", document.open.back().name);
    }
    if (document.too_deep()) why = fmt::format("elements nest past the limit of {} levels", deepest_nesting);
    throw InputError(Location{file, document.line()}, "not valid XML: " + why);
  }
  return std::move(document.open.front().children.front());
}

}  // namespace collsim
