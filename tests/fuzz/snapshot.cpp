#include "core/base/locations.h"
#include "core/findings/predict/comparison.h"
#include "core/findings/predict/placement_check.h"
#include "core/findings/rule_set.h"
#include "core/sources/snapshot/importer.h"
#include "core/trace/state/state.h"
#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    File file = File::createScratch(scratchFolder()).value();
    fuzz::require(file.write(0, input).has_value(), "the input can be stored");
    const Result<Snapshot> snapshot = readSnapshot(file);
    if (!snapshot) return fuzz::require(!snapshot.error().cause.empty(), "a refusal has a cause");

    RuleSet rules;
    PlacementCheck check;
    const Result<void> imported = importSnapshot(*snapshot, {}, [&](const Event& event) {
        rules.apply(event);
        check.apply(event, rules.state());
    });
    fuzz::require(imported.has_value(), "a snapshot that parses is imported");
    rules.verdict();
    for (const SpaceId space : rules.gpuRequests().spaces()) {
        for (const Prediction& replay : compareSettings(*rules.gpuRequests().of(space), {}).replays)
            fuzz::require(replay.peakAllocatedBytes <= replay.peakReservedBytes, "blocks lie in segments");
    }
}
