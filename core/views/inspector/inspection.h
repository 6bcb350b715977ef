#pragma once

#include "core/trace/state/state.h"
#include "core/views/batches/batch_detail.h"
#include "core/views/selection.h"

namespace loaderscope::inline views {

struct Baseline;

struct InspectionRow {
    std::string label;
    std::string value;
    std::optional<Selection> link;
    std::optional<SourcePlace> place;  ///< Of a stack's frame.
    bool isDataFile = false;           ///< The value is a path that can be opened as a dataset.
};

struct SourceExcerpt {
    std::string file;
    std::uint32_t line = 0;
    std::uint32_t firstLine = 0;
    std::vector<std::string> lines;
};

struct InspectionSection {
    enum class Tone { Plain, Fix, Fault };

    std::string heading;
    std::string text;
    Tone tone = Tone::Plain;
    std::optional<SourceExcerpt> source;
    std::vector<InspectionRow> rows;
};

/// What the inspector says about the selection.
struct Inspection {
    std::string title;
    std::vector<InspectionSection> sections;
};

/// A call stack, without its source. It has only a heading if the stack is unknown.
InspectionSection inspectStack(const RunIndex& run, std::string heading, StackId stack);

Inspection inspectBatch(const RunIndex& run, const BatchDetail& batch);
Inspection inspectSlot(const BatchDetail& batch, std::uint32_t slot);
Inspection inspectNode(const RunIndex& run, NodeId node);
/// `baseline` may be null.
Inspection inspectOwner(const RunIndex& run, const std::string& key, const Baseline* baseline);
/// The owners that keep a block alive. It is empty if the account has none for it.
InspectionSection explainByOwner(const RunIndex& run, NodeId block);
Inspection inspectFinding(const RunIndex& run, const Finding& finding);
Inspection inspectEvent(const RunIndex& run);

/// The rows that say where a sample is stored.
std::vector<InspectionRow> originRows(const std::string& file, std::optional<std::uint64_t> offsetBytes,
                                      std::optional<std::uint64_t> sizeBytes);

}  // namespace loaderscope::inline views
