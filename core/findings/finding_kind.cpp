#include "core/findings/finding_kind.h"

#include <algorithm>

// clang-format off
/// Findings of one severity are listed in this order.
#define LOADERSCOPE_EACH_FINDING(X) \
    X(doubleFreeKind) \
    X(danglingAliasKind) \
    X(missingSamplesKind) \
    X(badSampleKind) \
    X(indexOutOfRangeKind) \
    X(misalignedLabelsKind) \
    X(noLossRowsKind) \
    X(untrainedEosKind) \
    X(doubledBosKind) \
    X(wrongValueRangeKind) \
    X(unmovedTargetsKind) \
    X(blendedMaskKind) \
    X(mixedSampleRatesKind) \
    X(retainedBatchesKind) \
    X(leakKind) \
    X(gpuOutOfMemoryKind) \
    X(paddingWasteKind) \
    X(stragglerKind) \
    X(inputStallKind) \
    X(gpuGrowthKind) \
    X(workerDiedKind) \
    X(sharedMemoryPressureKind) \
    X(hangKind) \
    X(copyOnWriteGrowthKind) \
    X(sameOrderEveryEpochKind) \
    X(duplicateSamplesKind) \
    X(badResumeKind) \
    X(splitOverlapKind) \
    X(poorShuffleKind) \
    X(randomEvaluationKind) \
    X(sharedFileOffsetKind) \
    X(mutatedDatasetKind) \
    X(staleWorkerStateKind) \
    X(lostWorkerCacheKind) \
    X(datasetCopiedToWorkersKind) \
    X(descriptorGrowthKind) \
    X(repeatedRandomnessKind) \
    X(unevenRanksKind) \
    X(workerRestartCostKind) \
    X(gpuFragmentationKind) \
    X(pageableTransferKind) \
    X(threadOversubscriptionKind) \
    X(crashKind) \
    X(stepFailedKind) \
    X(mismatchedFreeKind)
// clang-format on

namespace loaderscope::inline findings {

#define LOADERSCOPE_DECLARE(kind) extern const FindingKind kind;
LOADERSCOPE_EACH_FINDING(LOADERSCOPE_DECLARE)
#undef LOADERSCOPE_DECLARE

std::span<const FindingKind> findingKinds() {
#define LOADERSCOPE_LIST(kind) kind,
    static const FindingKind kinds[] = {LOADERSCOPE_EACH_FINDING(LOADERSCOPE_LIST)};
#undef LOADERSCOPE_LIST
    return kinds;
}

const FindingKind* kindOf(const Finding& finding) {
    const auto kind = std::ranges::find(findingKinds(), finding.kind, &FindingKind::name);
    return kind == findingKinds().end() ? nullptr : &*kind;
}

ShownIn whereShown(const Finding& finding) {
    const FindingKind* kind = kindOf(finding);
    return kind ? kind->shownIn : ShownIn::Subject;
}

}  // namespace loaderscope::inline findings
