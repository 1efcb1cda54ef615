#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "worker/model/change.h"

// Values as bytes, to be sorted and compared. They never leave the process.
namespace vastcdc {

// With `shorten`, a long text becomes its hash.
void AppendCell(std::string& out, const Value& value, bool shorten);
// The values borrow from `cells`.
void ReadCells(std::string_view cells, std::vector<Value>& values);

}  // namespace vastcdc
