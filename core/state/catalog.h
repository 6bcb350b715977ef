#pragma once

#include "core/events/loader_events.h"
#include "core/events/memory_events.h"
#include "core/events/run_events.h"

#include <map>
#include <string_view>

namespace loaderscope {

struct Event;

/// What a run has declared about itself so far. Unlike State it only grows, so it is never rewound.
struct Catalog {
    void apply(const Event& event);

    bool measured(Evidence needed) const { return covers(source.evidence, needed); }
    /// Empty if there is none.
    std::string_view attribute(std::string_view name) const;
    /// Innermost first; empty for an unknown stack.
    const std::vector<StackFrame>& frames(StackId stack) const;
    /// The innermost user frame, else the innermost frame, else null.
    const StackFrame* site(StackId stack) const;
    /// Null for an undeclared space.
    const event::SpaceDeclared* space(SpaceId id) const;

    event::SourceDeclared source;
    std::map<StackId, std::vector<StackFrame>> stacks;
    std::map<std::string, std::string> sourceFiles;
    std::map<SpaceId, event::SpaceDeclared> spaces;
    std::map<LoaderId, event::LoaderCreated> loaders;
    std::optional<event::RunFailed> failure;
    std::optional<event::ProcessEnded> exit;
    bool lostEvents = false;
};

}  // namespace loaderscope
