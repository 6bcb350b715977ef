#pragma once

#include "core/views/batches/batch_detail.h"
#include "core/workbench/dataset/sample_contents.h"
#include "core/workbench/program/batch_reading.h"

namespace loaderscope::inline workbench {

/// A recorded batch's values, ready to be shown.
struct BatchPreview {
    struct Card {
        Picture picture;
        std::string text;    ///< Its first values, where there is no picture.
        std::string extent;  ///< In the place of its shape, for a clip of sound.
        std::string label;   ///< Of another field that is a single number or a short text.
    };

    BatchPreview(std::unique_ptr<const BatchValues> captured, const BatchDetail& batch);

    SampleContents contentsOf(std::size_t slot) const;
    bool hasText() const { return !reading.text.rows.empty(); }

    std::unique_ptr<const BatchValues> values;
    BatchReading reading;
    std::string field;        ///< The one that the cards show: the largest picture, or else the largest.
    std::vector<Card> cards;  ///< By slot; very large batches have fewer.
    std::string colouring;    ///< How values became colours, as a sentence. Empty if they are the colours.

private:
    std::vector<Field> fieldsOf(std::size_t slot, const CapturedField* leftOut) const;
    std::optional<std::uint64_t> rateOf(std::size_t slot) const;
    void addTextCards();

    std::map<std::size_t, std::uint64_t> rates_;  ///< By slot, where a clip is in its sample as it was read.
};

}  // namespace loaderscope::inline workbench
