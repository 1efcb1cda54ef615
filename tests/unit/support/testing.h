#pragma once

// What every unit test includes; it is the precompiled header.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
// After gtest.h, which it needs.
#include <rapidcheck/gtest.h>

#include <string>
#include <vector>

#include "common/base/error.h"

namespace vastcdc {

// The text of the Error that `action` throws, which starts with its reason, or "no error".
template <typename Action>
std::string ErrorOf(Action&& action) {
  try {
    std::forward<Action>(action)();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// The reason alone.
template <typename Action>
std::string ReasonOf(Action&& action) {
  const std::string text = ErrorOf(std::forward<Action>(action));
  return text.substr(0, text.find(':'));
}

}  // namespace vastcdc
