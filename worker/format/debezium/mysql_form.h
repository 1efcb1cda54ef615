#pragma once

#include "worker/format/debezium/form.h"

namespace vastcdc::debezium {

// Changes the form that a MySQL type has by its kind into that of Debezium's MySQL connector.
void AdaptToMysql(Form& form, const DebeziumSpec& options);

}  // namespace vastcdc::debezium
