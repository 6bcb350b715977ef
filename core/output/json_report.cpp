#include "core/output/json_report.h"

#include <nlohmann/json.hpp>

namespace loaderscope::inline output {
namespace {

using Json = nlohmann::ordered_json;

void addFrame(const StackFrame& frame, const std::string& role, Json& frames) {
    Json& entry = frames.emplace_back();
    entry["file"] = frame.file;
    entry["line"] = frame.line;
    entry["function"] = frame.function;
    entry["role"] = role;
}

/// The line to blame comes first, then the other sites' lines, then the user's code that called them.
Json framesOf(const Finding& finding, const Catalog& catalog) {
    Json frames = Json::array();
    for (const FindingSite& site : finding.sites) {
        if (const StackFrame* frame = catalog.site(site.at.stack)) addFrame(*frame, site.role, frames);
    }
    for (const FindingSite& site : finding.sites) {
        for (const StackFrame& frame : catalog.frames(site.at.stack)) {
            if (frame.isUser && &frame != catalog.site(site.at.stack)) addFrame(frame, site.role + ", caller", frames);
        }
    }
    return frames;
}

Json toJson(const Finding& finding, const Catalog& catalog) {
    Json json;
    json["kind"] = finding.kind;
    json["severity"] = std::string(nameOf(finding.severity));
    json["title"] = finding.title;
    json["message"] = finding.message;
    json["fix"] = finding.fix;
    json["frames"] = framesOf(finding, catalog);
    json["samples"] = finding.samples;
    if (!finding.file.empty()) json["file"] = finding.file;
    if (!finding.cause.empty()) json["cause"] = finding.cause;
    json["event"] = finding.at.sequence;
    json["figures"] = Json::array();
    for (const FindingFigure& figure : finding.figures) {
        Json& entry = json["figures"].emplace_back();
        entry["label"] = figure.label;
        entry["value"] = figure.value;
    }
    return json;
}

Json toJson(const event::SpaceDeclared& gpu, const GpuPeak& peak, const Catalog& catalog) {
    Json sites = Json::array();
    for (const GpuPeak::Share& share : peak.largest) {
        const StackFrame* site = catalog.site(share.stack);
        addFrame(site ? *site : StackFrame(), "Allocated", sites);
        sites.back()["bytes"] = share.bytes;
    }
    return {{"device", gpu.name},
            {"peak_allocated_bytes", peak.bytes},
            {"peak_reserved_bytes", peak.mostReservedBytes},
            {"sites", std::move(sites)}};
}

Json hotLinesOf(const Report& report) {
    constexpr std::size_t mostLines = 50;
    constexpr std::array<const char*, ElapsedTime::activities> keys{"computing", "io", "interpreter_lock",
                                                                    "other_thread", "core"};
    Json lines = Json::array();
    for (const HotLine& line : report.loading.profile().hotLines(report.catalog)) {
        if (lines.size() == mostLines) break;
        Json& entry = lines.emplace_back(Json{{"file", line.frame->file},
                                              {"line", line.frame->line},
                                              {"function", line.frame->function},
                                              {"share", line.share},
                                              {"is_user", line.frame->isUser},
                                              {"samples", line.time.samples}});
        for (std::size_t activity = 0; activity < keys.size(); ++activity)
            entry["split"][keys.at(activity)] = line.time.byActivity.at(activity) / std::max(line.time.totalNs(), 1.0);
    }
    return lines;
}

}  // namespace

void addFindings(const Report& report, Json& object) {
    Json findings = Json::array();
    for (const Finding& finding : report.verdict.findings) findings.push_back(toJson(finding, report.catalog));
    Json kinds = Json::array();
    Json reasons = Json::object();
    for (const NotMeasured& entry : report.verdict.notMeasured) {
        kinds.push_back(entry.kind);
        reasons[entry.kind] = entry.reason;
    }
    object["findings"] = std::move(findings);
    object["not_measured"] = std::move(kinds);
    object["not_measured_reasons"] = std::move(reasons);
    object["partly_measured"] = Json::array();
    for (const PartlyMeasured& entry : report.verdict.partlyMeasured) {
        const std::optional<double> share = entry.share();
        object["partly_measured"].push_back(
            {{"kind", entry.kind}, {"share", share ? Json(*share) : Json()}, {"why", entry.why}});
    }
    object["gpu_peaks"] = Json::array();
    for (const auto& [space, peak] : report.gpuPeaks)
        object["gpu_peaks"].push_back(toJson(*report.catalog.space(space), peak, report.catalog));
    object["hot_lines"] = hotLinesOf(report);
    object["missing_ranks"] = report.catalog.missingRanks();
    object["notices"] = report.catalog.noticesAndGaps();
}

}  // namespace loaderscope::inline output
