#pragma once

#include "core/workbench/dataset/annotations.h"
#include "core/workbench/program/batch_values.h"
#include "core/workbench/text/batch_text.h"

namespace loaderscope::inline workbench {

/// How a recorded program has said that its batch is to be read. It is blank where that is missing or damaged.
struct BatchReading {
    static BatchReading of(const BatchValues& values);

    BatchText text;
    FieldHints hints;
};

}  // namespace loaderscope::inline workbench
