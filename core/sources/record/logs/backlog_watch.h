#pragma once

#include "core/sources/record/logs/log_folder.h"
#include "core/sources/record/recording_context.h"

namespace loaderscope::inline sources {

/// Sets how far the logs may run ahead of the recorder, and tells the trace what was given up to keep them to that.
class BacklogWatch {
public:
    /// For the control file, before the program starts. With `isAwaited` the program waits, and gives up nothing.
    static ls_log_backlog initialBacklog(bool isAwaited);

    void observe(const Event& event);
    /// Fits the limits to the disk's free space, and names each kind of loss as it first comes.
    void look(const LogFolder& logs, RecordingContext& context);
    /// Gives the totals.
    void finish(const LogFolder& logs, RecordingContext& context);

private:
    struct Tally {
        std::uint64_t recorded = 0;
        bool wasTold = false;
    };

    void tell(const LogFolder& logs, RecordingContext& context, bool isFinal);

    Tally batches_;
    Tally blocks_;
};

/// Present once the processes have stopped logging because even their shortest records were too many.
std::optional<Error> whyLogsOverflowed(const LogFolder& logs);

}  // namespace loaderscope::inline sources
