#pragma once

#include "core/trace/events/declaration.h"

#include <bit>

/// Events about what the program does with its batches: the model's calls, the loss, optimizer steps and checkpoints.
namespace loaderscope::inline trace::event {

/// Comes after the batch's delivery: once when the model is first called with it, and once more if it is trained on.
struct BatchUsed {
    static constexpr EventDeclaration declaration{.number = 140, .proves = Evidence::Model};
    BatchId batch{};
    LoaderId loader{};
    std::uint32_t epoch = 0;
    bool isTraining = false;  ///< A backward pass begins.
    LOADERSCOPE_FIELDS(batch, loader, epoch, isTraining)
};

/// What the batch's first backward pass started from. From a GPU it comes some batches later.
struct LossSeen {
    static constexpr EventDeclaration declaration{.number = 141,
                                                  .retention = Retention::Overview,
                                                  .seenBy = SeenBy::NoRules,
                                                  .sentence = "A batch's loss is read"};
    float loss() const { return std::bit_cast<float>(bits); }

    BatchId batch{};
    std::uint32_t bits = 0;
    LOADERSCOPE_FIELDS(batch, bits)
};

/// An optimizer has updated the model. Several in a row count as one.
struct StepTaken {
    static constexpr EventDeclaration declaration{.number = 142,
                                                  .retention = Retention::Overview,
                                                  .seenBy = SeenBy::NoRules,
                                                  .sentence = "The optimizer takes a step"};
    BatchId first{};  ///< Of the batches that were trained on since the step before.
    BatchId last{};
    LOADERSCOPE_FIELDS(first, last)
};

/// The state of an optimizer or a loader is written to a file.
struct CheckpointSaved {
    static constexpr EventDeclaration declaration{.number = 143, .sentence = "A checkpoint is saved"};
    std::uint64_t checkpoint = 0;  ///< A hash of the file's contents, so that it may be moved or copied.
    LOADERSCOPE_FIELDS(checkpoint)
};

/// An optimizer or a loader is given a saved state.
struct TrainingResumed {
    static constexpr EventDeclaration declaration{.number = 144, .sentence = "Training resumes from a checkpoint"};
    std::uint64_t checkpoint = 0;  ///< 0 where it is not known which file the state came from.
    LOADERSCOPE_FIELDS(checkpoint)
};

}  // namespace loaderscope::inline trace::event
