#include "core/sources/record/logs/log_translator.h"

#include "core/sources/record/logs/loading_records.h"
#include "core/sources/record/logs/log_fields.h"
#include "core/trace/events/codec.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fmt/format.h>

namespace loaderscope::inline sources {
namespace {

void listNeighbours(event::FileCallFailed& call) {
    constexpr std::size_t maxNamed = 8;
    constexpr std::uint64_t maxCounted = 100'000;
    const std::filesystem::path folder = std::filesystem::path(call.path).parent_path();
    std::set<std::string> first;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(folder.empty() ? "." : folder, failure), end;
         !failure && entry != end && call.neighbourCount < maxCounted; entry.increment(failure)) {
        ++call.neighbourCount;
        first.insert(entry->path().filename());
        if (first.size() > maxNamed) first.erase(std::prev(first.end()));
    }
    call.neighbours.assign(first.begin(), first.end());
}

/// std::thread and Python only pass a request on.
std::string libraryThatAsked(const KnownStack* stack) {
    if (!stack) return {};
    for (const KnownFrame* frame : stack->frames) {
        if (!frame->module.starts_with("libstdc++")) return frame->module;
    }
    return {};
}

}  // namespace

template <class Kind> bool LogTranslator::take(const LogRecord& record, const CallContext& now) {
    const std::optional<Kind> what = decodeAs<Kind>(record);
    if (!what) return false;
    if constexpr (requires { stacks_.note(*what); }) {
        stacks_.note(*what);
    } else if constexpr (requires { heap_.note(*what, now); }) {
        heap_.note(*what, now);
    } else if constexpr (requires { gpus_.note(*what, now); }) {
        gpus_.note(*what, now);
    } else if constexpr (std::is_same_v<Kind, logged::AutogradThreadSeen>) {
        backward_.noteAutogradThread(now.stamp.thread);
    } else if constexpr (std::is_same_v<Kind, logged::BackwardCalled>) {
        backward_.noteCall(what->isBeginning, now);
    } else if constexpr (std::is_same_v<Kind, logged::FileOpened>) {
        const KnownFrame* site = now.stack ? now.stack->site : nullptr;
        if (const auto missed =
                what->isForReading ? sampleFiles_.noteOpened(now.stamp, what->path, site) : std::nullopt)
            context_.emit(now, *missed);
        openers_[static_cast<int>(what->descriptor)] = {what->path, now.stack};
    }
    return true;
}

bool LogTranslator::translate(const LogRecord& record) {
    const ls_record_header& header = record.header;
    if (isOfKind<logged::StackStored>(record)) return stacks_.defineStack(record.fields());
    if (isPackedLoading(record)) {
        return unpackLoading(record, [this](Event& event) {
            sampleFiles_.complete(event, context_.streams);
            context_.out(std::move(event));
        });
    }
    CallContext where{{header.time_ns, header.process, header.thread}, stacks_.inSlot(header.stack)};
    where.stack = backward_.complete(where);
    switch (header.kind) {
#define LOADERSCOPE_TAKE(Name)                                                                                         \
    case logged::Name::declaration.number: return take<logged::Name>(record, where);
        LOADERSCOPE_EACH_LOG_RECORD(LOADERSCOPE_TAKE)
#undef LOADERSCOPE_TAKE
    default: break;
    }
    std::string_view bytes = record.whole;
    Result<Event> event = decodeRecord(bytes);
    if (!event) return false;
    if (auto* started = std::get_if<event::ProcessStarted>(&event->body))
        started->parent = processNamedBy(record, started->parent);
    if (auto* signal = std::get_if<event::SignalReceived>(&event->body))
        signal->sender = processNamedBy(record, signal->sender);
    passOn(std::move(*event), where);
    return true;
}

void LogTranslator::close(const Stamp& stamp) {
    gpus_.releaseAll(stamp);
    heap_.releaseAll(stamp);
}

LiveBlocks LogTranslator::liveBlocks() const {
    LiveBlocks blocks;
    heap_.listBlocks(blocks);
    const std::size_t onHost = blocks.size();
    gpus_.listBlocks(blocks);
    if (blocks.size() > onHost) std::ranges::stable_sort(blocks, {}, &LiveBlock::address);
    return blocks;
}

void LogTranslator::resolve(NodeId& block, std::uint64_t& offsetBytes) const {
    if (!gpus_.resolve(block, offsetBytes)) heap_.resolve(block, offsetBytes);
}

void LogTranslator::passOn(Event event, CallContext where) {
    std::uint64_t unused = 0;
    if (auto* tensor = std::get_if<event::TensorDescribed>(&event.body)) {
        gpus_.noteTensor(*tensor, where.stamp);
        resolve(tensor->block, tensor->offsetBytes);
        for (SamplePlacement& sample : tensor->samples) resolve(sample.block, sample.offsetBytes);
    } else if (const auto* delivered = event.as<event::BatchDelivered>()) {
        gpus_.noteDelivery(delivered->batch);
    } else if (auto* linked = std::get_if<event::Linked>(&event.body)) {
        resolve(linked->target, unused);
    } else if (auto* unlinked = std::get_if<event::Unlinked>(&event.body)) {
        resolve(unlinked->target, unused);
    } else if (const auto* created = event.as<event::ObjectCreated>(); created && created->origin != Origin::New) {
        where.stack = context_.stacks.askerOfCopy(where.stack);
    } else if (const auto* handle = event.as<event::HandleCreated>()) {
        handles_.add(*handle);
    } else if (const auto* disposal = event.as<event::HandleDisposed>()) {
        return handles_.dispose(*disposal, where, context_);
    } else if (auto* thread = std::get_if<event::ThreadStarted>(&event.body)) {
        thread->library = libraryThatAsked(where.stack);
    } else if (const auto* moved = event.as<event::FileOffsetMoved>()) {
        where.stack = openerOf(static_cast<int>(moved->descriptor), moved->file);
    } else if (const auto* call = event.as<event::FileCallFailed>()) {
        return noteFailure(*call, where);
    } else if (const auto* signal = event.as<event::SignalReceived>()) {
        if (signal->signal != SIGINT && signal->signal != SIGTERM) recallFailure(where.stamp);
    }
    if (const auto* loader = event.as<event::LoaderCreated>(); loader && loader->isStream)
        context_.streams.insert(loader->loader);
    sampleFiles_.complete(event, context_.streams);
    event.stamp.stack = context_.stacks.idOf(where.stack);
    context_.out(std::move(event));
}

void LogTranslator::noteFailure(const event::FileCallFailed& call, const CallContext& where) {
    constexpr std::uint32_t maxExhaustions = 16;
    constexpr std::size_t maxThreads = 1024;
    const bool isExhaustion = call.error == EMFILE || (call.error == ENOSPC && call.path.starts_with("/dev/shm/"));
    if (isExhaustion && exhaustions_++ < maxExhaustions) context_.emit(where, call);
    if (const auto missed = sampleFiles_.missedBy(where.stamp, call)) context_.emit(where, *missed);
    if (failures_.size() == maxThreads) failures_.erase(failures_.begin());
    failures_[where.stamp.thread] = {call, where};
}

/// A reader's thread often throws its error to another, which then dies of it.
void LogTranslator::recallFailure(const Stamp& now) {
    constexpr std::int64_t recentNs = 2'000'000'000;
    const auto timeOf = [](const auto& entry) { return entry.second.where.stamp.timeNs; };
    auto last = failures_.find(now.thread);
    if (last == failures_.end() || now.timeNs - timeOf(*last) > recentNs)
        last = std::ranges::max_element(failures_, {}, timeOf);
    if (last == failures_.end()) return;
    Failure failure = std::move(failures_.extract(last).mapped());
    failures_.clear();
    failure.call.agoNs = static_cast<std::uint64_t>(now.timeNs - failure.where.stamp.timeNs);
    if (failure.call.error == ENOENT) {
        std::error_code gone;
        // The process is usually still dying. If not, it most likely never left our own folder.
        const auto folder = std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", now.process), gone);
        failure.call.path = (folder / failure.call.path).lexically_normal();
        listNeighbours(failure.call);
    }
    failure.where.stamp.timeNs = now.timeNs;
    context_.emit(failure.where, std::move(failure.call));
}

const KnownStack* LogTranslator::openerOf(int descriptor, const std::filesystem::path& target) const {
    const auto found = openers_.find(descriptor);
    return found != openers_.end() && std::filesystem::path(found->second.first).filename() == target.filename()
               ? found->second.second
               : nullptr;
}

}  // namespace loaderscope::inline sources
