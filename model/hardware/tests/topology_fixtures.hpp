#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include "model/base/tests/expect_error.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/tree.hpp"

namespace collsim::topology_test {

/// A cluster read from YAML, with look-ups by device name.
struct Read {
  Warnings warnings;
  Cluster cluster;

  explicit Read(const std::string& yaml) : cluster(read_cluster(parse_yaml(yaml, "test.yaml"), warnings)) {}

  DeviceId id(const std::string& name) const {
    const auto found = std::ranges::find(cluster.machine.devices, name, &Device::name);
    REQUIRE_MESSAGE(found != cluster.machine.devices.end(), name);
    return static_cast<DeviceId>(found - cluster.machine.devices.begin());
  }
  template <class Part>
  Part get(const std::string& name) const {
    return cluster.machine.devices[id(name)].as<Part>();
  }
  Link uplink(const std::string& name) const { return *PciTree(cluster.machine).uplink(id(name)); }
  std::string parent(const std::string& name) const { return cluster.machine.devices[uplink(name).b].name; }
  bool warned(const std::string& words) const {
    return std::ranges::any_of(warnings.messages(),
                               [&](const std::string& text) { return mentions(text, words); });
  }
};

inline void check_refused(const std::string& yaml, const std::string& words) {
  INFO(yaml);
  expect_input_error([&] { const Read read(yaml); }, {words});
}

inline void check_round_trip(const Cluster& cluster) {
  const std::string yaml = to_yaml(cluster);
  INFO(yaml);
  const Cluster again = Read(yaml).cluster;
  CHECK(again.machine == cluster.machine);
  CHECK(again.network == cluster.network);
  CHECK(to_yaml(again) == yaml);
}

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& text)
      : path_(std::filesystem::temp_directory_path() /
              ("collsim-topology-" + std::to_string(std::random_device()()))) {
    std::ofstream(path_) << text;
  }
  ~TemporaryFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  /// The start of a topology that names this file.
  std::string key() const { return "file: " + yaml_scalar(path_.string()) + "\n"; }

 private:
  std::filesystem::path path_;
};

}  // namespace collsim::topology_test
