#include "ui/shell/inspector_panel.h"

#include "ui/widgets/editor.h"

namespace loaderscope::ui {
namespace {

constexpr double inspectorRowHeight = 21;
constexpr std::size_t mostFieldsListed = 24;

QRectF takeTop(QRectF& rest, double height) {
    const QRectF taken(rest.topLeft(), QSizeF(rest.width(), height));
    rest.moveTop(taken.bottom());
    return taken;
}

void paintSectionHeading(QPainter& painter, QRectF& rest, const QString& heading) {
    drawText(painter, takeTop(rest, 24), heading.toUpper(), Face::Heading, theme().muted);
}

/// Returns its box.
QRectF paintExcerpt(QPainter& painter, QRectF& rest, const SourceExcerpt& source) {
    constexpr double pitch = 18;
    const QRectF box = takeTop(rest, pitch * static_cast<double>(source.lines.size()) + 10).adjusted(-4, 0, 4, 0);
    fillRounded(painter, box, theme().background, 6);
    std::size_t indent = std::string::npos;
    for (const std::string& line : source.lines) indent = std::min(indent, line.find_first_not_of(" \t"));
    QRectF row(box.left(), box.top() + 5, box.width(), pitch);
    for (std::uint32_t number = source.firstLine; const std::string& line : source.lines) {
        const bool blamed = number == source.line;
        if (blamed) painter.fillRect(row, withAlpha(theme().warning, 0.22));
        drawText(painter, {row.topLeft(), QSizeF(28, pitch)}, QString::number(number++), Face::MonoSmall, theme().muted,
                 Qt::AlignRight);
        drawText(painter, row.adjusted(36, 0, -4, 0), qs(line.substr(std::min(indent, line.size()))), Face::MonoSmall,
                 blamed ? theme().text : theme().muted);
        row.translate(0, pitch);
    }
    takeTop(rest, 4);
    return box;
}

void paintLabelAndValue(QPainter& painter, const QRectF& line, const InspectionRow& row, bool isLink) {
    const QString value = qs(row.value);
    const double labelRoom = std::max(line.width() * 0.45, line.width() - textWidth(value, Face::Mono) - 10);
    const double used = drawText(painter, {line.topLeft(), QSizeF(labelRoom, line.height())}, qs(row.label),
                                 Face::Small, theme().muted);
    drawText(painter, line.adjusted(used + 8, 0, 0, 0), value, Face::Mono, isLink ? theme().accent : theme().text,
             Qt::AlignRight, Qt::ElideMiddle);
}

}  // namespace

InspectorPanel::InspectorPanel(Workbench& workbench, std::function<void(const std::string&)> openDataFile)
    : RunView(workbench, "Inspector", Backdrop::Panel), openDataFile_(std::move(openDataFile)),
      stored_(*this, workbench.pool(), 8), stages_(*this, workbench.pool(), 8) {}

void InspectorPanel::present(const ViewStatePointer& viewState) {
    if (shownRun() && shownRun()->selection.kind != viewState->run->selection.kind) scrollToTop();
    RunView::present(viewState);
    setAccessibleDescription(qs(viewState->run->inspection.title));
}

QString InspectorPanel::text() const {
    if (!shownRun()) return {};
    std::string text = shownRun()->inspection.title + "\n";
    for (const InspectionSection& section : shownRun()->inspection.sections) {
        for (const std::string& part : {section.heading, section.text}) text += part.empty() ? "" : part + "\n";
        for (const InspectionRow& row : section.rows) text += row.label + "\t" + row.value + "\n";
    }
    return qs(text);
}

void InspectorPanel::openSource() {
    if (!shownRun()) return;
    const ProgramView& program = shownRun()->program;
    std::optional<SourcePlace> place;
    for (const InspectionSection& section : shownRun()->inspection.sections) {
        for (const InspectionRow& row : section.rows) {
            if (row.place && (!place || row.place == shownRun()->selection.frame)) place = row.place;
        }
    }
    if (program.source && program.currentLine > 0 && !shownRun()->selection.frame)
        place = {program.sourcePath, program.currentLine};
    Editor::of(*this).open(place.value_or(SourcePlace{program.sourcePath, 1}), program.sourceFolder);
}

double InspectorPanel::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const ContentCache<SampleSummary>::Pass storedPass(stored_, run.dataset.contents);
    const ContentCache<std::vector<SampleSummary>>::Pass stagesPass(stages_, run.dataset.contents);
    QRectF rest = area.translated(0, 13);
    takeTop(rest, drawParagraph(painter, rest.topLeft(), rest.width(), qs(run.inspection.title), Face::Title,
                                theme().text, 3) +
                      8);

    const Selection& selection = run.selection;
    const bool hasContents = selection.kind == Selection::Kind::Sample && selection.sample && run.dataset.contents;
    const bool inBatch =
        hasContents && run.workspace != Workspace::Data && run.batch && run.batch->slotOf(*selection.sample);
    if (hasContents && !inBatch) paintStored(painter, rest, *selection.sample);
    for (const InspectionSection& section : run.inspection.sections) {
        paintSection(painter, rest, section);
        if (inBatch && &section == &run.inspection.sections.front())
            paintStages(painter, rest, run.batch->record.start.epoch, *selection.sample);
    }
    return rest.top() - area.top();
}

void InspectorPanel::paintSection(QPainter& painter, QRectF& rest, const InspectionSection& section) {
    if (!section.heading.empty()) paintSectionHeading(painter, rest, qs(section.heading));
    if (!section.text.empty()) {
        using Tone = InspectionSection::Tone;
        const QColor ink = section.tone == Tone::Fix     ? theme().accent
                           : section.tone == Tone::Fault ? theme().fault
                                                         : theme().text;
        takeTop(rest, drawParagraph(painter, rest.topLeft(), rest.width(), qs(section.text), Face::Body, ink) + 2);
    }
    if (section.source) {
        addHotspot(editorHotspot(*this, paintExcerpt(painter, rest, *section.source),
                                 {section.source->file, section.source->line}, shownRun()->program.sourceFolder));
    }
    for (const InspectionRow& row : section.rows) paintRow(painter, rest, row);
    takeTop(rest, 10);
}

void InspectorPanel::paintRow(QPainter& painter, QRectF& rest, const InspectionRow& row) {
    const bool wraps = !row.place && !row.label.empty() &&
                       textWidth(qs(row.label), Face::Small) + textWidth(qs(row.value), Face::Mono) + 10 > rest.width();
    const QRectF line = takeTop(rest, inspectorRowHeight * (wraps ? 1.8 : 1));
    if (!isShown(line)) return;
    if (row.place) return paintFrameRow(painter, line, row, *row.place);
    Hotspot spot{line, qs(row.label + ": " + row.value), row.link ? selecting(*row.link) : nullptr};
    // Where the dataset is open, the Data workspace has the sample already.
    if (row.isDataFile && !shownRun()->dataset.contents) {
        spot.name += "\nOpen it in the Data workspace";
        spot.activate = std::bind_front(openDataFile_, row.value);
    }
    if (wraps) {
        const double indent = line.height() - inspectorRowHeight;
        drawText(painter, line.adjusted(0, 0, 0, -indent), qs(row.label), Face::Small, theme().muted);
        paintLabelAndValue(painter, line.adjusted(0, indent, 0, 0), {"", row.value}, spot.activate != nullptr);
    } else {
        paintLabelAndValue(painter, line, row, spot.activate != nullptr);
    }
    addHotspot(std::move(spot));
}

void InspectorPanel::paintFrameRow(QPainter& painter, const QRectF& line, const InspectionRow& row,
                                   const SourcePlace& place) {
    const QRectF button(line.right() - editorGlyphWidth, line.top(), editorGlyphWidth, line.height());
    const QRectF words = line.adjusted(0, 0, -editorGlyphWidth, 0);
    Selection selection = shownRun()->selection;
    if (std::exchange(selection.frame, place) == place)
        fillRounded(painter, line.adjusted(-4, 0, 4, 0), withAlpha(theme().accent, 0.16), 4);
    paintLabelAndValue(painter, words, row, true);
    drawEditorGlyph(painter, button);
    addHotspot({words, qs(row.label + ": " + row.value), selecting(selection)});
    addHotspot(editorHotspot(*this, button, place, shownRun()->program.sourceFolder));
}

void InspectorPanel::paintStored(QPainter& painter, QRectF& rest, std::uint64_t sample) {
    const int side = pictureSideFor(*this, rest.width());
    const auto summary = stored_.find({sample, static_cast<std::uint64_t>(side)},
                                      [=](const Contents& contents) { return contents.summarise(sample, side); });
    if (!summary) return;
    if (summary->error)
        paintSection(painter, rest, {.text = summary->error->describe(), .tone = InspectionSection::Tone::Fault});
    if (const Picture& picture = summary->picture; !picture.empty()) {
        const double height =
            std::clamp(rest.width() * picture.height / picture.width, 40.0, std::min(210.0, this->height() * 0.42));
        drawPicture(painter, fitted(QSizeF(picture.width, picture.height), takeTop(rest, height)), picture);
        takeTop(rest, 10);
    }
    for (const FieldSummary& field :
         std::span(summary->fields).first(std::min(summary->fields.size(), mostFieldsListed))) {
        paintRow(painter, rest, {field.name, field.value.empty() ? field.type : field.type + " = " + field.value});
    }
    if (summary->fields.size() > mostFieldsListed)
        paintRow(painter, rest, {"and", formatCount(summary->fields.size() - mostFieldsListed, "more field")});
}

void InspectorPanel::paintStages(QPainter& painter, QRectF& rest, std::uint32_t epoch, std::uint64_t sample) {
    constexpr std::size_t columns = 3;
    const double width = (rest.width() + 8) / columns - 8;
    const int side = pictureSideFor(*this, width);
    const auto stages = stages_.find({epoch, sample, static_cast<std::uint64_t>(side)}, [=](const Contents& contents) {
        return contents.summariseStages(epoch, sample, side);
    });
    if (!stages || stages->back().error) return;
    if (stages->back().picture.empty()) {
        InspectionSection values{"Values"};
        for (const FieldSummary& field : stages->back().fields) values.rows.push_back({field.name, field.value});
        return paintSection(painter, rest, values);
    }
    paintSectionHeading(painter, rest, "Through the pipeline");
    QRectF line;
    for (std::size_t index = 0; index < stages->size(); ++index) {
        const SampleSummary& stage = (*stages)[index];
        if (index % columns == 0) line = takeTop(rest, width * 0.8 + 42);
        const QRectF cell(line.left() + static_cast<double>(index % columns) * (width + 8), line.top(), width,
                          width * 0.8);
        if (!stage.picture.empty())
            drawPicture(painter, fitted(QSizeF(stage.picture.width, stage.picture.height), cell), stage.picture);
        const QRectF caption(cell.left(), cell.bottom() + 3, width, 16);
        drawText(painter, caption, qs(stage.stage), Face::Small, theme().text, Qt::AlignHCenter);
        drawText(painter, caption.translated(0, 15), qs(formatExtent(stage.pictureExtent)), Face::MonoSmall,
                 theme().muted, Qt::AlignHCenter);
        const auto field = std::ranges::find(stage.fields, stage.pictureField, &FieldSummary::name);
        if (field != stage.fields.end())
            addHotspot({cell, qs("After " + stage.stage + ": " + field->type +
                                 (stage.denormalised ? ", de-normalised for display" : ""))});
    }
    takeTop(rest, 4);
}

}  // namespace loaderscope::ui
