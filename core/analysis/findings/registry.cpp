#include "core/analysis/findings/rule.h"

namespace loaderscope {

// Each is defined in the file of its name under rules/.
std::unique_ptr<Rule> makeBadSampleRule();
std::unique_ptr<Rule> makeCopyOnWriteGrowthRule();
std::unique_ptr<Rule> makeCrashRule();
std::unique_ptr<Rule> makeDanglingAliasRule();
std::unique_ptr<Rule> makeDescriptorGrowthRule();
std::unique_ptr<Rule> makeDoubleFreeRule();
std::unique_ptr<Rule> makeDuplicateSamplesRule();
std::unique_ptr<Rule> makeGpuFragmentationRule();
std::unique_ptr<Rule> makeGpuGrowthRule();
std::unique_ptr<Rule> makeGpuOutOfMemoryRule();
std::unique_ptr<Rule> makeHangRule();
std::unique_ptr<Rule> makeInputStallRule();
std::unique_ptr<Rule> makeLeakRule();
std::unique_ptr<Rule> makeMismatchedFreeRule();
std::unique_ptr<Rule> makeMissingSamplesRule();
std::unique_ptr<Rule> makePaddingWasteRule();
std::unique_ptr<Rule> makePageableTransferRule();
std::unique_ptr<Rule> makeRepeatedRandomnessRule();
std::unique_ptr<Rule> makeRetainedBatchesRule();
std::unique_ptr<Rule> makeSameOrderEveryEpochRule();
std::unique_ptr<Rule> makeSharedMemoryPressureRule();
std::unique_ptr<Rule> makeStragglerRule();
std::unique_ptr<Rule> makeThreadOversubscriptionRule();
std::unique_ptr<Rule> makeUnevenRanksRule();
std::unique_ptr<Rule> makeWorkerDiedRule();
std::unique_ptr<Rule> makeWorkerRestartCostRule();

std::span<const FindingKind> findingKinds() {
    using enum Evidence;
    static constexpr FindingKind kinds[] = {
        {"double-free", makeDoubleFreeRule, CheckedMemory},
        {"dangling-alias", makeDanglingAliasRule, Aliases},
        {"missing-samples", makeMissingSamplesRule, Batches | Samples},
        {"bad-sample", makeBadSampleRule, Samples, Batches | Layouts | Values},
        {"retained-batches", makeRetainedBatchesRule, Allocations | Batches | Layouts},
        {"leak", makeLeakRule, Allocations, Evidence::Processes},
        {"gpu-out-of-memory", makeGpuOutOfMemoryRule, GpuMemory},
        {"padding-waste", makePaddingWasteRule, Batches | Layouts},
        {"straggler", makeStragglerRule, Batches | Samples | Timing},
        {"input-stall", makeInputStallRule, Batches | Timing},
        {"gpu-growth", makeGpuGrowthRule, GpuMemory},
        {"worker-died", makeWorkerDiedRule, Batches | Signals, Evidence::Processes},
        {"shared-memory-pressure", makeSharedMemoryPressureRule, Evidence::Processes, Allocations | Signals},
        {"hang", makeHangRule, Batches | Timing | Evidence::Processes, Signals},
        {"copy-on-write-growth", makeCopyOnWriteGrowthRule, Batches | Evidence::Processes},
        {"same-order-every-epoch", makeSameOrderEveryEpochRule, Batches | Samples, Contents},
        {"duplicate-samples", makeDuplicateSamplesRule, Batches | Samples, Contents},
        {"descriptor-growth", makeDescriptorGrowthRule, Evidence::Processes},
        {"repeated-randomness", makeRepeatedRandomnessRule, Batches | Generators},
        {"uneven-ranks", makeUnevenRanksRule, Batches, Timing},
        {"worker-restart-cost", makeWorkerRestartCostRule, Batches | Timing},
        {"gpu-fragmentation", makeGpuFragmentationRule, GpuMemory},
        {"pageable-transfer", makePageableTransferRule, Batches | Transfers},
        {"thread-oversubscription", makeThreadOversubscriptionRule, Evidence::Processes},
        {"crash", makeCrashRule, Signals},
        {"mismatched-free", makeMismatchedFreeRule, FreeFamilies},
    };
    return kinds;
}

}  // namespace loaderscope
