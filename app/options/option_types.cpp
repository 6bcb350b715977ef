#include "app/options/option_types.h"

namespace loaderscope::options {

CLI::Option* addText(CLI::App& app, const std::string& name, const std::string& help,
                     const std::function<void(const std::string&)>& take) {
    return app.add_option_function<std::string>(name, take, help);
}

CLI::Option* addPath(CLI::App& app, const std::string& name, std::filesystem::path& target, const std::string& help) {
    return addText(app, name, help, [&target](const std::string& text) { target = text; })->type_name("PATH");
}

CLI::Option* addChoice(CLI::App& app, const std::string& name, const std::vector<std::string>& choices,
                       const std::string& help, const std::function<void(const std::string&, int)>& take) {
    const auto choose = [=](const std::string& text) {
        const auto found = std::ranges::find(choices, text);
        if (found == choices.end())
            throw CLI::ValidationError(name, fmt::format("\"{}\" is not one of {}", text, fmt::join(choices, ", ")));
        take(text, static_cast<int>(found - choices.begin()));
    };
    return addText(app, name, help, choose)->type_name(fmt::format("{}", fmt::join(choices, "|")));
}

CLI::Option* addDtype(CLI::App& app, const std::string& name, std::optional<DType>& target, const std::string& help) {
    const auto take = [name, &target](const std::string& text) {
        target = dtypeNamed(text);
        if (!target || isNarrowFloat(*target))
            throw CLI::ValidationError(name, fmt::format("\"{}\" is not a NumPy type such as float16 or int32", text));
    };
    return addText(app, name, help, take)->type_name("DTYPE");
}

CLI::Option* addSeconds(CLI::App& app, const std::string& name, const std::string& help,
                        const std::function<void(double)>& take) {
    return addText(app, name, help,
                   [name, take](const std::string& text) {
                       double seconds = 0;
                       const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
                       if (error != std::errc() || end != text.data() + text.size() || !(seconds > 0))
                           throw CLI::ValidationError(name,
                                                      fmt::format("\"{}\" is not a number of seconds above 0", text));
                       take(seconds);
                   })
        ->type_name("SECONDS");
}

}  // namespace loaderscope::options
