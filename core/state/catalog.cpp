#include "core/state/catalog.h"

#include "core/events/event.h"

#include <algorithm>

namespace loaderscope {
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

void addNotice(std::vector<event::NoticeGiven>& notices, const event::NoticeGiven& notice) {
    constexpr std::size_t maxNotices = 100;
    if (notices.size() < maxNotices && std::ranges::find(notices, notice) == notices.end()) notices.push_back(notice);
}

}  // namespace

void Catalog::apply(const Event& event) {
    if (const auto* declared = event.as<event::SourceDeclared>()) mergeSource(source, *declared);
    if (const auto* defined = event.as<event::StackDefined>()) stacks[defined->stack] = defined->frames;
    if (const auto* kept = event.as<event::SourceFileKept>()) sourceFiles[kept->path] = kept->text;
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
    if (const auto* notice = event.as<event::NoticeGiven>()) addNotice(notices, *notice);
    if (const auto* span = event.as<event::SpanSummarised>()) summarised.add(*span);
    if (const auto* lost = event.as<event::EventsLost>(); lost && !firstLoss) firstLoss = *lost;
    if (event.as<event::EventsLost>() || event.as<event::SpanSummarised>()) lostEvents = true;
}

const event::NoticeGiven* Catalog::withdrawalOf(Evidence needed) const {
    for (const event::NoticeGiven& notice : notices) {
        if ((static_cast<std::uint32_t>(notice.unmeasured) & static_cast<std::uint32_t>(needed)) != 0) return &notice;
    }
    return nullptr;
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

}  // namespace loaderscope
