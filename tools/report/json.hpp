#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "model/base/units.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json us_or_null(const std::optional<Time>& time) { return time ? Json(time->us()) : Json(); }

inline std::string text_at(const Json& object, const char* key) { return object.at(key).get<std::string>(); }

template <class Items, class Convert>
Json list_of(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

/// Users' names need not be UTF-8, so what is not is replaced.
inline std::string on_one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace collsim::report
