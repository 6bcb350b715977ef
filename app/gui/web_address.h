#pragma once

#include "core/base/file.h"

namespace loaderscope {

/// Tells the user how to reach the window. Where the output is a file, such as a job's log that others may read, the
/// token goes to a private file instead, which lasts as long as this does.
class WebAddress {
public:
    WebAddress() = default;
    WebAddress(const WebAddress&) = delete;
    ~WebAddress();

    Result<void> announce(std::uint16_t port, const std::string& token);

private:
    std::filesystem::path tokenFile_;
};

}  // namespace loaderscope
