#include "ui/ownership/graph_card.h"

#include "ui/memory/role_colours.h"

#include <QPainterPath>
#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double columnTitleHeight = 22;
constexpr double indentWidth = 18;

LegendEntry styleOf(EdgeKind kind) {
    constexpr auto line = LegendEntry::Swatch::Line;
    switch (kind) {
    case EdgeKind::Owns: return {"owns", theme().accent, line, Qt::SolidLine};
    case EdgeKind::Shares: return {"shares", theme().teal, line, Qt::DotLine};
    case EdgeKind::Borrows: return {"borrows", theme().warning, line, Qt::DashDotLine};
    case EdgeKind::Dangles: return {"dangles", theme().fault, line, Qt::DashLine};
    case EdgeKind::Freed: return {"freed it", theme().muted, line, Qt::SolidLine};
    case EdgeKind::FreedAgain: break;
    }
    return {"freed it again", theme().fault, line, Qt::SolidLine};
}

/// An edge within a column is drawn like a branch of a tree, and one between columns as a curve.
QPainterPath routeOf(const QRectF& from, const QRectF& to, bool sameColumn) {
    if (sameColumn) {
        const double x = std::min(from.left() + indentWidth / 2, to.left() - 6);
        QPainterPath path(x < from.left() ? QPointF(from.left(), from.center().y())
                                          : QPointF(x, to.top() > from.top() ? from.bottom() : from.top()));
        path.lineTo(x, path.currentPosition().y());
        path.lineTo(x, to.center().y());
        path.lineTo(to.left(), to.center().y());
        return path;
    }
    const bool forwards = to.left() > from.left();
    const QPointF start(forwards ? from.right() : from.left(), from.center().y());
    const QPointF end(forwards ? to.left() : to.right(), to.center().y());
    const QPointF bend(std::clamp((end.x() - start.x()) / 2, -70.0, 70.0), 0);
    QPainterPath path(start);
    // It runs level for as long as it can, since its holder's row is empty in the columns that it crosses.
    path.lineTo(end.x() - 2 * bend.x(), start.y());
    path.cubicTo(path.currentPosition() + bend, end - bend, end);
    return path;
}

void paintEdge(QPainter& painter, const QRectF& from, const QRectF& to, const GraphEdge& edge, bool sameColumn) {
    const LegendEntry style = styleOf(edge.kind);
    const bool stressed = edge.highlighted || edge.kind == EdgeKind::Dangles || edge.kind == EdgeKind::FreedAgain;
    const QPainterPath path = routeOf(from, to, sameColumn);
    painter.strokePath(path, QPen(withAlpha(style.colour, stressed ? 1 : 0.7),
                                  edge.inferred ? 1
                                  : stressed    ? 2.4
                                                : 1.5,
                                  style.line));
    if (sameColumn || (edge.kind == EdgeKind::Owns && !edge.inferred)) return;
    const double y = from.center().y() + (to.center().y() < from.center().y() - 1 ? 3 : -17);
    drawTextIfItFits(painter, {from.right() + 6, y, to.left() - from.right() - 8, 15},
                     style.label + (edge.inferred ? ", inferred" : ""), Face::Small, style.colour);
}

}  // namespace

GraphCard::GraphCard(Workbench& workbench) : RunView(workbench, "Who holds what", Backdrop::Card) {
    setMinimumSize(420, 150);
}

void GraphCard::paintHeader(QPainter& painter, const QRectF& area) {
    drawLegend(
        painter, area,
        {styleOf(EdgeKind::Owns), styleOf(EdgeKind::Shares), styleOf(EdgeKind::Borrows), styleOf(EdgeKind::Dangles)});
}

double GraphCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const OwnershipGraph& graph = run.ownership->graph;
    if (graph.nodes.empty()) {
        drawHint(painter, area,
                 covers(run.evidence, Evidence::Ownership) ? "No object is alive at the cursor. Step to a batch."
                                                           : "Not measured: this trace declares no objects.");
        return 0;
    }
    const double gap = std::clamp(area.width() * 0.1, 56.0, 150.0);
    const double width = (area.width() - 2 * gap) / 3;
    mostRows_ = std::max(std::exchange(sizedForRun_, run.runNumber) == run.runNumber ? mostRows_ : 1, graph.rows);
    const double pitch = std::clamp(std::floor((area.height() - columnTitleHeight) / mostRows_), 28.0, 62.0);
    const auto leftOf = [&](GraphColumn column) { return area.left() + static_cast<int>(column) * (width + gap); };
    const auto boxOf = [&](const GraphNode& node) {
        const double indent = std::min(node.depth, 4) * indentWidth;
        return QRectF(leftOf(node.column) + indent, area.top() + columnTitleHeight + node.row * pitch, width - indent,
                      std::min(48.0, pitch - 5));
    };
    for (const auto& [column, title] : {std::pair{GraphColumn::Owners, "Owners"},
                                        {GraphColumn::Tensors, run.hasOwners ? "What they hold" : "Tensors and views"},
                                        {GraphColumn::Buffers, "Buffers"}}) {
        drawText(painter, {leftOf(column), area.top(), width, 16}, title, Face::Small, theme().muted);
    }
    for (const GraphEdge& edge : graph.edges) {
        const GraphNode& from = graph.nodes[edge.from];
        const GraphNode& to = graph.nodes[edge.to];
        if (isShown(boxOf(from) | boxOf(to)))
            paintEdge(painter, boxOf(from), boxOf(to), edge, from.column == to.column);
    }
    const bool selectionMoved = std::exchange(revealed_, run.selection.node) != run.selection.node;
    for (const GraphNode& node : graph.nodes) {
        const bool selected =
            node.owner.empty() ? node.count == 1 && node.id == run.selection.node : node.owner == run.selection.owner;
        if (selected && selectionMoved) scrollIntoView(boxOf(node));
        if (isShown(boxOf(node))) paintNode(painter, boxOf(node), node, selected);
    }
    return columnTitleHeight + graph.rows * pitch - 4;
}

void GraphCard::paintNode(QPainter& painter, const QRectF& box, const GraphNode& node, bool selected) {
    const bool folded = node.count > 1;
    if (folded) {
        fillRounded(painter, box.translated(3, 3), theme().panel, cardRadius);
        strokeRounded(painter, box.translated(3, 3), theme().border, cardRadius);
    }
    fillRounded(painter, box,
                node.ended     ? theme().panel
                : theme().dark ? theme().raised
                               : theme().background,
                cardRadius);
    if (selected) fillRounded(painter, box, withAlpha(theme().accent, 0.16), cardRadius);
    const QColor outline = node.faulty                    ? theme().fault
                           : selected || node.highlighted ? theme().accent
                           : node.ended                   ? theme().muted
                                                          : theme().border;
    strokeRounded(painter, box, outline, cardRadius, selected ? 2.5 : node.faulty || node.highlighted ? 1.5 : 1);

    if (node.role) fillRounded(painter, {box.left() + 3, box.top() + 5, 4, box.height() - 10}, colourOf(*node.role), 2);
    const bool oneLine = box.height() < 35;
    const QRectF title(box.left() + (node.role ? 13 : 10), box.center().y() - (oneLine ? 9 : 17),
                       box.width() - (node.fold.empty() ? 18 : 36), 18);
    const double used =
        drawText(painter, title, qs(node.title), Face::Strong, node.ended ? theme().muted : theme().text, Qt::AlignLeft,
                 node.isExpression ? Qt::ElideLeft : Qt::ElideRight);
    drawText(painter, oneLine ? title.adjusted(used + 8, 0, 0, 0) : title.translated(0, 16), qs(node.subtitle),
             Face::Small, theme().muted);
    const auto toggle = [this, fold = node.fold] { workbench().toggleFold(fold); };
    addHotspot({box, qs(node.title + ": " + node.subtitle),
                folded ? std::function<void()>(toggle)
                       : selecting(node.owner.empty() ? Selection::ofNode(node.id) : Selection::ofOwner(node.owner))});
    if (node.fold.empty()) return;
    const QRectF handle(box.right() - 26, box.top(), 26, box.height());
    drawText(painter, handle, folded ? "+" : "−", Face::Title, theme().muted, Qt::AlignHCenter);
    addHotspot({handle, (folded ? "Unfold " : "Fold nodes like ") + qs(node.title), toggle});
}

}  // namespace loaderscope::ui
