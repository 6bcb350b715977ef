#pragma once

#include <cstddef>

namespace loaderscope::inline workbench {

class ProgramControl;

/// What makes a run's events, as far as stepping needs to know. This one is a finished trace.
class EventSupply {
public:
    virtual ~EventSupply() = default;

    /// Whether more events come with nobody asking, as from a program that is being recorded.
    virtual bool isGrowing() const { return false; }
    /// Whether more come if allowBatches() asks for them.
    virtual bool canGoOn() const { return false; }
    /// Lets the loop take at least this many batches in all.
    virtual void allowBatches(std::size_t /*count*/) {}
    /// Null unless the program was running on this machine when its trace was opened.
    virtual ProgramControl* program() const { return nullptr; }
};

}  // namespace loaderscope::inline workbench
