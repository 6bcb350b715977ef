#pragma once

#include "core/datasets/io/listing.h"

#include <QTimer>

namespace loaderscope::web {

/// What the window saves lands on the server. This notices each file that is chosen in a dialog for saving, and says
/// when it has been written, so that the browser can be offered a copy.
class SavedFiles final : public QObject {
public:
    explicit SavedFiles(std::function<void(const std::filesystem::path&)> onSaved);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Awaited {
        std::filesystem::path file;
        std::optional<FileStamp> before;
        int looksLeft = 0;
    };

    void look();

    std::function<void(const std::filesystem::path&)> onSaved_;
    std::vector<Awaited> awaited_;
    QTimer looking_;
};

}  // namespace loaderscope::web
