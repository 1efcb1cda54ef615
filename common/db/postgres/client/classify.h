#pragma once

#include <string>
#include <string_view>

#include "common/base/error.h"

// What the errors of both server families, and libpq's own, mean to us. All of it is pure.
namespace vastcdc::db {

// `message` is the primary one. It may be in any language. `routine` is the server's function that
// raised the error, if known. What only the catalog can tell is left to ExplainStreamFailure.
[[nodiscard]] const Cause& Classify(std::string_view sqlstate, std::string_view message,
                                    std::string_view routine = "");

// One bounded line of UTF-8, without the values that data errors quote.
[[nodiscard]] std::string SafeMessage(std::string_view sqlstate, std::string_view message);

[[nodiscard]] Error ServerError(std::string_view sqlstate, std::string_view message,
                                std::string_view routine = "");
// Of an error that ServerError made; otherwise empty.
[[nodiscard]] std::string_view SqlstateOf(const Error& error);

// Whether a notice or warning tells nothing that a person should act on.
[[nodiscard]] bool IsHarmlessNotice(std::string_view sqlstate, std::string_view message);

// Why libpq could not connect. It offers no fields for that, only text.
struct ConnectFailure {
  std::string sqlstate;  // Empty unless the server said it.
  std::string message;
  std::string routine;

  // `text` must have been written at verbosity PQERRORS_VERBOSE.
  [[nodiscard]] static ConnectFailure Parse(std::string_view text);

  [[nodiscard]] const Cause& cause() const;
  [[nodiscard]] bool ServerLacksTls() const;
  // The server asked for a login that libpq does not know, as openGauss's are.
  [[nodiscard]] bool UnknownLogin() const;
};

}  // namespace vastcdc::db
