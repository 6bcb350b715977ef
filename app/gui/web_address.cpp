#include "app/gui/web_address.h"

#include "core/base/locations.h"

#include <QSysInfo>
#include <cerrno>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace loaderscope {

WebAddress::~WebAddress() {
    if (!tokenFile_.empty()) ::unlink(tokenFile_.c_str());
}

Result<void> WebAddress::announce(std::uint16_t port, const std::string& token) {
    std::string address = fmt::format("http://localhost:{}/", port);
    if (struct stat output{}; ::fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode)) {
        // A cluster's login node sees the home folder, but not this node's /tmp.
        std::error_code ignored;
        std::filesystem::create_directories(cacheFolder(), ignored);
        std::string name = cacheFolder() / "web-token-XXXXXX";
        const Descriptor file(::mkostemp(name.data(), O_CLOEXEC));
        if (file) tokenFile_ = name;
        if (!file || ::write(file.get(), token.data(), token.size()) != std::ssize(token))
            return fail(systemError("write the token", name, errno));
        address += "\nThe page asks for a token. To keep that out of this log, it is in " + name;
    } else {
        address += "#" + token;
    }
    const std::string user = qEnvironmentVariable("USER").toStdString();
    fmt::print("Open this address in a browser:\n    {0}\n"
               "If the browser is on another machine, first run this there. VS Code does it for you.\n"
               "    ssh -N -L {1}:127.0.0.1:{1} {2}{3}\n"
               "Whoever has the token can run programs as you. Ctrl+C here ends the window.\n",
               address, port, user.empty() ? "" : user + "@", QSysInfo::machineHostName().toStdString());
    std::fflush(stdout);
    return {};
}

}  // namespace loaderscope
