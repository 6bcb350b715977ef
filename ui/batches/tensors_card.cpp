#include "ui/batches/tensors_card.h"

#include <fmt/format.h>

namespace loaderscope::ui {
namespace {

std::string typeOfCaptured(const CapturedField& field, const CapturedTensor& tensor) {
    std::string type = tensor.isText() ? "text" : tensor.dtype + " " + formatShape(tensor.shape);
    if (!field.isList()) return type;
    return fmt::format("list of {}; [{}] is {}", formatCount(field.parts.size()), tensor.slot.value_or(0), type);
}

/// The stride of an axis of one element means nothing.
bool isInCOrder(const CapturedTensor& tensor) {
    if (!elementCount(tensor.shape) || tensor.strides.size() != tensor.shape.size()) return false;
    const Shape expected = contiguousStrides(tensor.shape);
    for (std::size_t axis = 0; axis < expected.size(); ++axis) {
        if (tensor.shape[axis] > 1 && tensor.strides[axis] != expected[axis]) return false;
    }
    return true;
}

std::string placementOfCaptured(const CapturedTensor& tensor) {
    if (tensor.isText()) return {};
    std::string text = tensor.device;
    if (!tensor.strides.empty())
        text +=
            fmt::format(", strides {}{}", formatShape(tensor.strides), isInCOrder(tensor) ? "" : ", not contiguous");
    if (tensor.storage != 0)
        text += fmt::format(", offset {} in a storage of {}", formatCount(tensor.storageOffset),
                            formatBytes(tensor.storageBytes));
    return text;
}

std::string sharingOfCaptured(const CapturedField& field) {
    std::vector<std::string> remarks;
    if (field.storageCount > 0 && field.storageCount < field.parts.size())
        remarks.push_back(
            fmt::format("Its {} tensors lie in {}.", field.parts.size(), formatCount(field.storageCount, "storage")));
    if (!field.sharesWith.empty())
        remarks.push_back(fmt::format("Shares storage with {}.", fmt::join(field.sharesWith, ", ")));
    return fmt::format("{}", fmt::join(remarks, " "));
}

std::string shortfallOfCaptured(const CapturedTensor& tensor) {
    if (tensor.isWhole() || !elementCount(tensor.shape).value_or(1)) return {};
    if (!tensor.hasData) return "Its values were not copied: a GPU is read only while the program is paused.";
    const std::int64_t step = std::ranges::max(tensor.steps);
    return step > 1 ? fmt::format("Preview: one in {} rows and columns, {}.", step, formatShape(tensor.keptShape))
                    : fmt::format("Preview: the first {}.", formatShape(tensor.keptShape));
}

}  // namespace

TensorsCard::TensorsCard(Workbench& workbench, std::function<void(const std::string&)> onChosen)
    : RowCard(workbench, "Tensors", Backdrop::Card), onChosen_(std::move(onChosen)) {
    setMinimumSize(380, 130);
    rowView().leaveFocusOnClick();
}

void TensorsCard::setChosen(const std::string& field) {
    rowView().select(qs(chosen_ = field));
}

void TensorsCard::present(const ViewStatePointer& viewState) {
    RowCard::present(viewState);
    const RunViewState& run = *viewState->run;
    if (!run.values) return showRows({}, run.batch ? qs(run.valuesAbsence) : "A batch's tensors are listed here.");
    std::vector<Row> rows;
    for (const CapturedField& field : run.values->values->fields()) {
        const CapturedTensor& tensor = field.parts[run.shownSlot() < field.parts.size() ? run.shownSlot() : 0];
        const QString type = qs(typeOfCaptured(field, tensor));
        RowLook look{.key = qs(field.name()),
                     .description = qs(field.name()) + ": " + type,
                     .cells = {{qs(field.name()), Face::Strong},
                               {qs(placementOfCaptured(tensor)), Face::Small, &Theme::muted, {}, 3},
                               {qs(sharingOfCaptured(field)), Face::Small, &Theme::teal, {}, 3},
                               {qs(shortfallOfCaptured(tensor)), Face::Small, &Theme::warning, {}, 3}},
                     .aside = {type, Face::MonoSmall}};
        for (const Cell& note : std::span(look.cells).subspan(1))
            look.description += note.text.isEmpty() ? "" : "\n" + note.text;
        rows.push_back({std::move(look), std::bind_front(onChosen_, field.name())});
    }
    showRows(std::move(rows), "This batch holds no tensors or text.");
    rowView().select(qs(chosen_));
}

}  // namespace loaderscope::ui
