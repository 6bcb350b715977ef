#include "app/options/invocation.h"

#include "app/options/command_options.h"
#include "app/options/dataset_options.h"
#include "app/options/installation.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace loaderscope {
namespace {

/// In reverse, as CLI11 takes them. It would take a path after --web for the port.
std::vector<std::string> wordsToParse(std::span<const char* const> given) {
    std::vector<std::string> words(given.begin(), given.end());
    for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
        const bool hasNumber = word + 1 != words.end() && word[1].find_first_not_of("0123456789") == std::string::npos;
        if (*word == "--web" && !hasNumber) *word = "--web=0";
    }
    return {words.rbegin(), words.rend()};
}

/// A mistyped command would otherwise open a window, to say that there is no such dataset.
void refuseUnknownCommand(const CLI::App& app, const Invocation& call) {
    const std::string& word = call.path;
    std::error_code ignored;
    if (call.command != Command::Window || call.open.python || word.empty() ||
        word.find_first_of("./*?[{") != word.npos ||
        std::filesystem::exists(std::filesystem::symlink_status(word, ignored)))
        return;
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) {
        if (!command->get_group().empty()) names.push_back(command->get_name());
    }
    throw CLI::ValidationError(
        word, fmt::format("there is no such command, file or folder. The commands are {}", fmt::join(names, ", ")));
}

/// Takes the words after the `--` of `record` or `debug` as they are, which CLI11 would not: it unpacks [a,b], and
/// more.
int takeProgram(int argc, const char* const* argv, Invocation& call) {
    if (argc < 2 || (std::string_view(argv[1]) != "record" && std::string_view(argv[1]) != "debug")) return argc;
    const auto dashes = std::find(argv, argv + argc, std::string_view("--"));
    if (dashes != argv + argc) call.record.command.assign(dashes + 1, argv + argc);
    return static_cast<int>(dashes - argv);
}

}  // namespace

std::variant<Invocation, ExitStatus> parseInvocation(int argc, const char* const* argv) {
    Invocation call{.loader = LoaderSettings::forWindow()};
    CLI::App app("Loaderscope, a debugger for machine-learning data loaders. With no command it opens the window.",
                 "loaderscope");
    app.set_version_flag("--version", versionText);
    app.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app.get_formatter()->column_width(34);
    app.require_subcommand(0, 1);
    options::describeCommandLine(app, call);
    try {
        app.parse(wordsToParse({argv + 1, argv + takeProgram(argc, argv, call)}));
        refuseUnknownCommand(app, call);
        const bool runsProgram = call.command == Command::Record || call.command == Command::Debug;
        if (runsProgram && (call.record.command.empty() || app.remaining_size(true) > 0)) {
            const std::vector<std::string> extras = app.remaining(true);
            throw CLI::ValidationError(
                extras.empty() ? argv[1] : extras.front(),
                fmt::format("put the options first, then --, then the program: loaderscope {} -o "
                            "run.lstrace -- python train.py",
                            argv[1]));
        }
        for (const CLI::Option* option : app.get_options()) {
            if (call.command == Command::Window || option->count() == 0) continue;
            throw CLI::ValidationError(option->get_positional() ? option->results().front() : option->get_name(),
                                       "unexpected here; put the command first, then its own arguments");
        }
        options::settleDataset(call.command == Command::Window ? app : *app.get_subcommands().front(), call);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? AllWell : CannotProceed;
    }
    return call;
}

}  // namespace loaderscope
