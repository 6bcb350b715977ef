#include "core/sources/record/files/trace_home.h"

#include "core/base/atomic_file.h"
#include "core/base/locations.h"
#include "core/trace/events/sink.h"
#include "core/trace/file/trace_reader.h"

#include <array>
#include <fmt/format.h>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

std::string nameOfThisRecorder() {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    return fmt::format("{}-{}", host.data(), ::getpid());
}

Result<void> checkReplaceable(const std::filesystem::path& path) {
    std::error_code absent;
    if (const std::uintmax_t bytes = std::filesystem::file_size(path, absent);
        !absent && bytes > 0 && !looksLikeTrace(path))
        return fail({.cause = "it is no trace, and would be replaced",
                     .fix = "choose another name for the output",
                     .file = path});
    LS_TRY(AtomicFile::create(path));
    return {};
}

}  // namespace

std::filesystem::path pathOfPart(const std::filesystem::path& trace, std::string_view part) {
    return trace.parent_path() / fmt::format("{}.{}{}", trace.stem().native(), part, trace.extension().native());
}

Result<TraceHome> TraceHome::claim(const std::filesystem::path& wanted, bool mayChangeName) {
    TraceHome home;
    LS_TRY(home.take(wanted, Older::Replace, mayChangeName));
    return home;
}

Result<void> TraceHome::take(const std::filesystem::path& wanted, Older older, bool mayChangeName) {
    constexpr int mostNames = 100;
    std::filesystem::path path = wanted;
    for (int tried = 1; tried <= (mayChangeName ? mostNames : 1); ++tried) {
        std::error_code ignored;
        if (!std::filesystem::exists(path, ignored) || (older == Older::Replace && tried == 1)) {
            LS_TRY(checkReplaceable(path));
            path = std::filesystem::absolute(path, ignored);
            LS_ASSIGN(std::optional<TraceLease> lease, TraceLease::take(path));
            if (lease) {
                lease_ = std::make_unique<TraceLease>(std::move(*lease));
                path_ = path;
                return {};
            }
        }
        // Containers may share both a host's name and a process's id.
        path = pathOfPart(wanted, nameOfThisRecorder() + (tried == 1 ? "" : fmt::format("-{}", tried)));
    }
    return fail({.cause = "another recorder is writing it",
                 .fix = "wait for that one to end, or choose another name for the output",
                 .file = wanted});
}

Result<void> TraceHome::moveInto(BoundedTrace& trace, const std::filesystem::path& wanted, Older older,
                                 bool mayChangeName) {
    TraceHome next;
    LS_TRY(next.take(wanted, older, mayChangeName));
    LS_TRY(trace.moveTo(next.path_));
    *this = std::move(next);
    return {};
}

void TraceHome::keep(BoundedTrace& trace) {
    constexpr std::int64_t lookIntervalNs = 1'000'000'000;
    // A program that is still removing the folder, or is about to check that it is empty, must not find us there. For
    // that reason too, a folder is made only after the program's end.
    constexpr int looksBeforeReturning = 5;
    if (monotonicNs() - lastLookNs_ < lookIntervalNs) return;
    lastLookNs_ = monotonicNs();
    looksSinceLoss_ = lease_ && lease_->renew() && trace.isAtItsPath() ? 0 : looksSinceLoss_ + 1;
    if (looksSinceLoss_ < looksBeforeReturning) return;
    looksSinceLoss_ = 0;
    lease_.reset();
    std::ignore = trace.isAtItsPath() ? take(path_, Older::Replace, false) : moveInto(trace, path_, Older::Keep, true);
}

void TraceHome::rename(BoundedTrace& trace, const std::filesystem::path& wanted) {
    std::ignore = moveInto(trace, wanted, Older::Replace, false);
}

Result<void> TraceHome::settle(BoundedTrace& trace) {
    if (trace.isAtItsPath()) return trace.sync();
    lease_.reset();
    std::error_code ignored;
    std::filesystem::create_directories(path_.parent_path(), ignored);
    Result<void> atHome = moveInto(trace, path_, Older::Keep, true);
    if (!atHome && !moveInto(trace, path_.filename(), Older::Keep, true) &&
        !moveInto(trace, scratchFolder() / path_.filename(), Older::Keep, true))
        return atHome;
    return trace.sync();
}

}  // namespace loaderscope::inline sources
