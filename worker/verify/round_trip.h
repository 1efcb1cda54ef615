#pragma once

#include <functional>
#include <memory>

#include "worker/format/format.h"

namespace vastcdc::verify {

// Takes one table's rows the way that its records took, through the format and back. So they can be
// compared with the records as consumers see them. The format must outlive it.
class RoundTrip {
 public:
  RoundTrip(const Format& format, const TablePlan& plan)
      : plan_(plan),
        table_(format.Prepare(plan)),
        encoder_(format.NewEncoder()),
        decoder_(format.NewDecoder({plan})) {}

  // `row` has the plan's columns, and all its values are known. False, without a call of `take`, if
  // the format has no form for one of them.
  [[nodiscard]] bool Run(RowView row, const std::function<void(RowView)>& take);

 private:
  const TablePlan plan_;
  const std::unique_ptr<const PreparedTable> table_;
  const std::unique_ptr<Encoder> encoder_;
  const std::unique_ptr<Decoder> decoder_;
};

}  // namespace vastcdc::verify
