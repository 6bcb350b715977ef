#include "core/engine/loader/stage.h"

#include "core/trace/events/loader_events.h"

namespace loaderscope::inline engine {

ScopedStage::ScopedStage(std::string_view name, const LoadContext& context, std::optional<std::uint64_t> sample,
                         std::source_location where)
    : name_(name), context_(context), sample_(sample),
      activity_({context.batch, sample, context.loaderMemory->sink().site(name, where)}) {
    context_.loaderMemory->sink().record(
        event::StageBegan{std::string(name_), context_.batch, sample_, context_.worker});
    beganNs_ = monotonicNs();
}

ScopedStage::~ScopedStage() {
    const auto durationNs = static_cast<std::uint64_t>(monotonicNs() - beganNs_);
    context_.loaderMemory->sink().record(
        event::StageEnded{std::string(name_), context_.batch, sample_, context_.worker, durationNs});
}

}  // namespace loaderscope::inline engine
