#include "core/record/launch.h"

#include "core/base/locations.h"
#include "core/wire/log.h"

#include <algorithm>
#include <array>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

namespace loaderscope {
namespace {

void prependTo(std::vector<std::string>& environment, const std::string& name, const std::string& first) {
    const auto chosen =
        std::ranges::find_if(environment, [&](const std::string& entry) { return entry.starts_with(name + '='); });
    const char* inherited = std::getenv(name.c_str());
    const std::string rest = chosen != environment.end() ? chosen->substr(name.size() + 1) : inherited ? inherited : "";
    if (chosen != environment.end()) environment.erase(chosen);
    environment.push_back(fmt::format("{}={}{}{}", name, first, rest.empty() ? "" : ":", rest));
}

/// Of --name VALUE or --name=VALUE, in either of torchrun's spellings.
std::optional<std::string> optionIn(const std::vector<std::string>& command, const std::string& name) {
    for (auto word = command.begin(); word != command.end(); ++word) {
        std::string spelt = word->substr(0, word->find('='));
        std::ranges::replace(spelt, '_', '-');
        if (spelt != name) continue;
        if (word->size() > name.size()) return word->substr(name.size() + 1);
        if (word + 1 != command.end()) return word[1];
    }
    return std::nullopt;
}

}  // namespace

std::optional<RunPartName> partOfRun(const std::vector<std::string>& command) {
    const std::string nodes = optionIn(command, "--nnodes").value_or("1");
    const bool spansMachines = nodes != "1" && nodes != "1:1";
    if (const std::optional<LauncherTask> task = launcherTask(); task && task->count > 1)
        return RunPartName{fmt::format("{}{}", spansMachines ? "node" : "rank", task->rank), task};
    if (!spansMachines) return std::nullopt;
    if (const std::string node = optionIn(command, "--node-rank").value_or("");
        !node.empty() && node.find_first_not_of("0123456789") == std::string::npos)
        return RunPartName{"node" + node};
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    return RunPartName{fmt::format("{}-{}", host.data(), ::getpid())};
}

std::string titleOfCommand(const std::vector<std::string>& command) {
    const auto nameOf = [](const std::string& word) { return std::filesystem::path(word).filename().string(); };
    const auto program = std::ranges::find_if(
        command, [](const std::string& word) { return word != "env" && word.find('=') == std::string::npos; });
    if (program == command.end()) return command.empty() ? "" : nameOf(command.front());
    const auto script = std::find_if(program + 1, command.end(), [](const std::string& word) {
        return word.ends_with(".py") || word.ends_with(".sh");
    });
    return nameOf(*program) + (script == command.end() ? "" : ' ' + nameOf(*script));
}

std::filesystem::path freshTracePath(const std::filesystem::path& folder) {
    const std::string stem = fmt::format("loaderscope-{:%Y%m%d-%H%M%S}", fmt::localtime(std::time(nullptr)));
    std::filesystem::path path = folder / (stem + ".lstrace");
    std::error_code ignored;
    for (int number = ::getpid(); std::filesystem::exists(path, ignored); ++number)
        path = folder / fmt::format("{}-{}.lstrace", stem, number);
    return path;
}

std::filesystem::path hookFolder() {
    return installationFolder() / "libexec/loaderscope/python";
}

Result<std::vector<std::string>> environmentFor(const RecordedProgram& program,
                                                const std::filesystem::path& logFolder) {
    std::vector<std::string> environment = program.environment;
    environment.push_back(LS_LOG_FOLDER_VARIABLE "=" + logFolder.string());
    if (!program.injection) return environment;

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
    prependTo(environment, "PYTHONPATH", hookFolder());
    return environment;
}

std::optional<event::EvidenceMissed> whyHookIsSkipped(const std::vector<std::string>& command) {
    if (command.empty() || !std::filesystem::path(command[0]).filename().native().starts_with("python"))
        return std::nullopt;
    for (auto word = command.begin() + 1; word != command.end() && word->starts_with('-'); ++word) {
        if (word->starts_with("--")) continue;
        const std::size_t argument = word->find_first_of("cmWX");
        if (const std::size_t flag = word->find_first_of("IES"); flag < argument) {
            return event::EvidenceMissed{
                fmt::format("Python was started with -{}, which skips Loaderscope's hook, so the "
                            "loaders of that process were not recorded; leave the option out",
                            (*word)[flag]),
                Evidence::Batches};
        }
        if (argument == std::string::npos) continue;
        if ((*word)[argument] == 'c' || (*word)[argument] == 'm') break;
        if (argument + 1 == word->size() && word + 1 != command.end()) ++word;
    }
    return std::nullopt;
}

}  // namespace loaderscope
