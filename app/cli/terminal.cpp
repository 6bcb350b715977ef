#include "app/cli/terminal.h"

#include "core/datasets/field_summary.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace loaderscope::cli {

using namespace std::chrono_literals;

std::string printable(std::string_view text) {
    std::string safe;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto byte = static_cast<unsigned char>(text[at]);
        const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
        const std::string_view letter = text.substr(at, std::max(std::countl_one(byte), 1));
        if ((byte < 0x20 && byte != '\n' && byte != '\t') || byte == 0x7f || (byte >= 0x80 && !readsAsText(letter))) {
            safe += fmt::format("\\x{:02x}", byte);
        } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // The C1 controls, in UTF-8.
            safe += fmt::format("\\u{:04x}", next);
            ++at;
        } else {
            safe += letter;
            at += letter.size() - 1;
        }
    }
    return safe;
}

void printLine(std::string_view text) {
    fmt::print("{}\n", printable(text));
}

void printNote(std::string_view text) {
    std::fputs((printable(text) + '\n').c_str(), stderr);
}

void printError(const Error& error) {
    printNote("error: " + error.describe());
}

void printWarning(const Error& error) {
    printNote("warning: " + error.describe());
}

void printJson(const Json& json) {
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), nextDraw_(std::chrono::steady_clock::now() + 200ms),
      onTerminal_(::isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
    clear();
}

void ProgressBar::update(double fraction, std::string_view detail) {
    if (!onTerminal_ || std::chrono::steady_clock::now() < nextDraw_) return;
    nextDraw_ = std::chrono::steady_clock::now() + 100ms;
    constexpr int cells = 24;
    fraction = fraction >= 0 ? std::min(fraction, 1.0) : 0;
    const int filled = static_cast<int>(fraction * cells);
    fmt::print(stderr, "\r{} [{:#<{}}{:<{}}] {:3.0f}%  {}\x1b[K", label_, "", filled, "", cells - filled,
               fraction * 100, printable(detail));
    drawn_ = true;
}

void ProgressBar::clear() {
    if (drawn_) std::fputs("\r\x1b[K", stderr);
    drawn_ = false;
}

}  // namespace loaderscope::cli
