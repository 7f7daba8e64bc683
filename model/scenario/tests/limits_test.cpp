#include <doctest/doctest.h>
#include <fmt/core.h>

#include "model/base/log_lines.hpp"
#include "model/base/tests/expect_error.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/import/xml.hpp"
#include "model/scenario/scenario.hpp"

namespace collsim {
namespace {

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

/// `pattern` has a place for a number.
std::string numbered(std::string_view pattern, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += fmt::format(fmt::runtime(pattern), i);
  return all;
}

void refuses_yaml(const std::string& text, std::string_view limit) {
  expect_input_error([&] { parse_yaml(text, "f.yaml"); }, {limit, "f.yaml"});
}

void refuses_xml(const std::string& text, std::string_view limit) {
  expect_input_error([&] { parse_xml(text, "f.xml"); }, {limit, "f.xml"});
}

void refuses_scenario(const std::string& keys, std::string_view limit) {
  Value document = parse_yaml("topology: {preset: hgx-h100}", "f.yaml");
  document.merge(parse_yaml(keys, "f.yaml"));
  Warnings warnings;
  expect_input_error([&] { read_scenario(document, warnings, Scope::whole_job); }, {limit, "f.yaml"});
}

TEST_CASE("limits: an endless file") {
  expect_input_error([] { load_yaml("/dev/zero", {}); }, {"/dev/zero", "limit of 16 MiB"});
}

TEST_CASE("limits: the size and shape of YAML") {
  refuses_yaml(std::string((16 << 20) + 1, ' '), "limit of 16 MiB");
  CHECK(parse_yaml(repeated("[", 64) + "1" + repeated("]", 64), "f.yaml").is_list());
  refuses_yaml(repeated("[", 65) + "1" + repeated("]", 65), "limit of 64 levels");
  refuses_yaml(repeated("- ", 100'000), "limit of 64 levels");
  refuses_yaml(repeated("[", 2'000'001), "limit of 2000000 commas");
  refuses_yaml(repeated("-\n", 500'001), "limit of 500000 values");
  CHECK(parse_yaml(numbered("k{}:\n", 20'000), "f.yaml").entries().back().key() == "k19999");
  refuses_yaml(numbered("k{}:\n", 20'001), "limit of 20000 keys");
  refuses_yaml(",", "not valid YAML");
  expect_input_error([] { Value().set(repeated("a.", 64) + "a", {}); }, {"limit of 64 levels"});
}

TEST_CASE("limits: aliases are expanded, but cannot blow a document up") {
  CHECK(parse_yaml("a: &x {k: 1}\nb: *x", "f.yaml").at("b").at("k").where().key == "b.k");
  refuses_yaml("a: &a [*a]\n", "limit of 64 levels");
  const std::string thousand = "a: &a [" + repeated("1,", 1000) + "]\n";
  refuses_yaml(thousand + "b: [" + repeated("*a,", 1000) + "]", "limit of 500000 values");
  refuses_yaml("a: &a " + std::string(1 << 17, 'x') + "\nb: [" + repeated("*a,", 1100) + "]",
               "limit of 128 MiB");
}

TEST_CASE("limits: the lines and words of a log") {
  CHECK(split_log(repeated("\n", 1'000'000), "f.log").empty());
  expect_input_error([] { split_log(repeated("\n", 1'000'001), "f.log"); },
                     {"f.log", "limit of 1000000 lines"});
  expect_input_error([] { split_log(repeated("a ", 12'000'001), "f.log"); }, {"f.log", "12000000 words"});
}

TEST_CASE("limits: XML") {
  refuses_xml(std::string((16 << 20) + 1, ' '), "limit of 16 MiB");
  refuses_xml(repeated("<a>", 65), "limit of 64 levels");
  refuses_xml("<a" + numbered(" k{}=''", 257) + "/>", "limit of 256 attributes");
  refuses_xml("<" + std::string(257, 'a') + "/>", "limit of 256 characters");
  refuses_xml("<a>" + repeated("<b c='' d='' e=''/>", 125'000), "limit of 500000 elements");
  refuses_xml("<!DOCTYPE a [<!ENTITY e 'text'>]><a k='&e;'/>", "declares entities");
  CHECK(parse_xml("<!DOCTYPE a><a k='&amp;'/>", "f.xml").text("k") == "&");
}

TEST_CASE("limits: what a scenario asks for") {
  refuses_scenario("sizes: 1025G", "at most 1TiB");
  refuses_scenario("sizes: {min: 1K, max: 1G, step: 1K}", "more than 10000 sizes");
  refuses_scenario("sizes: [" + repeated("8,", 10'001) + "]", "limit of 10000 sizes");
  refuses_scenario("collective: [" + repeated("reduce,", 33) + "]", "limit of 32 collectives");
  refuses_scenario("faults: [" + repeated("{rank: 0, late: 1us},", 1001) + "]", "limit of 1000 faults");
  refuses_scenario("job: {iterations: 100001}", "to 100000");
  refuses_scenario(
      "workload: {operations: {a: {repeat: 1000, operations: {b: {compute: 1us, repeat: 101}}}}}",
      "more than 100000");
  const std::string hashed = "topology: {nodes: 4, fabric: {nodes_per_leaf: 2, routing: ecmp, seeds: ";
  refuses_scenario(hashed + "1001}}", "to 1000");
  refuses_scenario(hashed + "1000}}\nsizes: {min: 1K, max: 401K, step: 1K}", "limit of 400000 predictions");
}

}  // namespace
}  // namespace collsim
