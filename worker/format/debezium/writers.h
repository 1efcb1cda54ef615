#pragma once

#include <type_traits>

#include "worker/format/debezium/form.h"

namespace vastcdc::debezium {

using WriterFunction = std::remove_pointer_t<Form::Writer>;

// number_writers.cc. The decimal ones also take money.
WriterFunction WriteBoolean, WriteInteger, WriteFloat, WriteDouble;
WriterFunction WriteScaledDecimal, WriteVariableDecimal, WriteDecimalText, WriteDecimalAsDouble;
WriterFunction WriteBits, WritePoint;

// time_writers.cc. A count is in units of Form::digits digits. The string forms write the
// server's text where ISO 8601 has none.
WriterFunction WriteDays, WriteTimeCount, WriteTimestampCount;
WriterFunction WriteIsoDate, WriteIsoTime, WriteIsoTimestamp, WriteZonedTimestamp;
WriterFunction WriteIntervalMicros, WriteIsoInterval;

// text_writers.cc
WriterFunction WriteString, WriteUuid, WriteHexBytes, WriteBareBytes, WriteHstore, WriteArray;

// mysql_writers.cc
WriterFunction WriteIfOnCalendar, WriteLong, WriteYear, WriteWidenedFloat, WriteCompactJson;
WriterFunction WriteGeometry, WriteGeometryPoint, WriteVector;

// The thread's buffer for the value that is being written, so that none needs an allocation.
[[nodiscard]] std::string& ValueScratch();

// As a JSON string.
void AppendBase64String(std::string& out, std::string_view bytes);

}  // namespace vastcdc::debezium
