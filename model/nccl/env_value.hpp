#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/nccl/settings.hpp"

namespace collsim::inline nccl {

/// The text of one environment variable, read the way NCCL reads it. Where NCCL would misread the text or
/// shrug it off, so do we, with a warning. A value that NCCL cannot run with is an InputError.
class EnvValue {
 public:
  EnvValue(const Value& value, const Release& release, Warnings& warnings)
      : value_(value), release_(release), warnings_(warnings) {}

  const std::string& text() const { return value_.as_text(); }
  [[noreturn]] void fail(const std::string& message) const { value_.fail(message); }
  void warn(const std::string& message) const { warnings_.add(value_.where(), message); }

  /// Each of these leaves `into` alone if NCCL would keep its default. It always does so for -2.
  template <class Into>
  void flag(Into& into) const {
    if (const auto number = integer()) into = *number != 0;
  }
  template <class Into>
  void count(Into& into, int least, int most) const {
    if (const auto number = clamped(least, most)) into = *number;
  }
  template <class Into>
  void size(Into& into, Bytes least) const {
    if (const auto bytes = at_least(least)) into = *bytes;
  }
  /// For a variable that NCCL compares with 1, and not with 0.
  void flag_of_one(bool& into) const;
  void threads(std::optional<int>& into, int least, int most) const;
  void level(std::optional<PathType>& into) const;

  /// As C's strtoll with base 0 (misc/param.cc), so a word is 0.
  std::optional<std::int64_t> integer() const;
  /// For a count that NCCL has checked `since` that release.
  bool is_ignored_below_one(Version since) const;
  /// NCCL_ALGO or NCCL_PROTO.
  AllowedByCollective lists(Names names) const;

 private:
  std::optional<int> clamped(int least, int most) const;
  std::optional<Bytes> at_least(Bytes least) const;
  Allowed list(std::string_view text, Names names) const;

  const Value& value_;
  const Release& release_;
  Warnings& warnings_;
};

}  // namespace collsim::inline nccl
