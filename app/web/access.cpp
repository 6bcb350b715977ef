#include "app/web/access.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fmt/format.h>
#include <strings.h>
#include <unistd.h>

namespace loaderscope::web {
namespace {

/// The port says nothing, since a tunnel's own end may have any.
bool namesHost(std::string_view authority, std::string_view host) {
    if (authority.size() < host.size() || strncasecmp(authority.data(), host.data(), host.size()) != 0) return false;
    const std::string_view port = authority.substr(host.size());
    return port.empty() || (port.starts_with(':') && port.find_first_not_of("0123456789", 1) == port.npos);
}

}  // namespace

Result<std::string> freshToken() {
    std::array<unsigned char, 16> bits{};
    if (getentropy(bits.data(), bits.size()) != 0) return fail(systemError("make a random token", "", errno));
    return fmt::format("{:02x}", fmt::join(bits, ""));
}

std::optional<std::string> Access::whyForeign(std::string_view host, std::string_view forwardedHost,
                                              std::string_view origin) const {
    const auto isProxy = [&](std::string_view authority) {
        return std::ranges::any_of(proxyHosts, [&](const std::string& name) { return namesHost(authority, name); });
    };
    const auto isKnown = [&](std::string_view authority) {
        return isProxy(authority) || std::ranges::any_of(std::array{"localhost", "127.0.0.1", "[::1]"},
                                                         [&](const char* name) { return namesHost(authority, name); });
    };
    if (!isKnown(host))
        return "Loaderscope answers only to localhost. If this is your own proxy, start it with --web-host and the "
               "proxy's host name.";
    if (origin.empty()) return std::nullopt;
    // Another port of localhost may serve another user's page.
    const bool hasScheme = origin.starts_with("http://") || origin.starts_with("https://");
    const std::string_view site = hasScheme ? origin.substr(origin.find("//") + 2) : "";
    if (isKnown(site) && (site == host || site == forwardedHost || isProxy(site))) return std::nullopt;
    return "This request comes from another site's page. If that is your own proxy, start Loaderscope with --web-host "
           "and its host name.";
}

bool Access::admits(std::string_view given) const {
    if (given.size() != token.size() || token.empty()) return false;
    unsigned difference = 0;
    for (std::size_t at = 0; at < token.size(); ++at) difference |= static_cast<unsigned char>(given[at] ^ token[at]);
    return difference == 0;
}

}  // namespace loaderscope::web
