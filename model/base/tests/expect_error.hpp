#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "model/base/diagnostics.hpp"

namespace collsim {

inline bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

/// Checks that `action` throws an InputError that holds every one of `parts`.
template <class Action>
void expect_input_error(Action action, std::initializer_list<std::string_view> parts) {
  try {
    action();
    FAIL_CHECK("no error, though one should mention ", std::string(*parts.begin()));
  } catch (const InputError& error) {
    const std::string message = error.what();
    for (const std::string_view part : parts)
      CHECK_MESSAGE(mentions(message, part), message, " lacks ", std::string(part));
  }
}

}  // namespace collsim
