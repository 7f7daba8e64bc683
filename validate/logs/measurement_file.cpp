#include "validate/logs/measurement_file.hpp"

#include <nlohmann/json.hpp>

#include <limits>

namespace collsim::logs {
namespace {

using Json = nlohmann::ordered_json;
using NamedTexts = std::vector<std::pair<std::string, std::string>>;

constexpr int measurement_format = 1;

/// A whole number or a truth value where that reads back as the same text. A version such as 2.30 stays text.
Json scalar_to_json(const std::string& text) {
  const Json parsed = Json::parse(text, nullptr, false);
  return (parsed.is_number_integer() || parsed.is_boolean()) && parsed.dump() == text ? parsed : Json(text);
}

Json value_to_json(const Value& value) {
  if (value.is_null()) return nullptr;
  if (value.is_scalar()) return scalar_to_json(value.as_text());
  Json json = value.is_map() ? Json::object() : Json::array();
  if (value.is_map()) {
    for (const Value& entry : value.entries()) json[entry.key()] = value_to_json(entry);
  } else {
    for (const Value& item : value.items()) json.push_back(value_to_json(item));
  }
  return json;
}

Json texts_to_json(const NamedTexts& texts) {
  Json json = Json::object();
  for (const auto& [name, text] : texts) json[name] = text;
  return json;
}

NamedTexts read_texts(const Value* map) {
  NamedTexts texts;
  if (map == nullptr) return texts;
  for (const Value& entry : map->entries()) texts.emplace_back(entry.key(), entry.as_text());
  return texts;
}

const Value* find_given(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  return value != nullptr && !value->is_null() ? value : nullptr;
}

MeasuredCase read_case(const Value& entry) {
  MeasuredCase result;
  result.name = entry.at("name").as_text();
  result.status = entry.at("status").as_enum<CaseStatus>(case_status_names);
  result.settings = read_texts(entry.find("settings"));
  if (const Value* note = find_given(entry, "note")) result.note = note->as_text();
  if (const Value* size = find_given(entry, "size_bytes")) result.size = size->as_bytes();
  if (const Value* time = find_given(entry, "measured_us"))
    result.measured = Time::from_us(time->as_number(0, 1e12));
  if (const Value* samples = find_given(entry, "samples"))
    result.samples = samples->as_int(0, std::numeric_limits<int>::max());
  if (const Value* spread = find_given(entry, "spread")) result.spread = spread->as_number(0, 1e12);
  if (const Value* scenario = entry.find("scenario")) result.scenario = *scenario;
  return result;
}

Disturbance read_disturbance(const Value& entry) {
  return {entry.at("kind").as_enum<Disturbance::Kind>(Disturbance::kind_names),
          entry.at("when").as_enum<Disturbance::When>(Disturbance::when_names), entry.at("host").as_text(),
          entry.at("amount").as_number(0, 1e6), entry.at("cores").as_int(0, 1'000'000)};
}

}  // namespace

std::string to_json_text(const Measurements& measurements) {
  Json cases = Json::array();
  for (const MeasuredCase& one : measurements.cases) {
    cases.push_back({{"name", one.name},
                     {"status", case_status_names[static_cast<std::size_t>(one.status)]},
                     {"note", one.note},
                     {"settings", texts_to_json(one.settings)},
                     {"size_bytes", one.size.count()},
                     {"measured_us", one.measured ? Json(one.measured->us()) : Json()},
                     {"samples", one.samples},
                     {"spread", one.spread},
                     {"scenario", value_to_json(one.scenario)}});
  }
  Json document{
      {"format", measurement_format}, {"hardware", texts_to_json(measurements.hardware)}, {"cases", cases}};
  for (const Disturbance& one : measurements.busy) {
    document["busy"].push_back({{"kind", Disturbance::kind_names[static_cast<std::size_t>(one.kind)]},
                                {"when", Disturbance::when_names[static_cast<std::size_t>(one.when)]},
                                {"host", one.host},
                                {"amount", one.amount},
                                {"cores", one.cores}});
  }
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Measurements read_measurements(const Value& document) {
  check_format(document, measurement_format);
  Measurements measurements{read_texts(document.find("hardware"))};
  const Value& cases = document.at("cases");
  if (!cases.is_list()) cases.expected("a list of cases");
  for (const Value& entry : cases.items()) measurements.cases.push_back(read_case(entry));
  if (const Value* busy = find_given(document, "busy")) {
    for (const Value& entry : busy->items()) measurements.busy.push_back(read_disturbance(entry));
  }
  return measurements;
}

}  // namespace collsim::logs
