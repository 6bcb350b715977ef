#include "core/trace/state/catalog.h"

#include "core/base/line_of_text.h"
#include "core/base/units.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline trace {
namespace {

void mergeSource(event::SourceDeclared& known, const event::SourceDeclared& news) {
    if (!news.kind.empty()) known.kind = news.kind;
    if (!news.title.empty()) known.title = news.title;
    known.evidence = known.evidence | news.evidence;
    for (const Attribute& attribute : news.attributes) {
        std::erase_if(known.attributes, [&](const Attribute& old) { return old.name == attribute.name; });
        known.attributes.push_back(attribute);
    }
}

void addNotice(Catalog& catalog, const event::NoticeGiven& notice) {
    constexpr std::size_t maxNotices = 100;
    std::vector<std::string>& notices = catalog.notices;
    if (notice.unmeasured != Evidence::None)
        catalog.coverage.add({notice.text, notice.unmeasured, Extent::Run}, true);
    else if (notices.size() < maxNotices && std::ranges::find(notices, notice.text) == notices.end())
        notices.push_back(notice.text);
}

}  // namespace

void Catalog::apply(const Event& event) {
    if (const auto* declared = event.as<event::SourceDeclared>()) mergeSource(source, *declared);
    if (const auto* defined = event.as<event::StackDefined>()) stacks[defined->stack] = defined->frames;
    if (const auto* kept = event.as<event::SourceFileKept>()) sourceFiles[kept->path] = kept->text;
    if (const auto* seen = event.as<event::SourceFileSeen>()) seenSourceFiles[seen->path] = *seen;
    if (const auto* kept = event.as<event::SourceLineKept>()) sourceLines[{kept->path, kept->line}] = kept->text;
    if (const auto* declared = event.as<event::SpaceDeclared>()) spaces[declared->space] = *declared;
    if (const auto* created = event.as<event::LoaderCreated>()) {
        loaders[created->loader] = *created;
        loaderStacks[created->loader] = event.stamp.stack;
    }
    if (const auto* located = event.as<event::StageLocated>())
        stageStacks[{located->loader, located->stage}] = event.stamp.stack;
    if (const auto* failed = event.as<event::RunFailed>()) failure = *failed;
    if (event.as<event::ProcessStarted>() && mainProcess == 0) mainProcess = event.stamp.process;
    if (const auto* ended = event.as<event::ProcessEnded>(); ended && event.stamp.process == mainProcess) exit = *ended;
    if (const auto* requested = event.as<event::StopRequested>(); requested && !stop) stop = *requested;
    if (const auto* stack = event.as<event::StackDefined>(); stack && !hasPythonStacks)
        hasPythonStacks = std::ranges::any_of(stack->frames, &StackFrame::isInPython);
    if (const auto* notice = event.as<event::NoticeGiven>()) addNotice(*this, *notice);
    if (const auto* gap = event.as<event::EvidenceMissed>()) coverage.add(*gap, event.stamp.process == mainProcess);
    if (const auto* span = event.as<event::SpanSummarised>()) summarised.add(*span);
    if (const auto* lost = event.as<event::EventsLost>(); lost && !firstLoss) firstLoss = *lost;
    if (event.as<event::EventsLost>() || event.as<event::SpanSummarised>()) lostEvents = true;
}

std::string Catalog::whyMissed(const Coverage::Gap& gap) const {
    const auto loader = loaders.find(gap.loader);
    return loader == loaders.end() ? gap.why : "in the loader of " + loader->second.name + ", " + gap.why;
}

std::string Catalog::whatWasThinned() const {
    const auto duration = [](std::uint64_t ns) { return formatDuration(static_cast<std::int64_t>(ns)); };
    const std::string text =
        fmt::format("to stay within --max-size, {} in the middle of the run have lost their stages and "
                    "brief blocks, and had at most {} of memory",
                    duration(summarised.durationNs), formatBytes(summarised.peakHostBytes));
    if (summarised.batches == 0) return text + (loaders.empty() ? "" : ". Every batch is kept");
    return fmt::format("{}. {} there are only summed up, with {} of waiting for them", text,
                       formatCount(summarised.batches, "batch", "batches"), duration(summarised.waitNs));
}

std::vector<std::string> Catalog::noticesAndGaps() const {
    std::vector<std::string> all = notices;
    for (const Coverage::Gap& gap : coverage.gaps()) {
        if (std::string why = whyMissed(gap); std::ranges::find(all, why) == all.end()) all.push_back(std::move(why));
    }
    return all;
}

std::string Catalog::whyNoLoader() const {
    if (isSnapshot() || !attribute("example").empty() || covers(source.evidence, Evidence::Batches)) return {};
    for (const Coverage::Gap& gap : coverage.gaps()) {
        if (overlap(gap.evidence, Evidence::Batches)) return gap.why;
    }
    return "the program took no batch from a kind of loader that Loaderscope knows; if it has one of its own, wrap it "
           "in `loaderscope.watch`, or annotate it";
}

std::string_view Catalog::sourceLine(const std::string& file, std::uint32_t line) const {
    if (const auto kept = sourceLines.find({file, line}); kept != sourceLines.end()) return kept->second;
    const auto whole = sourceFiles.find(file);
    return whole == sourceFiles.end() ? std::string_view() : lineOfText(whole->second, line);
}

std::string_view Catalog::attribute(std::string_view name) const {
    const auto found = std::ranges::find(source.attributes, name, &Attribute::name);
    return found == source.attributes.end() ? std::string_view() : found->value;
}

const std::vector<StackFrame>& Catalog::frames(StackId stack) const {
    static const std::vector<StackFrame> none;
    const auto found = stacks.find(stack);
    return found == stacks.end() ? none : found->second;
}

const StackFrame* Catalog::site(StackId stack) const {
    const std::vector<StackFrame>& all = frames(stack);
    if (all.empty()) return nullptr;
    const auto user = std::ranges::find_if(all, &StackFrame::isUser);
    return user == all.end() ? &all.front() : &*user;
}

std::vector<std::uint32_t> Catalog::missingRanks() const {
    constexpr std::uint32_t mostRanks = 1 << 20;
    std::vector<bool> seen;
    for (const auto& [id, loader] : loaders) {
        if (loader.rank >= loader.worldSize || loader.worldSize > mostRanks) continue;
        seen.resize(std::max<std::size_t>(seen.size(), loader.worldSize));
        seen[loader.rank] = true;
    }
    std::vector<std::uint32_t> missing;
    for (std::uint32_t rank = 0; rank < seen.size(); ++rank) {
        if (!seen[rank]) missing.push_back(rank);
    }
    return missing;
}

const event::SpaceDeclared* Catalog::space(SpaceId id) const {
    const auto found = spaces.find(id);
    return found == spaces.end() ? nullptr : &found->second;
}

}  // namespace loaderscope::inline trace
