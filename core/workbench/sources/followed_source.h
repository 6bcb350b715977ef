#pragma once

#include "core/workbench/program/followed_trace.h"
#include "core/workbench/sources/stored_source.h"

namespace loaderscope::inline workbench {

/// A trace file that may still be growing, and whose program the window may be able to pause.
class FollowedSource final : public StoredSource {
public:
    FollowedSource(const OpenRequest& request, TraceReader trace, bool playsOnceOpen);

    bool isGrowing() const override { return followed_->isGrowing(); }
    ProgramControl* program() const override { return isOpening() ? nullptr : followed_->program(); }

    void endProgram() override;
    Change readMore() override;
    void describe(RunViewState& viewState) const override;

private:
    /// Returns whether the program's status has changed.
    bool lookAtProgram();
    void readReplacedTrace();
    void goToStart() override;
    std::optional<Bytes> valuesOf(const BatchDetail& batch, ValuesOf part) const override;

    std::filesystem::path path_;
    std::optional<Error> openingWarning_;
    std::unique_ptr<FollowedTrace> followed_;
    bool playsOnceOpen_;
    Sequence openedAt_ = 0;  ///< A cursor that is still there has not been moved by the user.
};

}  // namespace loaderscope::inline workbench
