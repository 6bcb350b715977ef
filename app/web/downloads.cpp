#include "app/web/downloads.h"

#include <QApplication>
#include <QFileDialog>

namespace loaderscope::web {
namespace {

constexpr int lookIntervalMs = 200;
/// Saving may have failed.
constexpr int mostLooks = 10 * 60 * 1000 / lookIntervalMs;

std::optional<FileStamp> stampIfThere(const std::filesystem::path& file) {
    const Result<FileStamp> stamp = stampOf(file);
    return stamp ? std::optional(*stamp) : std::nullopt;
}

}  // namespace

SavedFiles::SavedFiles(std::function<void(const std::filesystem::path&)> onSaved) : onSaved_(std::move(onSaved)) {
    qApp->installEventFilter(this);
    connect(&looking_, &QTimer::timeout, this, &SavedFiles::look);
}

bool SavedFiles::eventFilter(QObject* watched, QEvent* event) {
    const auto* dialog = event->type() == QEvent::Show ? qobject_cast<QFileDialog*>(watched) : nullptr;
    if (!dialog || dialog->acceptMode() != QFileDialog::AcceptSave) return false;
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& name) {
        const std::filesystem::path file = QFile::encodeName(name).toStdString();
        std::erase_if(awaited_, [&](const Awaited& other) { return other.file == file; });
        awaited_.push_back({file, stampIfThere(file), mostLooks});
        looking_.start(lookIntervalMs);
    });
    return false;
}

/// Files are written atomically, so one that has changed is whole.
void SavedFiles::look() {
    for (Awaited& awaited : awaited_) {
        const std::optional<FileStamp> now = stampIfThere(awaited.file);
        const bool isSaved = now && now != awaited.before;
        awaited.looksLeft = isSaved ? 0 : awaited.looksLeft - 1;
        if (isSaved) onSaved_(awaited.file);
    }
    std::erase_if(awaited_, [](const Awaited& awaited) { return awaited.looksLeft == 0; });
    if (awaited_.empty()) looking_.stop();
}

}  // namespace loaderscope::web
