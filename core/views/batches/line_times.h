#pragma once

#include "core/findings/pace/load_profile.h"
#include "core/views/selection.h"

namespace loaderscope::inline views {

class RunIndex;

/// Which part of the sampled time the user wants to see.
struct LinesQuestion {
    std::string stage;          ///< Empty for all.
    bool isOfWholeRun = false;  ///< Even while a slow sample is selected.
    std::optional<SourcePlace> place;
};

/// One call, with all the time that was spent under it.
struct TimeBox {
    int depth = 0;
    double offset = 0;  ///< As a share of the whole, like the next.
    double share = 0;
    std::string label;
    std::optional<SourcePlace> place;
    bool isUser = false;
    ElapsedTime time;
};

struct LineTimes {
    LinesQuestion question;
    std::optional<std::uint64_t> slowSample;  ///< The selected one, if it took long enough to be sampled.
    std::vector<std::string> stages;
    std::string summary;
    std::vector<TimeBox> boxes;
    std::optional<SourcePlace> place;            ///< The chosen line, or else the slowest.
    std::map<std::uint32_t, double> lineShares;  ///< In that file, each with what the line calls.
};

/// Of the loader of `batch`, which may be None. `sample` is one of that batch's.
LineTimes queryLineTimes(const RunIndex& run, const LinesQuestion& question, BatchId batch,
                         std::optional<std::uint64_t> sample, int widthPixels);

}  // namespace loaderscope::inline views
