#include "validate/measurement/load.hpp"

#include "model/input/text_file.hpp"
#include "model/input/yaml.hpp"
#include "validate/measurement/measurement_file.hpp"

namespace collsim {
namespace {

bool starts_as_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\n");
  return first != std::string_view::npos && text[first] == '{';
}

}  // namespace

MeasuredFile load_measured_file(const std::string& given, const Location& named_at, Warnings& warnings) {
  const std::string path = given == "-" ? "standard input" : given;
  const std::string text =
      plain_text(given == "-" ? read_standard_input(named_at) : read_input_file(path, named_at), path);
  MeasuredFile file{path};
  if (starts_as_json(text)) {
    const Value document = parse_document(text, path, named_at, FileRole::measurements);
    if (document.find("cases") != nullptr) {
      file.validation = read_measurements(document);
    } else if (document.find("sweeps") != nullptr) {
      file.sweeps = read_sweeps(document);
    } else if (document.find("results") != nullptr && document.find("plan") == nullptr) {
      file.runs = {read_nccl_tests_json(document)};
    }
  } else {
    file.runs = read_nccl_tests_text(text, path, warnings);
  }
  if (file.validation || !file.runs.empty() || !file.sweeps.empty()) return file;
  require_text(text, path);
  refuse_other_kind(text, path, FileRole::measurements);
  throw InputError({path},
                   "found no measurements, expected the output of nccl-tests (text, or JSON from "
                   "its -J) or, to calibrate, a file of sweeps or from `sim validate -o`");
}

}  // namespace collsim
