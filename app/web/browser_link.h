#pragma once

#include "app/web/desktop.h"
#include "app/web/downloads.h"
#include "app/web/frame_encoder.h"
#include "app/web/server.h"

#include <deque>

namespace loaderscope::web {

/// Shows the Desktop in a browser, and works it from there. page/window.js is the other side.
class BrowserLink final : public QObject {
public:
    static Result<std::unique_ptr<BrowserLink>> start(std::uint16_t port, Access access);
    BrowserLink();
    ~BrowserLink() override;

    std::uint16_t port() const { return server_->port(); }
    /// Called once, with whether the first browser prefers dark pages.
    std::function<void(bool)> onFirstVisit;

private:
    /// All that is forgotten when the connection is lost.
    struct Visit {
        Server::Connection connection = 0;
        bool hasSize = false;
        FrameEncoder encoder;
        std::deque<qsizetype> undrawnBytes;  ///< Of each frame that is on its way.
        QJsonObject state;
    };

    void receive(Server::Connection connection, const std::string& text);
    /// False if it is malformed.
    bool obey(const QJsonObject& message);
    bool resize(const QJsonObject& message);
    void send(const Message& message);
    void sendFrame(const Message& frame);
    void sendChanges();
    void sharpen();
    void handleSignal(int signal);
    void watchForAbandonment();

    Desktop& desktop_ = Desktop::current();
    Visit visit_;
    bool hasChanged_ = false;
    bool hasLostTerminal_ = false;
    std::uint64_t downloads_ = 0;
    QTimer sending_;
    QTimer resting_;  ///< Runs until the window has been still for a while.
    QTimer abandoned_;
    SavedFiles savedFiles_;
    std::unique_ptr<Server> server_;  ///< Last, so that it stops calling before the rest goes.
};

}  // namespace loaderscope::web
