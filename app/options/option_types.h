#pragma once

#include "core/base/dtype.h"

#include <CLI/App.hpp>
#include <charconv>
#include <filesystem>
#include <fmt/format.h>

/// Options by the type of their value. Each throws CLI11's error for a value that does not fit.
namespace loaderscope::options {

template <class Number> Number parseWhole(std::string_view option, std::string_view text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc() && end == text.data() + text.size()) return value;
    throw CLI::ValidationError(std::string(option),
                               fmt::format("\"{}\" is not a whole number from {} to {}", text,
                                           std::numeric_limits<Number>::min(), std::numeric_limits<Number>::max()));
}

CLI::Option* addText(CLI::App& app, const std::string& name, const std::string& help,
                     const std::function<void(const std::string&)>& take);
CLI::Option* addPath(CLI::App& app, const std::string& name, std::filesystem::path& target, const std::string& help);
/// `take` gets the position of the word among `choices`.
CLI::Option* addChoice(CLI::App& app, const std::string& name, const std::vector<std::string>& choices,
                       const std::string& help, const std::function<void(const std::string&, int)>& take);
CLI::Option* addDtype(CLI::App& app, const std::string& name, std::optional<DType>& target, const std::string& help);
CLI::Option* addSeconds(CLI::App& app, const std::string& name, const std::string& help,
                        const std::function<void(double)>& take);

// CLI11's own conversion reads "010" as octal and wraps "-1" round, so numbers are parsed here.
template <class Number, class Target>
CLI::Option* addNumber(CLI::App& app, const std::string& name, Target& target, const std::string& help) {
    return addText(app, name, help,
                   [name, &target](const std::string& text) { target = parseWhole<Number>(name, text); })
        ->type_name("N");
}

}  // namespace loaderscope::options
