#include "app/web/browser_link.h"

#include "app/web/keys.h"

#include <QCoreApplication>
#include <QFile>
#include <QJsonDocument>
#include <csignal>
#include <numeric>

namespace loaderscope::web {
namespace {

using namespace std::chrono_literals;

/// More on its way would only be out of date when it arrives.
constexpr std::size_t mostUndrawnFrames = 3;
constexpr qsizetype mostUndrawnBytes = 96 << 10;
constexpr auto timeToRest = 300ms;
constexpr auto timeToComeBack = 1h;
constexpr int longestPageSide = 8192;
constexpr int mostPagePixels = 16'000'000;

std::string resourceNamed(const QString& name) {
    QFile file(":/web/" + name);
    return file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : "";
}

/// As CSS names it.
const char* nameOfCursor(Qt::CursorShape shape) {
    switch (shape) {
    case Qt::CrossCursor: return "crosshair";
    case Qt::WaitCursor:
    case Qt::BusyCursor: return "progress";
    case Qt::IBeamCursor: return "text";
    case Qt::SizeVerCursor:
    case Qt::SplitVCursor: return "row-resize";
    case Qt::SizeHorCursor:
    case Qt::SplitHCursor: return "col-resize";
    case Qt::SizeFDiagCursor: return "nwse-resize";
    case Qt::PointingHandCursor: return "pointer";
    case Qt::OpenHandCursor: return "grab";
    case Qt::ClosedHandCursor: return "grabbing";
    default: return "default";
    }
}

Qt::KeyboardModifiers modifiersOf(const QJsonObject& message) {
    return Qt::KeyboardModifiers()
        .setFlag(Qt::ShiftModifier, message["shift"].toBool())
        .setFlag(Qt::ControlModifier, message["control"].toBool())
        .setFlag(Qt::AltModifier, message["alt"].toBool());
}

std::optional<QPointF> pointOf(const QJsonObject& message) {
    constexpr double farthest = 100'000;
    const QPointF point(message["x"].toDouble(2 * farthest), message["y"].toDouble(2 * farthest));
    return point.manhattanLength() <= farthest ? std::optional(point) : std::nullopt;
}

}  // namespace

BrowserLink::BrowserLink()
    : savedFiles_([this](const std::filesystem::path& file) {
          server_->offerDownload(++downloads_, file);
          send({{{"type", "download"},
                 {"number", static_cast<qint64>(downloads_)},
                 {"name", QFile::decodeName(file.filename().c_str())}}});
      }) {
    for (QTimer* timer : {&sending_, &resting_, &abandoned_}) timer->setSingleShot(true);
    connect(&sending_, &QTimer::timeout, this, &BrowserLink::sendChanges);
    connect(&resting_, &QTimer::timeout, this, &BrowserLink::sharpen);
    connect(&abandoned_, &QTimer::timeout, this, [] { QCoreApplication::exit(); });
    desktop_.onChanged = [this] {
        hasChanged_ = true;
        if (!sending_.isActive()) sending_.start(0);
    };
    desktop_.onCopied = [this](const QString& text) { send({{{"type", "copy"}, {"text", text}}}); };
}

BrowserLink::~BrowserLink() {
    desktop_.onChanged = [] {};
    desktop_.onCopied = [](const QString&) {};
}

Result<std::unique_ptr<BrowserLink>> BrowserLink::start(std::uint16_t port, Access access) {
    auto owned = std::make_unique<BrowserLink>();
    BrowserLink* link = owned.get();
    const auto onOwnThread = [link](auto act) {
        return [link, act](auto... values) {
            QMetaObject::invokeMethod(link, [=] { act(values...); }, Qt::QueuedConnection);
        };
    };
    const auto begin = [link](Server::Connection connection) {
        link->desktop_.leave();
        link->visit_ = {connection};
        link->watchForAbandonment();
    };
    LS_ASSIGN(link->server_,
              Server::start({.port = port,
                             .access = std::move(access),
                             .signInPage = resourceNamed("sign_in.html"),
                             .script = resourceNamed("window.js"),
                             .onConnected = onOwnThread(begin),
                             .onMessage = onOwnThread(std::bind_front(&BrowserLink::receive, link)),
                             .onClosed = onOwnThread([link, begin](Server::Connection connection) {
                                 if (connection == link->visit_.connection) begin(0);
                             }),
                             .onSignal = onOwnThread(std::bind_front(&BrowserLink::handleSignal, link))}));
    return owned;
}

/// When ssh loses its connection, the terminal hangs up. The user will want to find the window as it was.
void BrowserLink::handleSignal(int signal) {
    if (signal != SIGHUP) return QCoreApplication::exit();
    hasLostTerminal_ = true;
    watchForAbandonment();
}

void BrowserLink::watchForAbandonment() {
    if (hasLostTerminal_ && visit_.connection == 0)
        abandoned_.start(timeToComeBack);
    else
        abandoned_.stop();
}

void BrowserLink::receive(Server::Connection connection, const std::string& text) {
    if (connection != visit_.connection) return;
    if (obey(QJsonDocument::fromJson(QByteArray::fromStdString(text)).object()))
        server_->proceed(connection);
    else
        server_->refuse(connection);
}

bool BrowserLink::obey(const QJsonObject& message) {
    const QString type = message["type"].toString();
    const std::optional<QPointF> point = pointOf(message);
    if (type == "size") return resize(message);
    if (type == "drawn" && !visit_.undrawnBytes.empty()) {
        visit_.undrawnBytes.pop_front();
        sendChanges();
        sharpen();
    } else if (type == "pointer" && point) {
        // A browser numbers the buttons as Qt does.
        desktop_.movePointer(*point, Qt::MouseButtons::fromInt(message["buttons"].toInt()), modifiersOf(message));
    } else if (type == "wheel" && point) {
        desktop_.turnWheel(point->toPoint(), modifiersOf(message));
    } else if (type == "leave") {
        desktop_.leave();
    } else if (type == "key" && message["name"].isString() && message["name"].toString().size() < 32) {
        const KeyPress press = keyPressOf(message["name"].toString(), modifiersOf(message));
        desktop_.pressKey(press.key, press.modifiers, press.text);
    } else if (type == "text" && message["text"].isString()) {
        desktop_.pressKey(Qt::Key_unknown, {}, message["text"].toString());
    } else if (type == "paste" && message["text"].isString()) {
        desktop_.setClipboard(message["text"].toString());
        desktop_.pressKey(Qt::Key_V, Qt::ControlModifier, {});
    } else {
        return false;
    }
    return true;
}

bool BrowserLink::resize(const QJsonObject& message) {
    const QSize pixels(message["width"].toInt(), message["height"].toInt());
    const double ratio = message["ratio"].toDouble();
    if (std::min(pixels.width(), pixels.height()) < 64 || std::max(pixels.width(), pixels.height()) > longestPageSide ||
        pixels.width() * pixels.height() > mostPagePixels || ratio < 0.2 || ratio > 16)
        return false;
    if (onFirstVisit) std::exchange(onFirstVisit, nullptr)(message["dark"].toBool());
    visit_.hasSize = true;
    desktop_.resize(pixels, ratio);
    return true;
}

void BrowserLink::send(const Message& message) {
    server_->send(visit_.connection,
                  (QJsonDocument(message.header).toJson(QJsonDocument::Compact) + '\n' + message.body).toStdString());
}

void BrowserLink::sendFrame(const Message& frame) {
    visit_.undrawnBytes.push_back(frame.body.size());
    send(frame);
}

void BrowserLink::sendChanges() {
    const std::deque<qsizetype>& undrawn = visit_.undrawnBytes;
    if (!hasChanged_ || !visit_.hasSize || undrawn.size() >= mostUndrawnFrames ||
        std::accumulate(undrawn.begin(), undrawn.end(), qsizetype{0}) > mostUndrawnBytes)
        return;
    hasChanged_ = false;
    const QJsonObject state{
        {"type", "state"}, {"title", desktop_.title()}, {"cursor", nameOfCursor(desktop_.cursor())}};
    if (std::exchange(visit_.state, state) != state) send({state});
    if (const std::optional<Message> frame = visit_.encoder.changesTo(desktop_.compose())) {
        sendFrame(*frame);
        resting_.start(timeToRest);
    }
}

void BrowserLink::sharpen() {
    while (!resting_.isActive() && visit_.undrawnBytes.size() + 1 < mostUndrawnFrames && visit_.encoder.hasRoughTiles())
        sendFrame(visit_.encoder.sharpenSome());
}

}  // namespace loaderscope::web
