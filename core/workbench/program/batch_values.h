#pragma once

#include "core/datasets/sample.h"
#include "core/trace/events/fields.h"

namespace loaderscope::inline workbench {

/// A tensor or text as a recorded program's loop got it. See core/base/wire/pause_control.h.
struct CapturedTensor {
    std::string name;
    std::string dtype;
    std::uint64_t itemBytes = 0;
    Shape shape;
    Shape strides;
    std::string device;
    std::uint64_t storage = 0;  ///< Its address; 0 if unknown.
    std::uint64_t storageBytes = 0;
    std::uint64_t storageOffset = 0;  ///< In elements.
    std::optional<std::uint32_t> slot;
    bool hasData = false;
    Shape keptShape;
    Shape steps;
    LOADERSCOPE_FIELDS(name, dtype, itemBytes, shape, strides, device, storage, storageBytes, storageOffset, slot,
                       hasData, keptShape, steps)

    ByteSpan data;

    bool isText() const { return dtype == "string"; }
    bool isWhole() const { return hasData && keptShape == shape; }
    /// One place of its first axis, which must have been kept.
    Field row(std::size_t index) const;
};

/// All that a program hands over at once.
struct CapturedTensors {
    bool isWhole = false;
    std::string mean;
    std::string deviation;
    std::vector<CapturedTensor> tensors;
    std::string about;  ///< JSON that says how to read them. See docs/contributing/trace-format.md.
    LOADERSCOPE_FIELDS(isWhole, mean, deviation, tensors, about)
};
/// Their data stays in `bytes`.
Result<CapturedTensors> readCapturedTensors(ByteSpan bytes);

/// One tensor for the whole batch, or a list with one for each sample.
struct CapturedField {
    std::vector<CapturedTensor> parts;
    std::size_t storageCount = 0;
    std::vector<std::string> sharesWith;  ///< Other fields that lie in one of its storages.

    const std::string& name() const { return parts.front().name; }
    bool isList() const { return parts.front().slot.has_value(); }
};

/// The values of one batch of a recorded program.
class BatchValues {
public:
    /// `samples` is 0 where the run did not mark them.
    static Result<std::unique_ptr<BatchValues>> read(Bytes bytes, std::size_t samples);

    /// Otherwise its larger tensors are thinned or cut.
    bool isWhole() const { return isWhole_; }
    const std::vector<CapturedField>& fields() const { return fields_; }
    std::size_t sampleCount() const { return sampleCount_; }
    const std::string& about() const { return about_; }
    /// By channel; both are empty if no normalisation was found.
    const std::vector<double>& mean() const { return mean_; }
    const std::vector<double>& deviation() const { return deviation_; }

    /// The sample's part of the field, or all of it if it is not by sample. Absent if that was not copied.
    std::optional<Field> valuesOf(const CapturedField& field, std::size_t slot) const;
    bool isBySample(const CapturedField& field) const;

private:
    void noteSharing();

    Bytes bytes_;
    std::string about_;
    bool isWhole_ = false;
    std::vector<CapturedField> fields_;
    std::size_t sampleCount_ = 0;
    std::vector<double> mean_;
    std::vector<double> deviation_;
};

}  // namespace loaderscope::inline workbench
