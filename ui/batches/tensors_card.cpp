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

std::size_t shownSlot(const RunViewState& run) {
    return run.batch && run.selection.batch == run.batch->record.start.batch ? run.selection.slot.value_or(0) : 0;
}

TensorsCard::TensorsCard(Workbench& workbench, std::function<void(const std::string&)> onChosen)
    : RunView(workbench, "Tensors", Backdrop::Card), onChosen_(std::move(onChosen)) {
    setMinimumSize(380, 130);
}

void TensorsCard::setChosen(const std::string& field) {
    if (std::exchange(chosen_, field) != field) update();
}

double TensorsCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    if (!run.values || run.values->values->fields().empty()) {
        drawHint(painter, area,
                 !run.batch   ? "A batch's tensors are listed here."
                 : run.values ? "This batch holds no tensors or text."
                              : qs(run.valuesAbsence));
        return 0;
    }
    double y = area.top();
    for (const CapturedField& field : run.values->values->fields()) {
        const CapturedTensor& tensor = field.parts[shownSlot(run) < field.parts.size() ? shownSlot(run) : 0];
        const std::array<std::pair<QString, QColor>, 3> notes{{{qs(placementOfCaptured(tensor)), theme().muted},
                                                               {qs(sharingOfCaptured(field)), theme().teal},
                                                               {qs(shortfallOfCaptured(tensor)), theme().warning}}};
        double height = 30;
        for (const auto& [text, ink] : notes)
            height += text.isEmpty() ? 0 : paragraphHeight(area.width(), text, Face::Small, 3);
        const QRectF box(area.left() - 8, y, area.width() + 16, height);
        y += height + 2;
        if (!isShown(box)) continue;
        if (field.name() == chosen_) fillRounded(painter, box, withAlpha(theme().accent, 0.12), 6);
        const QRectF title(area.left(), box.top() + 4, area.width(), 20);
        const double used = drawText(painter, title.adjusted(0, 0, -title.width() / 2, 0), qs(field.name()),
                                     Face::Strong, theme().text);
        const QString type = qs(typeOfCaptured(field, tensor));
        drawText(painter, title.adjusted(used + 10, 0, 0, 0), type, Face::MonoSmall, theme().text);
        QString description = qs(field.name()) + ": " + type;
        for (QPointF corner = title.bottomLeft(); const auto& [text, ink] : notes) {
            if (text.isEmpty()) continue;
            corner.ry() += drawParagraph(painter, corner, area.width(), text, Face::Small, ink, 3);
            description += "\n" + text;
        }
        addHotspot({box, description, [this, name = field.name()] { onChosen_(name); }});
    }
    return y - area.top();
}

}  // namespace loaderscope::ui
