#include "core/sources/record/launch/own_packages.h"

#include "core/base/wire/log.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace loaderscope::inline sources {
namespace {

std::vector<std::string> partsOf(const char* list, char separator) {
    std::vector<std::string> parts;
    std::istringstream text(list ? list : "");
    for (std::string part; std::getline(text, part, separator);) {
        if (!part.empty()) parts.push_back(part);
    }
    return parts;
}

std::filesystem::path fileOfCommand(const std::string& name) {
    if (name.find('/') != std::string::npos) return name;
    std::error_code failure;
    for (const std::string& folder : partsOf(std::getenv("PATH"), ':')) {
        std::filesystem::path file = std::filesystem::path(folder) / name;
        if (std::filesystem::exists(file, failure)) return file;
    }
    return {};
}

/// The module that a script of pip's making calls. Empty for any other file.
std::string moduleOfScript(const std::filesystem::path& file) {
    constexpr std::uintmax_t maxScriptBytes = 1024;
    std::error_code failure;
    if (file.parent_path().filename() != "bin" || std::filesystem::file_size(file, failure) > maxScriptBytes) return {};
    std::ifstream script(file);
    std::string module;
    for (std::string word; script >> word;) {
        if (word == "from") script >> module;
        if (word.starts_with("sys.exit(")) return module;
    }
    return {};
}

}  // namespace

std::vector<std::string> ownPackagesOf(const std::vector<std::string>& command) {
    if (const char* given = std::getenv(LS_OWN_PACKAGES_VARIABLE)) return partsOf(given, ',');
    constexpr std::string_view launchers[] = {"torch",
                                              "accelerate",
                                              "deepspeed",
                                              "lightning",
                                              "lightning_fabric",
                                              "horovod",
                                              "ray",
                                              "submitit",
                                              "pytest",
                                              "_pytest",
                                              "coverage",
                                              "debugpy",
                                              "IPython",
                                              "ipykernel",
                                              "wandb",
                                              "ipykernel_launcher",
                                              "jupyter",
                                              "poetry",
                                              "mpi4py",
                                              "mlflow",
                                              "jupyter_core",
                                              "conda"};
    std::vector<std::string> packages;
    for (std::size_t at = 0; at < command.size(); ++at) {
        const bool isModule = at > 0 && (command[at - 1] == "-m" || command[at - 1] == "--module");
        const std::string module =
            isModule ? command[at]
                     : moduleOfScript(at == 0 ? fileOfCommand(command[at]) : std::filesystem::path(command[at]));
        const std::string package = module.substr(0, module.find('.'));
        if (!package.empty() && std::ranges::count(launchers, package) == 0) packages.push_back(package);
    }
    return packages;
}

}  // namespace loaderscope::inline sources
