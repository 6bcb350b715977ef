#include "core/engine/loader/recompute.h"

#include "core/engine/loader/mapped_dataset.h"

namespace loaderscope::inline engine {
namespace {

bool isUnchanged(const StagedField& before, const LoadingField& after) {
    return before.field.dtype == after.dtype() && before.field.shape == after.shape() &&
           asText(before.field.data) == asText(after.bytes());
}

StagedField keep(const LoadingField& loading) {
    const ByteSpan bytes = loading.bytes();
    // Only normalising makes planes.
    return {
        .field = {loading.name(), loading.dtype(), loading.shape(), {bytes.begin(), bytes.end()}, loading.field().ends},
        .layout = loading.layout(),
        .normalized = loading.layout() == "CHW"};
}

}  // namespace

Result<std::vector<StagedSample>> recomputeSample(const Dataset& dataset, const LoaderSettings& settings,
                                                  std::uint32_t epoch, std::uint64_t index) {
    LS_TRY(validate(settings));
    std::vector<StagedSample> stages;
    const auto keepStage = [&](std::string_view stage, const LoadingSample& sample) {
        if (!stages.empty() &&
            std::equal(stages.back().fields.begin(), stages.back().fields.end(), sample.fields.begin(), isUnchanged)) {
            return;
        }
        stages.push_back({std::string(stage)});
        for (const LoadingField& field : sample.fields) stages.back().fields.push_back(keep(field));
    };
    const std::shared_ptr<const Dataset> borrowed(std::shared_ptr<void>(), &dataset);
    const LoadContext context{.loaderMemory =
                                  std::make_shared<LoaderMemory>(std::make_shared<MemorySystem>(openHostDevice())),
                              .epoch = epoch};
    LS_TRY(MappedDataset(borrowed, transformsFor(settings, dataset.info().declared)).get(index, context, keepStage));
    return stages;
}

}  // namespace loaderscope::inline engine
