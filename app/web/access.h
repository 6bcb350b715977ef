#pragma once

#include "core/base/result.h"

#include <vector>

namespace loaderscope::web {

/// 128 random bits, in hexadecimal.
Result<std::string> freshToken();

/// Who may use the window. It can start programs, and a server's other users reach its port too.
struct Access {
    /// Why a request with these headers may have been sent by another site, if it may. Each is empty if it is absent.
    std::optional<std::string> whyForeign(std::string_view host, std::string_view forwardedHost,
                                          std::string_view origin) const;
    /// Takes as long for a wrong token whose start is right.
    bool admits(std::string_view given) const;

    std::string token;
    std::vector<std::string> proxyHosts;  ///< Names besides loopback's under which the browser may reach it.
};

}  // namespace loaderscope::web
