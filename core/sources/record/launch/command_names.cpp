#include "core/sources/record/launch/command_names.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <span>

namespace loaderscope::inline sources {
namespace {

using Words = std::span<const std::string>;

/// A process may have written a title of its own over its first word.
std::string programIn(const std::string& word) {
    std::error_code ignored;
    const bool isPath = word.starts_with('/') && std::filesystem::exists(word, ignored);
    return std::filesystem::path(isPath ? word : word.substr(0, word.find_first_of(" \t\n="))).filename();
}

bool isScript(const std::string& word) {
    if (!(word.ends_with(".py") || word.ends_with(".sh")) || word.starts_with('-')) return false;
    std::error_code ignored;
    return word.find_first_of(" \t\n=:;") == std::string::npos || std::filesystem::is_regular_file(word, ignored);
}

/// What `env` is to run. It is empty if there is nothing.
Words afterEnv(Words words) {
    for (words = words.subspan(1); !words.empty(); words = words.subspan(1)) {
        const std::string& word = words.front();
        if (!word.starts_with('-') && word.find('=') == std::string::npos) break;
        constexpr std::string_view optionsWithValues[] = {"-u", "--unset", "-C", "--chdir", "-S", "--split-string"};
        if (words.size() > 1 && std::ranges::count(optionsWithValues, word) > 0) words = words.subspan(1);
    }
    return words;
}

struct PythonOptions {
    char hookSkipper = 0;  ///< The letter of an option that skips the hook.
    bool runsText = false;
    std::string module;
    Words rest;  ///< From the script, or after the module.
};

/// Absent for any other program.
std::optional<PythonOptions> pythonOptionsOf(Words words) {
    if (words.empty() || !programIn(words.front()).starts_with("python")) return std::nullopt;
    PythonOptions options;
    for (words = words.subspan(1); !words.empty() && words.front().starts_with('-');) {
        const std::string& word = words.front();
        words = words.subspan(1);
        if (word.starts_with("--")) continue;
        const std::size_t withValue = word.find_first_of("cmWX");
        if (const std::size_t flag = word.find_first_of("IES"); flag < withValue) options.hookSkipper = word[flag];
        if (withValue == std::string::npos) continue;
        std::string value = word.substr(withValue + 1);
        if (value.empty() && !words.empty()) value = std::exchange(words, words.subspan(1)).front();
        options.runsText = word[withValue] == 'c';
        if (word[withValue] == 'm') options.module = std::move(value);
        if (options.runsText || word[withValue] == 'm') break;
    }
    options.rest = words;
    return options;
}

}  // namespace

std::vector<std::string> namesInCommand(const std::vector<std::string>& command) {
    if (command.empty()) return {};
    Words words = command;
    if (programIn(words.front()) == "env" && !afterEnv(words).empty()) words = afterEnv(words);
    std::vector<std::string> names{programIn(words.front())};
    const std::optional<PythonOptions> python = pythonOptionsOf(words);
    if (python && !python->module.empty()) names.push_back(python->module);
    const Words rest = python ? python->rest : words.subspan(1);
    // This is all that tells a spawned worker from any other Python.
    if (python && python->runsText && std::ranges::count(rest, "--multiprocessing-fork") > 0)
        names.emplace_back("multiprocessing");
    else if (const auto script = std::ranges::find_if(rest, isScript); script != rest.end())
        names.push_back(std::filesystem::path(*script).filename());
    return names;
}

std::string titleOfCommand(const std::vector<std::string>& command) {
    std::vector<std::string> names = namesInCommand(command);
    // A launcher's module says less than the script that it is given.
    if (names.size() > 2) names.erase(names.begin() + 1);
    return fmt::to_string(fmt::join(names, " "));
}

std::optional<event::EvidenceMissed> whyHookIsSkipped(const std::vector<std::string>& command) {
    const std::optional<PythonOptions> python = pythonOptionsOf(command);
    if (!python || python->hookSkipper == 0) return std::nullopt;
    return event::EvidenceMissed{fmt::format("Python was started with -{}, which skips Loaderscope's hook, so the "
                                             "loaders of that process were not recorded; leave the option out",
                                             python->hookSkipper),
                                 Evidence::Batches};
}

}  // namespace loaderscope::inline sources
