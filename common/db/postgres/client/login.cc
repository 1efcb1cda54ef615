#include "common/db/postgres/client/login.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/client/classify.h"
#include "common/db/postgres/client/connection.h"

namespace vastcdc::db {
namespace {

constexpr std::uint32_t kProtocol351 = (3U << 16U) | 51U;
constexpr std::size_t kHeaderBytes = 5;
constexpr std::size_t kMaxLoginMessageBytes = 30'000;  // libpq's limit at this stage.
constexpr std::size_t kKeyBytes = 32;

// PostgreSQL gives 10 and 11 other meanings.
enum RequestCode : std::uint32_t { kOk = 0, kMd5 = 5, kSha256 = 10, kMd5OfSha256 = 11, kSm3 = 13 };

const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* Writable(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

void Require(bool computed, std::string_view algorithm) {
  if (!computed) {
    throw Error(kLoginMethodUnsupported, "this OpenSSL does not provide {}", algorithm);
  }
}

std::string Digest(const char* algorithm, std::string_view bytes) {
  std::string digest(EVP_MAX_MD_SIZE, '\0');
  std::size_t size = 0;
  Require(EVP_Q_digest(nullptr, algorithm, nullptr, Unsigned(bytes), bytes.size(), Writable(digest),
                       &size) == 1,
          algorithm);
  digest.resize(size);
  return digest;
}

std::string Hmac(std::string_view key, std::string_view bytes) {
  std::string mac(kKeyBytes, '\0');
  Require(HMAC(EVP_sha256(), Unsigned(key), static_cast<int>(key.size()), Unsigned(bytes),
               bytes.size(), Writable(mac), nullptr) != nullptr,
          "HMAC");
  return mac;
}

std::string DeriveKey(const std::string& password, std::string_view salt,
                      std::uint32_t iterations) {
  if (iterations == 0 || iterations > kMaxIterations) {
    throw Error(kLoginMethodUnsupported,
                "the server asks for {} iterations, and the limit is {}; lower "
                "auth_iteration_count and set the password again",
                iterations, kMaxIterations);
  }
  std::string key(kKeyBytes, '\0');
  Require(PKCS5_PBKDF2_HMAC_SHA1(password.data(), static_cast<int>(password.size()), Unsigned(salt),
                                 static_cast<int>(salt.size()), static_cast<int>(iterations),
                                 kKeyBytes, Writable(key)) == 1,
          "PBKDF2");
  return key;
}

std::string TakeHex(ByteReader& reader, std::size_t bytes) {
  std::optional<std::string> value = FromHex(reader.Take(2 * bytes));
  if (!value) throw Error(kBadMessage, "the login challenge has a field that is not hexadecimal");
  return *std::move(value);
}

// A challenge in the form of protocol 3.0 has no iteration count, but its signature tells whether
// one of the two usual counts is right.
std::string GuessKey(const std::string& password, std::string_view salt, std::string_view token,
                     std::string_view signature, bool sm3) {
  for (const std::uint32_t iterations : {10'000U, 2048U}) {
    std::string key = DeriveKey(password, salt, iterations);
    // The misspelling is part of the protocol.
    if (Hmac(Hmac(key, sm3 ? "Server Key" : "Sever Key"), token) == signature) return key;
  }
  throw Error(kLoginRejected, "the password does not fit the server's signature");
}

std::string Proof(ByteReader& reader, const std::string& password, bool sm3) {
  if (reader.Read<std::uint32_t>() != (sm3 ? 3 : 2)) {
    throw Error(kLoginMethodUnsupported, "the password is stored in a way that is not known");
  }
  const std::string salt = TakeHex(reader, kKeyBytes);
  const std::string token = TakeHex(reader, 4);
  const std::string key = reader.remaining() == sizeof(std::uint32_t)
                              ? DeriveKey(password, salt, reader.Read<std::uint32_t>())
                              : GuessKey(password, salt, token, TakeHex(reader, kKeyBytes), sm3);
  reader.ExpectEnd();

  std::string proof = Hmac(key, "Client Key");
  const std::string mask = Hmac(Digest(sm3 ? "SM3" : "SHA256", proof), token);
  for (std::size_t i = 0; i < kKeyBytes; ++i) proof[i] = static_cast<char>(proof[i] ^ mask[i]);
  return ToHex(proof);
}

Error ParseError(std::string_view body) {
  ByteReader reader(body, "an error message");
  std::string_view sqlstate;
  std::string_view message;
  while (const char field = reader.ReadChar()) {
    const std::string_view value = reader.TakeString();
    if (field == 'C') sqlstate = value;
    if (field == 'M') message = value;
  }
  return ServerError(sqlstate, message);
}

// The length counts itself.
std::string WithLength(std::string_view body) {
  std::string packet;
  AppendInteger(packet, static_cast<std::uint32_t>(body.size() + sizeof(std::uint32_t)));
  return packet.append(body);
}

}  // namespace

std::string StartupOptions(const ConnectRequest& request) {
  std::string options;
  for (const auto& [name, value] : request.settings) {
    options += options.empty() ? "-c " : " -c ";
    for (const char c : fmt::format("{}={}", name, value)) {
      if (c == '\\' || c == ' ' || (c >= '\t' && c <= '\r')) options += '\\';
      options += c;
    }
  }
  return options;
}

std::string StartupPacket(const ConnectRequest& request) {
  std::string body;
  AppendInteger(body, kProtocol351);
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) body.append(name).append(1, '\0').append(value).append(1, '\0');
  };
  add("user", request.user);
  add("database", request.database);
  add("replication", request.replication ? "database" : "");
  add("options", StartupOptions(request));
  add("application_name", kApplicationName);
  add("client_encoding", request.client_encoding);
  return WithLength(body + '\0');
}

std::string AnswerChallenge(std::string_view challenge, std::string_view user,
                            std::string_view password) {
  ByteReader reader(challenge, "the login challenge");
  const auto code = reader.Read<std::uint32_t>();
  if (code == kMd5OfSha256) {
    throw Error(kLoginMethodUnsupported,
                "pg_hba.conf says md5, but the role's password is stored as sha256 only; change "
                "the method on that line to sha256");
  }
  if (code != kMd5 && code != kSha256 && code != kSm3) {
    throw Error(kLoginMethodUnsupported, "the server asks for login method {}", code);
  }
  if (password.empty()) throw Error(kLoginRejected, "the server wants a password, and none is set");
  if (code != kMd5) return Proof(reader, std::string(password), code == kSm3);

  const std::string_view salt = reader.Take(4);
  reader.ExpectEnd();
  const std::string stored = ToHex(Digest("MD5", std::string(password).append(user)));
  return "md5" + ToHex(Digest("MD5", stored + std::string(salt)));
}

std::string Login::Feed(std::string_view bytes) {
  unread_ += bytes;
  std::string reply;
  while (!done_ && unread_.size() >= kHeaderBytes) {
    ByteReader reader(unread_, "a login message");
    const char type = reader.ReadChar();
    const std::size_t size = reader.Read<std::uint32_t>() + std::size_t{1};
    if (size < kHeaderBytes || size > kMaxLoginMessageBytes) {
      // Also how a postmaster says, in the form of protocol 2, that it cannot start a backend.
      throw Error(kDatabaseUnreachable, "the answer to the start-up packet is not a login message");
    }
    if (unread_.size() < size) break;
    reply += Handle(type, reader.Take(size - kHeaderBytes));
    if (!done_) unread_.erase(0, size);
  }
  return reply;
}

std::string Login::Handle(char type, std::string_view body) {
  if (type == 'E') throw ParseError(body);
  if (type == 'N') return "";
  if (type == 'v') throw Error(kLoginMethodUnsupported, "the server does not speak protocol 3.51");
  if (type != 'R') {
    throw Error(kBadMessage, "a message of type {:#x} came during the login",
                static_cast<unsigned char>(type));
  }
  done_ = ByteReader(body, "the login challenge").Read<std::uint32_t>() == kOk;
  if (done_) return "";
  if (answered_) throw Error(kBadMessage, "the server sent a second login challenge");
  answered_ = true;
  return 'p' + WithLength(AnswerChallenge(body, request_.user, request_.password) + '\0');
}

}  // namespace vastcdc::db
