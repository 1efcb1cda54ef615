// The only file that knows cpprestsdk, which is no longer maintained and may have to be replaced.

#include "common/http/transport.h"

#include <cpprest/http_client.h>
#include <pplx/threadpool.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <vector>

#include "common/http/tls.h"

namespace vastcdc::http {
namespace {

// Far above any reply that we ask for.
constexpr std::size_t kMaxBodyBytes = std::size_t{256} << 20U;

// Left alone, the library starts forty threads. Ours only move bytes.
void StartThreadPool() {
  static std::once_flag once;
  std::call_once(once, [] {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    crossplat::threadpool::initialize_with_threads(2);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  });
}

// One request. To destroy it before the reply is whole closes its connection.
class Exchange {
 public:
  Exchange(const Server& server, Instant deadline, std::stop_token stop)
      : server_(server), deadline_(deadline), stop_(std::move(stop)) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() {
    if (!whole_) cancel_.cancel();
  }

  Response Run(web::http::client::http_client& client, const Request& request) {
    web::http::http_request message(request.method);
    message.set_request_uri(request.target);
    message.headers().add("Accept", "application/json");
    message.headers().add("User-Agent", "vastcdc");
    if (!request.authorization.empty()) {
      message.headers().add("Authorization", request.authorization);
    }
    if (!request.body.empty()) {
      // Given a string, the library casts its buffer to another type, which UBSan stops.
      message.set_body(std::vector<unsigned char>(request.body.begin(), request.body.end()));
      message.headers().set_content_type(request.content_type);
    }

    const web::http::http_response reply = Await(client.request(message, cancel_.get_token()));
    Response response{.status = reply.status_code()};
    reply.headers().match("Retry-After", response.retry_after);
    auto body = reply.body().streambuf();
    std::array<char, 16384> block{};
    // getn() waits until it can fill the block, so ask it only for what has come.
    while (Await(body.getc()) != decltype(body)::traits::eof()) {
      const std::size_t size = body.getn(reinterpret_cast<std::uint8_t*>(block.data()),
                                         std::min(block.size(), body.in_avail()))
                                   .get();
      if (request.on_data && response.status == web::http::status_codes::OK) {
        request.on_data({block.data(), size});
      } else if (response.body.append(block.data(), size).size() > kMaxBodyBytes) {
        throw Error(server_.bad_reply, "a reply is larger than {} bytes", kMaxBodyBytes);
      }
    }
    Await(reply.content_ready());  // Throws if the body was cut short.
    whole_ = true;
    return response;
  }

 private:
  // The library's own timeout restarts at each byte, so it cannot keep a deadline.
  template <typename T>
  T Await(const pplx::task<T>& task) {
    struct Signal {
      std::mutex mutex;
      std::condition_variable_any changed;
      bool done = false;
    };
    const auto signal = std::make_shared<Signal>();  // It outlives us if we give up.
    task.then([signal](const pplx::task<T>& finished) {
      try {
        finished.wait();
      } catch (...) {  // NOLINT(bugprone-empty-catch): a failure nobody saw ends the process.
      }
      const std::scoped_lock lock(signal->mutex);
      signal->done = true;
      signal->changed.notify_all();
    });
    std::unique_lock lock(signal->mutex);
    const bool done =
        signal->changed.wait_until(lock, stop_, deadline_, [&] { return signal->done; });
    lock.unlock();
    if (stop_.stop_requested()) throw Error(kInterrupted, "a request was given up");
    if (!done) throw Error(server_.unreachable, "{} did not answer in time", server_.name);
    return task.get();
  }

  const Server& server_;
  Instant deadline_;
  std::stop_token stop_;
  pplx::cancellation_token_source cancel_;
  bool whole_ = false;
};

web::http::client::http_client_config ClientSettings(const Server& server) {
  web::http::client::http_client_config settings;
  settings.set_timeout(1h);       // Longer than a streamed reply is ever silent.
  settings.set_max_redirects(0);  // The credentials would go along.
  settings.set_ssl_context_callback(
      [credentials = TlsCredentials(server.tls, server.misconfigured)](
          boost::asio::ssl::context& context) { credentials.InstallIn(context.native_handle()); });
  return settings;
}

class HttpsTransport final : public Transport {
 public:
  explicit HttpsTransport(const Server& server)
      : server_(server), client_(server.url, ClientSettings(server)) {}

  Response Send(const Request& request, Instant deadline, const std::stop_token& stop) override {
    if (stop.stop_requested()) throw Error(kInterrupted, "a request was given up");
    try {
      return Exchange(server_, deadline, stop).Run(client_, request);
    } catch (const web::http::http_exception& error) {
      // what() is the same for every TLS failure; the code tells them apart.
      throw Error(server_.unreachable, "{}: {} ({})", server_.url, error.what(),
                  Explain(error.error_code()));
    } catch (const boost::system::system_error& error) {
      throw Error(server_.unreachable, "{}: {}", server_.url, error.what());
    }
  }

 private:
  // The library files OpenSSL's codes under errno's category.
  static std::string Explain(const std::error_code& code) {
    const char* tls_reason = ERR_reason_error_string(code.value());
    return ERR_GET_LIB(code.value()) == ERR_LIB_SSL && tls_reason != nullptr ? tls_reason
                                                                             : code.message();
  }

  const Server server_;
  web::http::client::http_client client_;
};

}  // namespace

std::unique_ptr<Transport> MakeHttpsTransport(const Server& server) {
  const bool is_plain = server.allows_http && server.url.starts_with("http://");
  if (!(is_plain || server.url.starts_with("https://")) || !web::uri::validate(server.url) ||
      web::uri(server.url).host().empty()) {
    throw Error(server.misconfigured, "{}'s address is not an https URL", server.name);
  }
  StartThreadPool();
  return std::make_unique<HttpsTransport>(server);
}

}  // namespace vastcdc::http
