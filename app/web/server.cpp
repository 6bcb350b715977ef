#include "app/web/server.h"

// Older releases of Asio use this without including it.
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>
#include <deque>
#include <fcntl.h>
#include <fmt/format.h>
#include <future>
#include <map>

namespace loaderscope::web {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;
using Tcp = asio::ip::tcp;
using Request = http::request<http::empty_body>;
using namespace std::chrono_literals;

constexpr std::uint16_t usualPort = 8642;
constexpr std::uint32_t mostHeaderBytes = 32 << 10;
constexpr std::size_t mostWaitingRequests = 64;
constexpr auto timeForRequest = 10s;
/// The page knows these too. After any other close, it connects again.
constexpr std::uint16_t closedAsEnded = 4000;
constexpr std::uint16_t closedAsReplaced = 4001;
constexpr std::string_view protocolName = "loaderscope";

std::string_view textOf(beast::string_view text) {
    return {text.data(), text.size()};
}

/// A browser can set no header of a WebSocket but its protocols, and unlike an address, those are in no proxy's log.
std::string_view tokenOf(const Request& request) {
    if (!websocket::is_upgrade(request)) return textOf(request["Loaderscope-Token"]);
    for (auto [field, end] = request.equal_range(http::field::sec_websocket_protocol); field != end; ++field) {
        for (const auto protocol : http::token_list(field->value()))
            if (textOf(protocol).starts_with("token.")) return textOf(protocol).substr(6);
    }
    return {};
}

/// The one that has given the token.
class Browser : public std::enable_shared_from_this<Browser> {
public:
    Browser(beast::tcp_stream stream, Server::Connection number, const Server::Options& options)
        : socket_(std::move(stream)), number_(number), options_(options) {}

    Server::Connection number() const { return number_; }

    void accept(Request request) {
        request_ = std::move(request);
        beast::get_lowest_layer(socket_).expires_never();
        // With no pings, an idle window sends nothing.
        socket_.set_option(websocket::stream_base::timeout{2s, websocket::stream_base::none(), false});
        socket_.set_option(websocket::stream_base::decorator([](websocket::response_type& response) {
            response.set(http::field::sec_websocket_protocol, std::string(protocolName));
            response.erase(http::field::server);
        }));
        socket_.read_message_max(Server::mostMessageBytes);
        socket_.auto_fragment(false);
        socket_.binary(true);
        socket_.async_accept(request_, [self = shared_from_this()](beast::error_code failure) {
            if (failure) return self->options_.onClosed(self->number_);
            self->isOpen_ = true;
            self->options_.onConnected(self->number_);
            self->read();
        });
    }

    void read() {
        socket_.async_read(incoming_, [self = shared_from_this()](beast::error_code failure, std::size_t) {
            if (failure) return self->options_.onClosed(self->number_);
            self->options_.onMessage(self->number_, beast::buffers_to_string(self->incoming_.data()));
            self->incoming_.clear();
        });
    }

    void send(std::string message) {
        if (!isOpen_) return;
        outgoing_.push_back(std::move(message));
        if (outgoing_.size() == 1) write();
    }

    void close(std::uint16_t code) {
        if (!std::exchange(isOpen_, false)) return beast::get_lowest_layer(socket_).close();
        options_.onClosed(number_);
        socket_.async_close(code, [self = shared_from_this()](beast::error_code) {});
    }

private:
    void write() {
        socket_.async_write(asio::buffer(outgoing_.front()),
                            [self = shared_from_this()](beast::error_code failure, std::size_t) {
                                self->outgoing_.pop_front();
                                if (!failure && self->isOpen_ && !self->outgoing_.empty()) self->write();
                            });
    }

    websocket::stream<beast::tcp_stream> socket_;
    const Server::Connection number_;
    const Server::Options& options_;
    Request request_;
    beast::flat_buffer incoming_;
    std::deque<std::string> outgoing_;
    bool isOpen_ = false;
};

/// One request, and its answer.
struct Exchange {
    explicit Exchange(Tcp::socket socket) : stream(std::move(socket)) {}

    beast::tcp_stream stream;
    beast::flat_buffer buffer{mostHeaderBytes};
    http::request_parser<http::empty_body> parser;
    bool isAdmitted = false;
};

template <class Body> void respond(const std::shared_ptr<Exchange>& exchange, http::response<Body> answer) {
    const auto kept = std::make_shared<http::response<Body>>(std::move(answer));
    kept->set(http::field::cache_control, "no-store");
    kept->set("X-Content-Type-Options", "nosniff");
    kept->set("Referrer-Policy", "no-referrer");
    kept->keep_alive(false);
    kept->prepare_payload();
    http::async_write(exchange->stream, *kept, [exchange, kept](beast::error_code, std::size_t) {});
}

http::response<http::string_body> textAnswer(http::status status, std::string text,
                                             const std::string& type = "text/plain") {
    http::response<http::string_body> answer(status, 11, std::move(text));
    answer.set(http::field::content_type, type + "; charset=utf-8");
    return answer;
}

class BeastServer final : public Server {
public:
    explicit BeastServer(Options options) : options_(std::move(options)) {}
    BeastServer(const BeastServer&) = delete;

    ~BeastServer() override {
        if (!running_.valid()) return;
        asio::post(context_, [this] {
            beast::error_code ignored;
            std::ignore = acceptor_.close(ignored);
            std::ignore = signals_.cancel(ignored);
            while (!waiting_.empty()) dropOldestRequest();
            if (const auto browser = std::exchange(browser_, nullptr)) browser->close(closedAsEnded);
        });
        running_.wait_for(1s);
        context_.stop();
        running_.wait();
    }

    Result<void> listen() {
        beast::error_code failure = listenOn(options_.port != 0 ? options_.port : usualPort);
        if (failure && options_.port == 0) failure = listenOn(0);
        if (failure) {
            return fail({.cause = fmt::format("cannot listen on port {}: {}", options_.port, failure.message()),
                         .fix = "give --web another port, or none for any that is free",
                         .kind = ErrorKind::System});
        }
        port_ = acceptor_.local_endpoint().port();
        accept();
        awaitSignal();
        running_ = std::async(std::launch::async, [this] { context_.run(); });
        return {};
    }

    std::uint16_t port() const override { return port_; }

    void proceed(Connection connection) override {
        withBrowser(connection, [](Browser& browser) { browser.read(); });
    }

    void refuse(Connection connection) override {
        withBrowser(connection, [](Browser& browser) { browser.close(websocket::close_code::policy_error); });
    }

    void send(Connection connection, std::string message) override {
        withBrowser(connection,
                    [text = std::move(message)](Browser& browser) mutable { browser.send(std::move(text)); });
    }

    void offerDownload(std::uint64_t number, std::filesystem::path file) override {
        asio::post(context_,
                   [this, number, path = std::move(file)] { downloads_[fmt::format("download={}", number)] = path; });
    }

private:
    void withBrowser(Connection connection, std::function<void(Browser&)> act) {
        asio::post(context_, [this, connection, action = std::move(act)] {
            if (browser_ && browser_->number() == connection) action(*browser_);
        });
    }

    beast::error_code listenOn(std::uint16_t port) {
        beast::error_code failure;
        std::ignore = acceptor_.close(failure);
        // Asio's own sockets would be inherited by the programs that the window starts.
        std::ignore = acceptor_.assign(Tcp::v4(), ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), failure);
        if (!failure) std::ignore = acceptor_.set_option(Tcp::acceptor::reuse_address(true), failure);
        if (!failure) std::ignore = acceptor_.bind({asio::ip::address_v4::loopback(), port}, failure);
        if (!failure) std::ignore = acceptor_.listen(Tcp::acceptor::max_listen_connections, failure);
        return failure;
    }

    void awaitSignal() {
        signals_.async_wait([this](beast::error_code failure, int signal) {
            if (failure) return;
            options_.onSignal(signal);
            awaitSignal();
        });
    }

    void dropOldestRequest() {
        if (const auto oldest = waiting_.front().lock(); oldest && !oldest->isAdmitted) oldest->stream.close();
        waiting_.pop_front();
    }

    void accept() {
        acceptor_.async_accept([this](beast::error_code failure, Tcp::socket socket) {
            if (!acceptor_.is_open()) return;
            // Connections that say nothing must not keep the user's own out.
            if (waiting_.size() == mostWaitingRequests || (failure && !waiting_.empty())) dropOldestRequest();
            if (!failure) {
                ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
                std::ignore = socket.set_option(Tcp::no_delay(true), failure);
                read(std::make_shared<Exchange>(std::move(socket)));
            }
            accept();
        });
    }

    void read(const std::shared_ptr<Exchange>& exchange) {
        waiting_.push_back(exchange);
        exchange->stream.expires_after(timeForRequest);
        exchange->parser.header_limit(mostHeaderBytes);
        http::async_read_header(
            exchange->stream, exchange->buffer, exchange->parser,
            [this, exchange](beast::error_code failure, std::size_t) {
                if (failure || !exchange->parser.is_done() || exchange->parser.get().method() != http::verb::get)
                    respond(exchange,
                            textAnswer(http::status::bad_request, "This is no request that Loaderscope takes."));
                else
                    answer(exchange, exchange->parser.release());
            });
    }

    void answer(const std::shared_ptr<Exchange>& exchange, Request request) {
        if (auto foreign =
                options_.access.whyForeign(textOf(request[http::field::host]), textOf(request["X-Forwarded-Host"]),
                                           textOf(request[http::field::origin])))
            return respond(exchange, textAnswer(http::status::forbidden, std::move(*foreign)));
        exchange->isAdmitted = options_.access.admits(tokenOf(request));
        if (!exchange->isAdmitted) return respond(exchange, signInAnswer());
        if (websocket::is_upgrade(request)) {
            if (browser_) browser_->close(closedAsReplaced);
            browser_ = std::make_shared<Browser>(std::move(exchange->stream), ++connections_, options_);
            return browser_->accept(std::move(request));
        }
        const std::string_view target = textOf(request.target());
        const std::string query(target.substr(target.rfind('?') + 1));
        if (query == "script")
            return respond(exchange, textAnswer(http::status::ok, options_.script, "text/javascript"));
        http::response<http::file_body> file(http::status::ok, 11);
        beast::error_code failure;
        if (const auto offered = downloads_.find(query); offered != downloads_.end())
            file.body().open(offered->second.c_str(), beast::file_mode::scan, failure);
        if (!file.body().is_open())
            return respond(exchange, textAnswer(http::status::not_found, "There is no such file."));
        file.set(http::field::content_type, "application/octet-stream");
        exchange->stream.expires_never();
        respond(exchange, std::move(file));
    }

    /// The address has the token after its #, which a browser does not send. This page takes it from there.
    http::response<http::string_body> signInAnswer() const {
        const std::string nonce = freshToken().value_or("");
        std::string page = options_.signInPage;
        page.replace(page.find("NONCE"), 5, nonce);
        auto answer = textAnswer(http::status::forbidden, std::move(page), "text/html");
        answer.set(
            "Content-Security-Policy",
            fmt::format("default-src 'none'; script-src 'nonce-{}' blob:; style-src 'unsafe-inline'; img-src data:; "
                        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'",
                        nonce));
        return answer;
    }

    const Options options_;
    asio::io_context context_{1};
    Tcp::acceptor acceptor_{context_};
    asio::signal_set signals_{context_, SIGINT, SIGTERM, SIGHUP};
    std::uint16_t port_ = 0;
    // Only the server's thread uses these.
    std::deque<std::weak_ptr<Exchange>> waiting_;
    std::shared_ptr<Browser> browser_;
    Connection connections_ = 0;
    std::map<std::string, std::filesystem::path> downloads_;  ///< By query.
    std::future<void> running_;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::start(Options options) {
    auto server = std::make_unique<BeastServer>(std::move(options));
    LS_TRY(server->listen());
    return server;
}

}  // namespace loaderscope::web
