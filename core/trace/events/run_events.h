#pragma once

#include "core/trace/events/declaration.h"

/// Events about a run as a whole: its source, processes, clock and code.
namespace loaderscope::inline trace {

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
    bool isInPython() const { return file.ends_with(".py") || function == "<module>"; }
};

// The kinds of source that are treated apart. They are stored in traces, so they never change.
inline constexpr std::string_view builtInSourceKind = "built-in loader";
inline constexpr std::string_view snapshotSourceKind = "PyTorch memory snapshot";

namespace event {

/// May come again: evidence adds up, and an attribute's newest value stands.
struct SourceDeclared {
    static constexpr EventDeclaration declaration{
        .number = 1, .retention = Retention::Always, .sentence = "The run describes itself"};
    std::string kind;  ///< For people: "built-in loader", "example".
    std::string title;
    Evidence evidence = Evidence::None;
    std::vector<Attribute> attributes;
    LOADERSCOPE_FIELDS(kind, title, evidence, attributes)
};

/// Ties the event's monotonic time to the calendar.
struct ClockAnchored {
    static constexpr EventDeclaration declaration{
        .number = 2, .retention = Retention::Always, .sentence = "The clock is tied to the calendar"};
    std::uint64_t unixNs = 0;
    LOADERSCOPE_FIELDS(unixNs)
};

/// The first is the program itself. It comes again for a process that runs another program.
struct ProcessStarted {
    static constexpr EventDeclaration declaration{.number = 3, .retention = Retention::Always};
    std::vector<std::string> command;
    std::uint32_t parent = 0;
    std::optional<std::uint32_t> rank;
    bool isForked = false;  ///< It shares its parent's pages, not having run a program of its own.
    LOADERSCOPE_FIELDS(command, parent, rank, isForked)
};

/// Has neither field where the process was gone before its status could be read.
struct ProcessEnded {
    static constexpr EventDeclaration declaration{.number = 4, .retention = Retention::Always};
    std::optional<std::uint32_t> exitCode;
    std::optional<std::uint32_t> signal;
    LOADERSCOPE_FIELDS(exitCode, signal)
};

/// Comes before the first event that uses the stack.
struct StackDefined {
    static constexpr EventDeclaration declaration{
        .number = 5, .retention = Retention::Always, .sentence = "A call stack is seen for the first time"};
    StackId stack{};
    std::vector<StackFrame> frames;  ///< Innermost first.
    LOADERSCOPE_FIELDS(stack, frames)
};

/// A file that frames name, by which a reader can tell whether the one on its own disk is the same.
struct SourceFileSeen {
    static constexpr EventDeclaration declaration{.number = 24, .retention = Retention::Always};
    std::string path;
    std::uint64_t bytes = 0;
    std::uint32_t checksum = 0;  ///< CRC-32C.
    LOADERSCOPE_FIELDS(path, bytes, checksum)
};

/// A line that a finding cites.
struct SourceLineKept {
    static constexpr EventDeclaration declaration{.number = 25, .retention = Retention::Always};
    std::string path;
    std::uint32_t line = 0;
    std::string text;
    LOADERSCOPE_FIELDS(path, line, text)
};

/// The whole text of a file that frames name, so that the trace shows source on any machine.
struct SourceFileKept {
    static constexpr EventDeclaration declaration{.number = 6, .retention = Retention::Always};
    std::string path;
    std::string text;
    LOADERSCOPE_FIELDS(path, text)
};

/// The debugger holds the consumer. Workers may go on until the prefetch queue is full.
struct PauseBegan {
    static constexpr EventDeclaration declaration{
        .number = 7, .retention = Retention::Always, .sentence = "The run is paused"};
    LOADERSCOPE_FIELDS()
};

/// The time since the previous event is cut from the run's clock.
struct PauseEnded {
    static constexpr EventDeclaration declaration{
        .number = 8, .retention = Retention::Always, .sentence = "The run goes on"};
    LOADERSCOPE_FIELDS()
};

struct EventsLost {
    static constexpr EventDeclaration declaration{.number = 9, .retention = Retention::Always};
    std::uint64_t count = 0;  ///< 0 when unknown.
    std::string reason;
    LOADERSCOPE_FIELDS(count, reason)
};

struct CounterRead {
    static constexpr EventDeclaration declaration{10};
    /// Bytes in use on the whole device, by every process.
    static constexpr const char* deviceUsedBytes = "device-used-bytes";
    /// Those of them that the space's own process uses.
    static constexpr const char* processUsedBytes = "process-used-bytes";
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
    static constexpr EventDeclaration declaration{.number = 11, .retention = Retention::Always};
    std::string message;
    std::string fix;
    BatchId batch{};
    LOADERSCOPE_FIELDS(message, fix, batch)
};

/// Something about the recording itself that its reader should know.
struct NoticeGiven {
    static constexpr EventDeclaration declaration{.number = 12, .retention = Retention::Always};
    std::string text;  ///< In the form of Error's cause.
    /// Only in traces of release 0.1, which said so what is now an EvidenceMissed.
    Evidence unmeasured = Evidence::None;
    LOADERSCOPE_FIELDS(text, unmeasured)
};

/// Whatever caps, samples, drops or cannot see evidence says so with this, and no kind of finding that rests on that
/// evidence is then called clean. Thinning keeps all of them, so a source sends few.
struct EvidenceMissed {
    static constexpr EventDeclaration declaration{.number = 23, .retention = Retention::Always};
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
}  // namespace loaderscope::inline trace
