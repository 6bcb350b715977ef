#pragma once

#include "app/web/access.h"

#include <filesystem>
#include <functional>
#include <memory>

namespace loaderscope::web {

/// Serves one browser at a time, on loopback, from a thread of its own. Any thread may call anything.
///
/// Every path is the same to it, so that a proxy may put it under any. The query says what is wanted: nothing for the
/// page, `script`, or `download=N`. A request for a WebSocket gets the window's.
class Server {
public:
    /// Counts up from 1 with each browser that connects, which takes the place of the one before.
    using Connection = std::uint64_t;
    static constexpr std::size_t mostMessageBytes = 256 << 10;

    struct Options {
        std::uint16_t port = 0;  ///< 0 for the usual one, or else any that is free.
        Access access;
        std::string signInPage;  ///< All that is served without the token. NONCE in it stands for that of its scripts.
        std::string script;
        /// These are called on the server's thread.
        std::function<void(Connection)> onConnected;
        /// The next message is not read until proceed() is called.
        std::function<void(Connection, std::string)> onMessage;
        std::function<void(Connection)> onClosed;
        /// For SIGINT, SIGTERM and SIGHUP.
        std::function<void(int)> onSignal;
    };

    static Result<std::unique_ptr<Server>> start(Options options);
    /// Tells the browser that the window has closed.
    virtual ~Server() = default;

    virtual std::uint16_t port() const = 0;
    /// These do nothing if that connection has gone.
    virtual void proceed(Connection connection) = 0;
    virtual void refuse(Connection connection) = 0;
    virtual void send(Connection connection, std::string message) = 0;
    /// No other file is ever served.
    virtual void offerDownload(std::uint64_t number, std::filesystem::path file) = 0;
};

}  // namespace loaderscope::web
