#pragma once

#include "core/trace/events/declaration.h"

/// Events about a recorded program's processes as the system sees them. The stamp names the process and thread.
namespace loaderscope::inline trace::event {

/// The recorder was told to end the program, by a signal or its time limit.
struct StopRequested {
    static constexpr EventDeclaration declaration{
        .number = 13, .retention = Retention::Always, .sentence = "The program is told to stop"};
    std::uint32_t signal = 0;
    bool timedOut = false;
    LOADERSCOPE_FIELDS(signal, timedOut)
};

/// A signal that ends a process unless it is handled. The stack is where the thread stood.
struct SignalReceived {
    static constexpr EventDeclaration declaration{14};
    std::uint32_t signal = 0;
    std::uint32_t sender = 0;              ///< A process; 0 for the kernel, which speaks for the terminal too.
    std::optional<std::uint64_t> address;  ///< Of a fault.
    BatchId batch{};                       ///< What the thread was working on, like `sample`.
    std::optional<std::uint64_t> sample;
    LOADERSCOPE_FIELDS(signal, sender, address, batch, sample)
};

/// The recorder asked a thread that seemed stuck where it stood. The stack is the answer.
struct ThreadProbed {
    static constexpr EventDeclaration declaration{.number = 15, .sentence = "A thread says where it is stuck or exits"};
    BatchId batch{};
    std::optional<std::uint64_t> sample;
    LOADERSCOPE_FIELDS(batch, sample)
};

/// The last file call that failed before a fatal signal, which follows. Also any that fails for want of descriptors or
/// of shared memory.
struct FileCallFailed {
    static constexpr EventDeclaration declaration{16};
    std::string call;
    std::string path;
    std::uint32_t error = 0;  ///< Linux's errno.
    std::uint64_t agoNs = 0;
    std::vector<std::string> neighbours;  ///< Of a missing file: the first few names that its folder does hold.
    std::uint64_t neighbourCount = 0;
    LOADERSCOPE_FIELDS(call, path, error, agoNs, neighbours, neighbourCount)
};

struct ThreadStarted {
    static constexpr EventDeclaration declaration{.number = 17, .sentence = "A thread starts"};
    std::string library;  ///< The file whose code asked for it: "libgomp.so.1".
    LOADERSCOPE_FIELDS(library)
};

/// Times and I/O count from the process's start. The stack is the one that last opened a descriptor of
/// `descriptorKind`, where that is known.
struct ProcessRead {
    static constexpr EventDeclaration declaration{18};
    std::uint64_t anonymousBytes = 0;
    std::uint64_t cpuNs = 0;
    std::optional<std::uint64_t> queuedNs;  ///< That its threads were ready to run but had no core.
    std::optional<std::uint64_t> ioBytes;   ///< Read and written.
    std::uint32_t threads = 0;
    bool isStopped = false;  ///< By SIGSTOP, Ctrl-Z or a debugger.
    std::uint64_t descriptors = 0;
    std::optional<std::uint64_t> descriptorLimit;
    std::string descriptorKind;  ///< The commonest: "shared memory", "socket", "file in /data".
    std::uint64_t descriptorsOfKind = 0;
    // These are slow to read, so few readings have them, and only those of forked workers.
    std::optional<std::uint64_t> privateDirtyBytes;
    std::optional<std::uint64_t> sharedDirtyBytes;
    std::optional<std::uint64_t> proportionalBytes;
    LOADERSCOPE_FIELDS(anonymousBytes, cpuNs, queuedNs, ioBytes, threads, isStopped, descriptors, descriptorLimit,
                       descriptorKind, descriptorsOfKind, privateDirtyBytes, sharedDirtyBytes, proportionalBytes)
};

/// Ends each round of ProcessRead events. Limits and counters are those of the program's control group.
struct MachineRead {
    static constexpr EventDeclaration declaration{.number = 19, .sentence = "The machine's limits are read"};
    std::uint64_t usableMillicores = 0;
    std::optional<std::uint64_t> throttledNs;
    std::optional<std::uint64_t> sharedUsedBytes;  ///< Of the shared-memory mount, by all programs.
    std::optional<std::uint64_t> sharedCapacityBytes;
    std::optional<std::uint64_t> memoryLimitBytes;
    std::optional<std::uint64_t> memoryKills;
    std::uint64_t leftoverSharedBytes = 0;  ///< In segments that the program left behind. Only once it has ended.
    LOADERSCOPE_FIELDS(usableMillicores, throttledNs, sharedUsedBytes, sharedCapacityBytes, memoryLimitBytes,
                       memoryKills, leftoverSharedBytes)
};

}  // namespace loaderscope::inline trace::event
