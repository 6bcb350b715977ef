#pragma once

#include "core/base/ids.h"
#include "core/events/fields.h"
#include "core/wire/records.h"

#include <optional>
#include <string>
#include <vector>

/// Events about a run as a whole: its source, processes, clock and code.
namespace loaderscope {

/// What a source looked for. Absence of an event proves nothing unless its kind of evidence was declared.
enum class Evidence : std::uint32_t {
    None = 0,
    Allocations = LS_EVIDENCE_ALLOCATIONS,
    GpuMemory = LS_EVIDENCE_GPU_MEMORY,
    Ownership = LS_EVIDENCE_OWNERSHIP,
    Batches = LS_EVIDENCE_BATCHES,
    Samples = LS_EVIDENCE_SAMPLES,  ///< Reads, failed reads and missing files.
    Timing = LS_EVIDENCE_TIMING,    ///< Stages and waits.
    Layouts = LS_EVIDENCE_LAYOUTS,
    CheckedMemory = LS_EVIDENCE_CHECKED_MEMORY,  ///< Stale frees are caught.
    FreeFamilies = LS_EVIDENCE_FREE_FAMILIES,    ///< Each release is compared with its allocation.
    Aliases = LS_EVIDENCE_ALIASES,               ///< Uses of freed memory are caught.
    Signals = LS_EVIDENCE_SIGNALS,               ///< Fatal signals, and how each process ended.
    Processes = LS_EVIDENCE_PROCESSES,           ///< The system's readings of each process.
    Generators = LS_EVIDENCE_GENERATORS,         ///< States of the random generators that samples draw from.
    Transfers = LS_EVIDENCE_TRANSFERS,           ///< Copies to a real GPU are timed.
    Values = LS_EVIDENCE_VALUES,                 ///< Batches are searched for NaN and infinity.
    Contents = LS_EVIDENCE_CONTENTS,             ///< Samples are hashed, where their indices do not tell them apart.
};

constexpr Evidence operator|(Evidence left, Evidence right) {
    return static_cast<Evidence>(static_cast<std::uint32_t>(left) | static_cast<std::uint32_t>(right));
}
constexpr bool covers(Evidence measured, Evidence needed) {
    return (measured | needed) == measured;
}
constexpr bool overlap(Evidence left, Evidence right) {
    return (static_cast<std::uint32_t>(left) & static_cast<std::uint32_t>(right)) != 0;
}

/// How much of a kind of evidence is missing.
enum class Extent : std::uint32_t {
    Part = LS_EXTENT_PART,
    Process = LS_EXTENT_PROCESS,  ///< All of it, in the process that says so.
    Run = LS_EXTENT_RUN,
};

struct Attribute {
    std::string name;
    std::string value;
    LOADERSCOPE_FIELDS(name, value)
    bool operator==(const Attribute&) const = default;
};

struct StackFrame {
    std::string file;
    std::uint32_t line = 0;
    std::string function;
    bool isUser = false;  ///< In the code being debugged, rather than in a library.
    LOADERSCOPE_FIELDS(file, line, function, isUser)
    bool operator==(const StackFrame&) const = default;
};

namespace event {

/// May come again: evidence adds up, and an attribute's newest value stands.
struct SourceDeclared {
    static constexpr auto recordKind = LS_SOURCE_DECLARED;
    std::string kind;  ///< For people: "built-in loader", "example".
    std::string title;
    Evidence evidence = Evidence::None;
    std::vector<Attribute> attributes;
    LOADERSCOPE_FIELDS(kind, title, evidence, attributes)
};

/// Ties the event's monotonic time to the calendar.
struct ClockAnchored {
    static constexpr auto recordKind = LS_CLOCK_ANCHORED;
    std::uint64_t unixNs = 0;
    LOADERSCOPE_FIELDS(unixNs)
};

/// The first is the program itself. It comes again for a process that runs another program.
struct ProcessStarted {
    static constexpr auto recordKind = LS_PROCESS_STARTED;
    std::vector<std::string> command;
    std::uint32_t parent = 0;
    std::optional<std::uint32_t> rank;
    bool isForked = false;  ///< It shares its parent's pages, not having run a program of its own.
    LOADERSCOPE_FIELDS(command, parent, rank, isForked)
};

/// Has neither field where the process was gone before its status could be read.
struct ProcessEnded {
    static constexpr auto recordKind = LS_PROCESS_ENDED;
    std::optional<std::uint32_t> exitCode;
    std::optional<std::uint32_t> signal;
    LOADERSCOPE_FIELDS(exitCode, signal)
};

/// Comes before the first event that uses the stack.
struct StackDefined {
    static constexpr auto recordKind = LS_STACK_DEFINED;
    StackId stack{};
    std::vector<StackFrame> frames;  ///< Innermost first.
    LOADERSCOPE_FIELDS(stack, frames)
};

/// A file that frames name, by which a reader can tell whether the one on its own disk is the same.
struct SourceFileSeen {
    static constexpr auto recordKind = LS_SOURCE_FILE_SEEN;
    std::string path;
    std::uint64_t bytes = 0;
    std::uint32_t checksum = 0;  ///< CRC-32C.
    LOADERSCOPE_FIELDS(path, bytes, checksum)
};

/// A line that a finding cites.
struct SourceLineKept {
    static constexpr auto recordKind = LS_SOURCE_LINE_KEPT;
    std::string path;
    std::uint32_t line = 0;
    std::string text;
    LOADERSCOPE_FIELDS(path, line, text)
};

/// The whole text of a file that frames name, so that the trace shows source on any machine.
struct SourceFileKept {
    static constexpr auto recordKind = LS_SOURCE_FILE_KEPT;
    std::string path;
    std::string text;
    LOADERSCOPE_FIELDS(path, text)
};

/// The debugger holds the consumer. Workers may go on until the prefetch queue is full.
struct PauseBegan {
    static constexpr auto recordKind = LS_PAUSE_BEGAN;
    LOADERSCOPE_FIELDS()
};

/// The time since the previous event is cut from the run's clock.
struct PauseEnded {
    static constexpr auto recordKind = LS_PAUSE_ENDED;
    LOADERSCOPE_FIELDS()
};

struct EventsLost {
    static constexpr auto recordKind = LS_EVENTS_LOST;
    std::uint64_t count = 0;  ///< 0 when unknown.
    std::string reason;
    LOADERSCOPE_FIELDS(count, reason)
};

struct CounterRead {
    static constexpr auto recordKind = LS_COUNTER_READ;
    /// Bytes in use on the whole device, by every process.
    static constexpr const char* deviceUsedBytes = "device-used-bytes";
    /// The share of recent time in which any kernel ran on the device, in percent.
    static constexpr const char* deviceBusyPercent = "device-busy-percent";
    /// Of a space whose blocks were not seen. Traces of release 0.1 give pinned memory so.
    static constexpr const char* allocatedBytes = "allocated-bytes";
    static constexpr const char* reservedBytes = "reserved-bytes";
    std::string name;
    SpaceId space{};
    std::uint64_t value = 0;
    LOADERSCOPE_FIELDS(name, space, value)
};

/// An error that ended the run early.
struct RunFailed {
    static constexpr auto recordKind = LS_RUN_FAILED;
    std::string message;
    std::string fix;
    BatchId batch{};
    LOADERSCOPE_FIELDS(message, fix, batch)
};

/// Something about the recording itself that its reader should know.
struct NoticeGiven {
    static constexpr auto recordKind = LS_NOTICE_GIVEN;
    std::string text;  ///< In the form of Error's cause.
    /// Only in traces of release 0.1, which said so what is now an EvidenceMissed.
    Evidence unmeasured = Evidence::None;
    LOADERSCOPE_FIELDS(text, unmeasured)
};

/// Whatever caps, samples, drops or cannot see evidence says so with this, and no kind of finding that rests on that
/// evidence is then called clean. Thinning keeps all of them, so a source sends few.
struct EvidenceMissed {
    static constexpr auto recordKind = LS_EVIDENCE_MISSED;
    std::string why;  ///< In the form of Error's cause, with what to do after a semicolon.
    Evidence evidence = Evidence::None;
    Extent extent = Extent::Part;
    LoaderId loader{};  ///< None unless only that loader's evidence is concerned.
    /// In any one unit, since the last event with the same `why` and `loader`. Both are 0 where nobody could count.
    std::uint64_t seen = 0;
    std::uint64_t missed = 0;
    LOADERSCOPE_FIELDS(why, evidence, extent, loader, seen, missed)
};

}  // namespace event
}  // namespace loaderscope
