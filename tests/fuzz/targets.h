#pragma once

#include <string_view>

// Each target feeds any bytes to one decoder. A refusal is fine; a crash, another exception than
// Error, or a broken promise is a finding. seeds.py writes inputs in each target's form.
namespace vastcdc::fuzz {

void Frames(std::string_view input);
void Stream(std::string_view input);
void Wal2jsonStream(std::string_view input);
void MppdbStream(std::string_view input);
void Values(std::string_view input);
void LoginMessages(std::string_view input);
void ServerMessages(std::string_view input);
void StoredState(std::string_view input);
void Definitions(std::string_view input);
void Manifest(std::string_view input);
void TopicRecords(std::string_view input);
void BinlogEvents(std::string_view input);
void BinaryJson(std::string_view input);
void MysqlDdl(std::string_view input);
void MysqlState(std::string_view input);
void Krb5Conf(std::string_view input);
void TokenResponse(std::string_view input);
void AvroValue(std::string_view input);

// Aborts unless the promise holds.
void Require(bool holds, const char* promise);

}  // namespace vastcdc::fuzz
