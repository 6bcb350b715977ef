#pragma once

#include "core/workbench/dataset/sample_contents.h"
#include "core/workbench/dataset/tensor_slice.h"
#include "ui/widgets/canvas.h"

namespace loaderscope::ui {

enum class FieldView { Picture, Frames, Classes, HeatMap, Sound, Tokens, Numbers, Chat, Json, Text, Bytes };

/// What the sample viewer is pointed at.
struct ShownField {
    std::shared_ptr<const SampleContents> contents;
    std::size_t position = 0;
    FieldView view = FieldView::Bytes;
    TensorSlice slice{Shape()};
    std::optional<int> channel;

    /// Null for a sample without fields.
    const Field* stored() const;
    /// Null for text and other bytes.
    const Field* numbers() const;
    const FieldContents& details() const { return contents->fields[position]; }
    /// The field's own, or else its record's. Null if neither is JSON.
    const std::string* json() const;
    Plane plane() const;
    bool isPictured() const { return view <= FieldView::HeatMap; }
    /// Those that suit it, the best first.
    std::vector<FieldView> views() const;
    /// "float32 [3, 4], 0 to 1.5, mean 0.7"
    QString summary() const;
    /// One of its numbers, with every digit.
    QString exactValue(std::int64_t offset) const;

    bool operator==(const ShownField&) const = default;
};

/// One way to look at a field.
class SamplePane : public Canvas {
public:
    explicit SamplePane(const QString& name) : Canvas(name, Backdrop::Panel) {}

    virtual void present(const ShownField& shown) = 0;
    /// The value that is pointed at, or else a summary.
    virtual QString status() const = 0;
    /// The chosen values, or else all of them, for the clipboard.
    virtual QString valueText() const = 0;

    std::function<void()> onStatusChanged;
};

}  // namespace loaderscope::ui
