#pragma once

#include "core/workbench/dataset/sample_contents.h"
#include "core/workbench/program/batch_values.h"

namespace loaderscope::inline workbench {

/// A recorded batch's values, ready to be shown.
struct BatchPreview {
    struct Card {
        Picture picture;
        std::string text;   ///< Its first values, where there is no picture.
        std::string label;  ///< Of another field that is a single number or a short text.
    };

    explicit BatchPreview(std::unique_ptr<const BatchValues> captured);

    SampleContents contentsOf(std::size_t slot) const;

    std::unique_ptr<const BatchValues> values;
    std::string field;        ///< The one that the cards show: the largest.
    std::vector<Card> cards;  ///< By slot; very large batches have fewer.
    std::string colouring;    ///< How values became colours, as a sentence. Empty if they are the colours.
};

}  // namespace loaderscope::inline workbench
