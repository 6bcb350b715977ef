#include "core/output/exports/exports.h"
#include "core/views/ownership/ownership_graph.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline output {
namespace {

/// For the inside of quotes, where Graphviz gives a meaning to backslashes and to HTML's entities.
std::string asDotText(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        if (letter == '"' || letter == '\\') escaped += '\\';
        if (letter == '&')
            escaped += "&amp;";
        else
            escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
    return escaped;
}

std::string dotOfGraph(const OwnershipGraph& graph, std::string_view title) {
    constexpr const char* shapes[] = {"box", "ellipse", "box3d"};
    constexpr const char* verbs[] = {"owns", "shares", "borrows", "dangles", "freed", "freed again"};
    std::string dot =
        fmt::format("digraph ownership {{\n  graph [rankdir=LR, labelloc=t, fontname=Helvetica, label=\"{}\"];\n"
                    "  node [fontname=Helvetica];\n  edge [fontname=Helvetica];\n",
                    asDotText(title));
    for (const GraphNode& node : graph.nodes) {
        dot += fmt::format("  n{} [label=\"{}\\n{}\", shape={}{}{}];\n", &node - graph.nodes.data(),
                           asDotText(node.title), asDotText(node.subtitle), shapes[static_cast<int>(node.column)],
                           node.faulty ? ", color=red" : "", node.ended ? ", style=dashed" : "");
    }
    for (const GraphEdge& edge : graph.edges) {
        const bool isFault = edge.kind == EdgeKind::Dangles || edge.kind == EdgeKind::FreedAgain;
        dot +=
            fmt::format("  n{} -> n{} [label=\"{}{}\"{}{}];\n", edge.from, edge.to, verbs[static_cast<int>(edge.kind)],
                        edge.inferred ? " (inferred)" : "", isFault ? ", color=red" : "",
                        edge.kind == EdgeKind::Borrows || edge.inferred ? ", style=dotted" : "");
    }
    return dot + "}\n";
}

}  // namespace

Result<std::string> ownershipAsDot(RunIndex& run, std::optional<std::uint64_t> batch) {
    run.catchUp();
    const History& history = run.history();
    const std::vector<Finding> findings = run.verdict().findings;
    const auto finding = std::ranges::find_if(findings, [](const Finding& any) { return any.node != NodeId::None; });
    const BatchLife* life = history.deliveries().empty() ? nullptr : history.batch(history.deliveries().back());
    if (batch) life = history.batchNumbered(*batch);
    if (batch && (!life || !life->delivered))
        return fail({.cause = fmt::format("the run delivers no batch {}", *batch), .fix = "choose a lower --batch"});

    const bool showsFinding = !batch && finding != findings.end();
    run.moveTo(showsFinding ? finding->at.sequence : life ? life->delivered->sequence : history.head().sequence);
    const std::string moment = showsFinding ? finding->title
                               : life       ? fmt::format("batch {}", life->start.number)
                                            : "the end of the run";
    return dotOfGraph(queryOwnership(run, showsFinding ? finding->node : NodeId::None, {}, {}),
                      fmt::format("{}: {}", run.catalog().source.title, moment));
}

}  // namespace loaderscope::inline output
