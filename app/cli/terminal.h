#pragma once

#include "core/base/error.h"

#include <chrono>
#include <nlohmann/json_fwd.hpp>

namespace loaderscope::cli {

using Json = nlohmann::ordered_json;

/// With control characters other than line ends and tabs spelled out, so that a name from a dataset cannot drive the
/// terminal.
std::string printable(std::string_view text);
/// To standard output, made printable, with a line end.
void printLine(std::string_view text = {});
/// To standard error, likewise.
void printNote(std::string_view text);
void printError(const Error& error);
void printWarning(const Error& error);
/// Bytes that are not UTF-8 become U+FFFD.
void printJson(const Json& json);

/// One line on standard error, drawn only on a terminal and only once a job has lasted a moment. For one thread at a
/// time.
class ProgressBar {
public:
    explicit ProgressBar(std::string label);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    void update(double fraction, std::string_view detail = {});
    void clear();

private:
    std::string label_;
    std::chrono::steady_clock::time_point nextDraw_;
    bool onTerminal_;
    bool drawn_ = false;
};

}  // namespace loaderscope::cli
