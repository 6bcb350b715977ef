#pragma once

#include "core/base/result.h"
#include "core/findings/pace/loader_times.h"

/// Predicts how fast a recorded loop would run with other settings, by replaying its times through a model of PyTorch's
/// DataLoader on a machine whose cores are shared fairly.
namespace loaderscope::inline findings {

struct PaceSettings {
    static constexpr std::uint32_t mostWorkers = 1024;

    std::uint32_t workers = 0;
    std::uint32_t prefetch = 2;
    std::optional<double> cores;  ///< By default those of the recording.
    bool keepsWorkers = false;    ///< From epoch to epoch.
    bool isInOrder = true;
    std::string changedStage;
    double stageTimeLeft = 1;  ///< 0.5 for one that is twice as quick, and 0 for one that is cached.
    bool operator==(const PaceSettings&) const = default;
};

struct Pace {
    double batchNs = 0;             ///< In the steady state.
    double waitShare = 0;           ///< In which neither the loop nor its GPU has work.
    std::optional<double> epochNs;  ///< With the start of the workers. Absent if an epoch's length is not known.
    std::int64_t moreBytes = 0;     ///< Of host memory, than in the recording.
};

class PaceModel {
public:
    /// Fails, with the reason, where the run says too little.
    static Result<PaceModel> of(const LoaderTimes& loader, double cores);

    const PaceSettings& recorded() const { return recorded_; }
    const Pace& recordedPace() const { return recordedPace_; }
    double cores() const { return cores_; }
    const std::vector<std::string>& stages() const { return loader_->stages; }
    /// Loading is taken to compute for `computingFactor` times as long as it did.
    Pace predict(const PaceSettings& settings, double computingFactor = 1) const;
    /// The fewest workers, and then the least prefetch, that come within a tenth of the best pace. The rest is as in
    /// `base`.
    PaceSettings cheapest(PaceSettings base) const;
    /// The numbers of workers that are worth trying.
    std::vector<std::uint32_t> workerChoices(const PaceSettings& settings) const;
    /// "4 workers: 3.9 times as fast, 1.2 GiB more"
    std::string gainOf(const PaceSettings& settings, const Pace& pace) const;
    /// What the model cannot know about those settings, in whole sentences.
    std::vector<std::string> unknowns(const PaceSettings& settings) const;

private:
    PaceModel(const LoaderTimes& loader, double cores);
    double bytesWith(const PaceSettings& settings) const;
    /// Says how far the prediction would move with the speed of computing, if that has changed much in the recording.
    std::optional<std::string> caveatOnDrift(const PaceSettings& settings) const;

    const LoaderTimes* loader_;  ///< It must outlive this.
    double cores_;
    PaceSettings recorded_;
    double ownShareOfWaiting_;  ///< The rest was stolen, and says nothing of the loader.
    double usualStepNs_ = 0;
    double computingShare_ = 0;
    Pace recordedPace_;
};

}  // namespace loaderscope::inline findings
