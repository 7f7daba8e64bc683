#include "model/hardware/import/xml.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <memory>

#include "model/base/input_file.hpp"

namespace collsim::inline hardware {
namespace {

constexpr int most_attributes = 256;
constexpr std::size_t longest_name = 256;

struct Document {
  XML_Parser parser;
  std::string file;
  std::vector<XmlElement> open{1};  // the first holds the root
  int values = 0;
  std::exception_ptr failure;

  int line() const { return static_cast<int>(XML_GetCurrentLineNumber(parser)); }

  void check(std::size_t found, std::size_t most, std::string_view subject, std::string_view unit) const {
    if (found > most)
      throw InputError({file, line()}, fmt::format("{} past the limit of {} {}", subject, most, unit));
  }

  void start(std::string_view name, const XML_Char** attributes) {
    const int count = XML_GetSpecifiedAttributeCount(parser) / 2;
    check(open.size(), deepest_nesting, "elements nest", "levels");
    check(name.size(), longest_name, "an element's name is", "characters");
    check(count, most_attributes, "an element is", "attributes");
    check(values += 1 + count, most_document_values, "the file is", "elements and attributes");
    XmlElement element{std::string(name), Value(Value::Kind::map, {file, line(), std::string(name)})};
    for (; *attributes != nullptr; attributes += 2) {
      const Location where{file, line(), fmt::format("{}.{}", name, attributes[0])};
      element.attributes.put(attributes[0], Value(Value::Kind::scalar, where, attributes[1]));
    }
    open.push_back(std::move(element));
  }

  void end() {
    XmlElement element = std::move(open.back());
    open.pop_back();
    open.back().children.push_back(std::move(element));
  }
};

/// Exceptions must not pass through expat, so the first is kept until it has stopped.
template <class Action>
void handle(void* data, Action action) {
  Document& document = *static_cast<Document*>(data);
  try {
    if (!document.failure) action(document);
  } catch (...) {
    document.failure = std::current_exception();
    XML_StopParser(document.parser, XML_FALSE);
  }
}

void start_element(void* data, const XML_Char* name, const XML_Char** attributes) {
  handle(data, [&](Document& document) { document.start(name, attributes); });
}

void end_element(void* data, const XML_Char* /*name*/) {
  handle(data, [](Document& document) { document.end(); });
}

/// Entities and default attributes let a small file stand for a huge one, and NCCL writes neither.
void start_doctype(void* data, const XML_Char* /*name*/, const XML_Char* /*system*/,
                   const XML_Char* /*public_id*/, int has_declarations) {
  handle(data, [&](const Document& document) {
    if (has_declarations != 0)
      throw InputError({document.file, document.line()},
                       "a DOCTYPE that declares entities or anything else is not accepted; remove it");
  });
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
  // expat also reads UTF-16 that has no byte-order mark, and that may start with a zero byte.
  const std::size_t first = text.find_first_not_of(" \t\n\0"sv);
  return first != std::string_view::npos && text[first] == '<';
}

XmlElement parse_xml(std::string_view text, const std::string& file) {
  check_document_size(text, file);
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate("UTF-8"),
                                                                            XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  Document document{parser.get(), file};
  XML_SetUserData(parser.get(), &document);
  XML_SetElementHandler(parser.get(), start_element, end_element);
  XML_SetStartDoctypeDeclHandler(parser.get(), start_doctype);
  if (XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), XML_TRUE) != XML_STATUS_OK) {
    if (document.failure) std::rethrow_exception(document.failure);
    const XML_Error error = XML_GetErrorCode(parser.get());
    if (error == XML_ERROR_NO_MEMORY) throw std::bad_alloc();
    std::string why = XML_ErrorString(error);
    if (error == XML_ERROR_NO_ELEMENTS && document.open.size() > 1) {
      why = fmt::format("the file ends inside <{}>; was it cut short?", document.open.back().name);
    }
    throw InputError(Location{file, document.line()}, "not valid XML: " + why);
  }
  return std::move(document.open.front().children.front());
}

}  // namespace collsim::inline hardware
