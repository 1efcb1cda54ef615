#include "common/db/postgres/client/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <cerrno>

#include "common/db/causes.h"

namespace vastcdc::db {
namespace {

[[noreturn]] void ThrowClosed(int error) {
  if (error == 0) throw Error(kDatabaseUnreachable, "the server closed the connection");
  throw Error(kDatabaseUnreachable, "the connection failed: {}", ErrnoText(error));
}

Channel::Step AfterSocketCall(ssize_t result, short event) {
  if (result > 0) return {.bytes = static_cast<std::size_t>(result)};
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return {.wait_for = event};
  ThrowClosed(result == 0 ? 0 : errno);
}

}  // namespace

void Channel::StartTls(const TlsClient& client, Instant deadline, const StopSignal& stop) {
  tls_ = client.NewSession(fd());
  ERR_clear_error();
  while (const short event = AfterTlsCall(SSL_do_handshake(tls_.get())).wait_for) {
    stop.Await(fd(), event, deadline, "the TLS handshake");
  }
  client.CheckName(*tls_);
}

Channel::Step Channel::Read(std::span<char> buffer) {
  if (!tls_) return AfterSocketCall(recv(fd(), buffer.data(), buffer.size(), 0), POLLIN);
  // SSL_get_error would blame this call for what another left in the thread's queue.
  if (ERR_peek_error() != 0) ERR_clear_error();
  return AfterTlsCall(SSL_read(tls_.get(), buffer.data(), static_cast<int>(buffer.size())));
}

Channel::Step Channel::Write(std::string_view bytes) {
  if (!tls_) return AfterSocketCall(send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL), POLLOUT);
  ERR_clear_error();
  return AfterTlsCall(SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())));
}

std::string_view Channel::ReadSome(std::span<char> buffer, Instant deadline,
                                   const StopSignal& stop) {
  while (true) {
    stop.Check(deadline, "the login");  // Here too, for a server that never stops talking.
    const Step step = Read(buffer);
    if (step.bytes > 0) return {buffer.data(), step.bytes};
    stop.Await(fd(), step.wait_for, deadline, "the login");
  }
}

void Channel::WriteAll(std::string_view bytes, Instant deadline, const StopSignal& stop) {
  while (!bytes.empty()) {
    const Step step = Write(bytes);
    bytes.remove_prefix(step.bytes);
    if (step.bytes == 0) stop.Await(fd(), step.wait_for, deadline, "the login");
  }
}

Channel::Step Channel::AfterTlsCall(int result) {
  if (result > 0) return {.bytes = static_cast<std::size_t>(result)};
  const int system_error = errno;
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_WANT_READ:
      return {.wait_for = POLLIN};
    case SSL_ERROR_WANT_WRITE:
      return {.wait_for = POLLOUT};
    case SSL_ERROR_SSL:
      break;
    case SSL_ERROR_SYSCALL:
      ThrowClosed(system_error);
    default:
      ThrowClosed(0);
  }
  const std::string reason = TakeTlsError();
  const long verdict = SSL_get_verify_result(tls_.get());
  if (verdict != X509_V_OK && SSL_get_verify_mode(tls_.get()) != SSL_VERIFY_NONE) {
    throw Error(kTlsFailed, "{}: {}", reason, X509_verify_cert_error_string(verdict));
  }
  throw Error(kTlsFailed, "{}", reason);
}

}  // namespace vastcdc::db
