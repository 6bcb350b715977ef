#include "core/sources/record/launch/launch.h"

#include "core/base/locations.h"
#include "core/base/wire/log.h"
#include "core/sources/record/launch/own_packages.h"

#include <algorithm>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

void prependTo(std::vector<std::string>& environment, const std::string& name, const std::string& first) {
    const auto chosen =
        std::ranges::find_if(environment, [&](const std::string& entry) { return entry.starts_with(name + '='); });
    const char* inherited = std::getenv(name.c_str());
    const std::string rest = chosen != environment.end() ? chosen->substr(name.size() + 1) : inherited ? inherited : "";
    if (chosen != environment.end()) environment.erase(chosen);
    environment.push_back(fmt::format("{}={}{}{}", name, first, rest.empty() ? "" : ":", rest));
}

}  // namespace

std::filesystem::path freshTracePath(const std::filesystem::path& folder) {
    const std::string stem = fmt::format("loaderscope-{:%Y%m%d-%H%M%S}", fmt::localtime(std::time(nullptr)));
    std::filesystem::path path = folder / (stem + ".lstrace");
    std::error_code ignored;
    for (int number = ::getpid(); std::filesystem::exists(path, ignored); ++number)
        path = folder / fmt::format("{}-{}.lstrace", stem, number);
    return path;
}

SourceFolder sourcesOf(const RecordedProgram& program) {
    SourceFolder sources = program.sources;
    sources.ownPackages = ownPackagesOf(program.command);
    return sources;
}

std::filesystem::path hookFolder() {
    return installationFolder() / "libexec/loaderscope/python";
}

Result<std::vector<std::string>> environmentFor(const RecordedProgram& program,
                                                const std::filesystem::path& logFolder) {
    std::vector<std::string> environment = program.environment;
    environment.push_back(LS_LOG_FOLDER_VARIABLE "=" + logFolder.string());
    if (!program.injection) return environment;
    if (const std::vector<std::string> own = ownPackagesOf(program.command); !own.empty())
        environment.push_back(fmt::format("{}={}", LS_OWN_PACKAGES_VARIABLE, fmt::join(own, ",")));

    std::filesystem::path library = installationFolder() / "lib/libloaderscope-preload.so";
    std::error_code failure;
    if (!std::filesystem::exists(library, failure)) {
        return fail({.cause = "the recorder's library is missing",
                     .fix = "build the target loaderscope_preload, as scripts/run does",
                     .kind = ErrorKind::NotFound,
                     .file = library});
    }
    // The dynamic loader splits its list at spaces, and has no way to quote one.
    if (library.native().find_first_of(" :") != std::string::npos) {
        std::filesystem::create_symlink(library, logFolder / library.filename(), failure);
        if (failure) return fail(systemError("make a link there", logFolder, failure.value()));
        library = logFolder / library.filename();
    }
    prependTo(environment, "LD_PRELOAD", library);
    return environment;
}

}  // namespace loaderscope::inline sources
