#pragma once

#include "core/base/file.h"
#include "core/datasets/formats/tables/protocol/reader_protocol.h"

#include <sys/types.h>

namespace loaderscope::inline datasets {

/// A program in libexec/loaderscope that reads a format with its own library.
struct ReaderProgram {
    std::string_view fileName;
    std::string_view library;  ///< "HDF5"
    std::string_view howToInstall;
};

/// One running reader, started when it is first asked and again after it has died.
class ReaderProcess {
public:
    explicit ReaderProcess(const ReaderProgram& program) : program_(program) {}
    ReaderProcess(const ReaderProcess&) = delete;
    ~ReaderProcess() { stop(); }

    /// `target` is what follows the request. If the reader crashes the error is Damaged, and if it gets stuck,
    /// TimedOut.
    Result<Bytes> ask(const ReaderRequest& request, std::string_view target);
    bool isRunning() const { return static_cast<bool>(socket_); }

private:
    Result<void> start();
    /// Returns the status that waitpid() gives.
    int stop();
    Error explainEnd(int status) const;
    Error missingProgram() const;

    const ReaderProgram& program_;
    Descriptor socket_;
    pid_t process_ = 0;
};

}  // namespace loaderscope::inline datasets
