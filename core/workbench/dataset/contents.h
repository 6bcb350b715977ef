#pragma once

#include "core/datasets/field_summary.h"
#include "core/engine/loader/recompute.h"
#include "core/workbench/dataset/picture.h"
#include "core/workbench/text/batch_text.h"

namespace loaderscope::inline workbench {

struct FieldSummary {
    std::string name;
    std::string type;   ///< "JPEG 375×490×3", "int64 [1]"
    std::string value;  ///< Its first few values or characters; empty for a picture.
};

/// Enough of a sample for a cell of a grid or a row of a table.
struct SampleSummary {
    std::string stage;  ///< The pipeline stage that it comes out of; empty as stored.
    SampleOrigin origin;
    std::optional<Error> error;
    std::vector<FieldSummary> fields;
    Picture picture;  ///< Of its first field that has one, like the next two.
    std::string pictureField;
    Shape pictureExtent;  ///< Height and width before shrinking.
    bool denormalised = false;
};

/// Answers views' questions about what samples hold, which no event says. It reads and decodes, so call it from a pool.
class Contents {
public:
    Contents(std::shared_ptr<const Dataset> dataset, LoaderSettings settings, Tokenizer::Pointer tokenizer = nullptr)
        : dataset_(std::move(dataset)), settings_(std::move(settings)), tokenizer_(std::move(tokenizer)) {}

    const Dataset& dataset() const { return *dataset_; }
    /// Null if there is none.
    const Tokenizer::Pointer& tokenizer() const { return tokenizer_; }

    SampleSummary summarise(std::uint64_t index, int pictureSide, std::size_t mostValues = 8) const;
    /// The values and picture that collation got.
    SampleSummary summariseLoaded(std::uint32_t epoch, std::uint64_t index, int pictureSide) const;
    /// The sample after each stage.
    std::vector<SampleSummary> summariseStages(std::uint32_t epoch, std::uint64_t index, int pictureSide) const;
    /// Of the samples of a batch, in slot order.
    BatchText textOf(const std::vector<std::uint64_t>& samples) const;

private:
    SampleSummary summariseFields(const StagedSample& sample, bool targetsFit, int pictureSide,
                                  std::size_t mostValues = 8) const;
    std::string valueOf(const Field& field, std::span<const Field> all, std::size_t mostValues) const;

    std::shared_ptr<const Dataset> dataset_;
    LoaderSettings settings_;
    Tokenizer::Pointer tokenizer_;
};

}  // namespace loaderscope::inline workbench
