#include <doctest/doctest.h>

#include "model/base/tests/expect_error.hpp"
#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"

namespace collsim {
namespace {

TEST_CASE("sizes are binary, unless spelt as decimal") {
  CHECK(parse_bytes("4096") == 4_KiB);
  CHECK(parse_bytes("8G") == 8_GiB);
  CHECK(parse_bytes("8 gib") == 8_GiB);
  CHECK(parse_bytes("1.5MiB") == 1536_KiB);
  CHECK(parse_bytes("2MB") == Bytes(2'000'000));
  for (const char* text : {"", "-1", "1.5", "8Gb", "8 parsecs", "nan", "1e30"})
    CHECK_FALSE(parse_bytes(text));
}

TEST_CASE("rates need a unit, and tell bits from bytes") {
  CHECK(parse_rate("400Gb/s") == 50_GBps);
  CHECK(parse_rate("400 Gbps") == 50_GBps);
  CHECK(parse_rate("400Gbit/s") == 50_GBps);
  CHECK(parse_rate("50GB/s") == 50_GBps);
  for (const char* text : {"400", "400G", "400GB", "0Gb/s", "inf GB/s"}) CHECK_FALSE(parse_rate(text));
}

TEST_CASE("times need a unit") {
  CHECK(parse_time("250ns") == Time::from_us(0.25));
  CHECK(parse_time("1 ms") == 1000_us);
  CHECK_FALSE(parse_time("5"));
}

TEST_CASE("quantities convert with one rounding") {
  CHECK((1_B / 450_GBps).ps() == 2);  // 2.22 ps
  CHECK(Bytes(50'000) / 50_GBps == 1_us);
  CHECK(to_string(3_MiB) == "3MiB");
  CHECK(to_string(1000_B) == "1000B");
}

TEST_CASE("errors give file, line, key, what was found and what is accepted") {
  const Value document = parse_yaml("a:\n  speed: 400\n  nodse: 2\n", "f.yaml");
  expect_input_error([&] { document.at("a").at("speed").as_rate(); },
                     {"f.yaml:2: a.speed: found '400'", "400Gb/s"});
  expect_input_error(
      [&] {
        document.at("a").allow_keys({"speed", "nodes"});
      },
      {"f.yaml:3", "Did you mean 'nodes'?"});
  expect_input_error([] { parse_yaml("a: 1\nb: 2\na: 3\n", "f.yaml"); },
                     {"f.yaml:3: a:", "already set on line 1"});
  expect_input_error([] { parse_yaml("a: [1\nb: 2\n", "f.yaml"); }, {"f.yaml:", "not valid YAML"});
  expect_input_error([] { parse_yaml("a: 1\n---\nb: 2\n", "f.yaml"); }, {"second YAML document"});
  expect_input_error([] { load_yaml("no/such.yaml", {}); }, {"cannot read no/such.yaml"});
}

TEST_CASE("maps merge key by key, and other values are replaced") {
  Value base = parse_yaml("{a: {x: 1, y: [2]}, b: 3}", "f");
  base.merge(parse_yaml("{a: {y: [4, 5]}, c: 6}", "g"));
  base.set("d.e", parse_flag_value("a: b", "--set", "d.e"));
  CHECK(to_flow_yaml(base) == R"({a: {x: 1, y: [4, 5]}, b: 3, c: 6, d: {e: "a: b"}})");
}

TEST_CASE("a path is relative to the file that names it") {
  CHECK(parse_yaml("p: ../x.xml", "some/where/f.yaml").at("p").as_path() == "some/x.xml");
  CHECK(parse_flag_value("x.xml", "--set", "p").as_path() == "x.xml");
}

}  // namespace
}  // namespace collsim
