#pragma once

#include <string>
#include <thread>

#include "worker/pipeline/status_board.h"

namespace vastcdc::cli {

// Such as "[#####...............] 25%  250000 of about 1000000 rows  1:05 left  public.orders".
[[nodiscard]] std::string CopyBar(const CopyReport& copy);

// Keeps a line of progress below the log, if standard error is a terminal.
class TerminalLine {
 public:
  // The board must outlive it.
  explicit TerminalLine(const StatusBoard& board);

 private:
  std::jthread thread_;
};

}  // namespace vastcdc::cli
