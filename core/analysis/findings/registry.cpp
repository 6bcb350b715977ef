#include "core/analysis/findings/rule.h"

namespace loaderscope {

// Each is defined in the file of its name under rules/.
std::unique_ptr<Rule> makeBadSampleRule();
std::unique_ptr<Rule> makeDanglingAliasRule();
std::unique_ptr<Rule> makeDoubleFreeRule();
std::unique_ptr<Rule> makeGpuFragmentationRule();
std::unique_ptr<Rule> makeGpuGrowthRule();
std::unique_ptr<Rule> makeGpuOutOfMemoryRule();
std::unique_ptr<Rule> makeLeakRule();
std::unique_ptr<Rule> makeMissingSamplesRule();
std::unique_ptr<Rule> makePaddingWasteRule();
std::unique_ptr<Rule> makePageableTransferRule();
std::unique_ptr<Rule> makeRetainedBatchesRule();
std::unique_ptr<Rule> makeStragglerRule();

std::span<const FindingKind> findingKinds() {
    using enum Evidence;
    static constexpr FindingKind kinds[] = {
        {"double-free", makeDoubleFreeRule, CheckedMemory},
        {"dangling-alias", makeDanglingAliasRule, Aliases},
        {"missing-samples", makeMissingSamplesRule, Batches | Samples},
        {"bad-sample", makeBadSampleRule, Samples},
        {"retained-batches", makeRetainedBatchesRule, Allocations | Batches | Layouts, "gpu-out-of-memory"},
        {"leak", makeLeakRule, Allocations},
        {"gpu-out-of-memory", makeGpuOutOfMemoryRule, GpuMemory},
        {"padding-waste", makePaddingWasteRule, Batches | Layouts},
        {"straggler", makeStragglerRule, Batches | Timing},
        {"input-stall"},
        {"worker-died"},
        {"shared-memory-pressure"},
        {"hang"},
        {"copy-on-write-growth"},
        {"gpu-growth", makeGpuGrowthRule, GpuMemory, "gpu-out-of-memory"},
        {"same-order-every-epoch"},
        {"duplicate-samples"},
        {"descriptor-growth"},
        {"repeated-randomness"},
        {"uneven-ranks"},
        {"worker-restart-cost"},
        {"thread-oversubscription"},
        {"crash"},
        {"gpu-fragmentation", makeGpuFragmentationRule, GpuMemory, "gpu-out-of-memory"},
        {"pageable-transfer", makePageableTransferRule, Batches | Transfers},
        {"mismatched-free"},
    };
    return kinds;
}

}  // namespace loaderscope
