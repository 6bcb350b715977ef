#pragma once

#include "core/datasets/dataset.h"
#include "core/engine/loader/settings.h"

#include <variant>

namespace loaderscope {

enum ExitStatus : int { AllWell = 0, ProblemsFound = 1, CannotProceed = 2 };

enum class Command {
    Window,
    Info,
    Sample,
    Check,
    Run,
    Example,
    Record,
    RecordBlock,
    Debug,
    Report,
    Show,
    Compare,
    Export,
    Predict,
    Where,
    Screenshot,
    Doctor
};

struct SavedBatchRequest {
    std::uint64_t number = 0;
    std::filesystem::path file;
};

struct RecordOptions {
    std::vector<std::string> command;
    std::optional<double> timeoutSeconds;
    std::uint64_t maxBytes = std::uint64_t{1} << 30;
    bool allAllocations = false;
    bool guardsAliases = true;
    bool startsPaused = false;
    bool keepsContents = false;
    bool keepsSource = false;
    bool keepsName = false;  ///< Of the trace, even under a launcher.
};

/// What `predict` is asked about a recorded loop's pace.
struct PaceQuestion {
    std::optional<std::uint32_t> workers;
    std::optional<std::uint32_t> prefetch;
    std::optional<std::uint32_t> cores;
    bool keepsWorkers = false;
    bool isOutOfOrder = false;
};

/// A parsed command line. Each command reads the members that its options set.
struct Invocation {
    Command command = Command::Window;
    std::filesystem::path path;
    std::vector<std::filesystem::path> morePaths;  ///< Further traces.
    std::filesystem::path output;
    bool json = false;
    OpenOptions open;
    std::filesystem::path tokenizer;
    LoaderSettings loader;

    std::uint64_t sampleIndex = 0;
    bool checksumsOnly = false;
    bool distributed = false;
    std::filesystem::path workFolder;
    bool listBatches = false;
    std::optional<SavedBatchRequest> saveBatch;
    std::string example;
    bool fixed = false;
    RecordOptions record;

    std::filesystem::path html;
    std::string failOn;  ///< Empty if it was not given.
    std::string exportFormat;

    std::optional<std::string> allocConf;
    std::optional<std::uint64_t> capacityBytes;
    std::optional<PaceQuestion> pace;

    std::string view;  ///< The part of the window that a screenshot shows; empty for all of it.
    std::string memoryView;
    std::string batchView;
    std::string workspace;  ///< Empty, like `theme`, when none was asked for.
    std::string theme;
    std::optional<std::uint64_t> batch;
    std::optional<std::uint16_t> webPort;  ///< 0 for any.
    std::vector<std::string> webHosts;
    int width = 1600;
    int height = 960;
};

/// Gives an exit status instead after printing help, the version or a usage error.
std::variant<Invocation, ExitStatus> parseInvocation(int argc, const char* const* argv);

}  // namespace loaderscope
