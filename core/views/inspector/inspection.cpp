#include "core/views/inspector/inspection.h"

#include "core/trace/events/event.h"
#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

Shape stridesOfSample(const event::TensorDescribed& tensor, const SamplePlacement& place) {
    if (tensor.strides.size() != place.extent.size() + 1 || tensor.shape.empty())
        return place.strides.empty() ? contiguousStrides(place.extent) : place.strides;
    // pad_sequence puts the batch's axis second.
    Shape strides = tensor.strides;
    strides.erase(strides.begin() + (std::cmp_equal(tensor.shape.front(), tensor.samples.size()) ? 0 : 1));
    return strides;
}

constexpr std::size_t maxFrameRows = 4;
constexpr std::size_t maxListedRows = 12;

InspectionRow frameRow(std::string label, const StackFrame& frame) {
    InspectionRow row{std::move(label), placeName(frame)};
    if (!frame.file.empty() && frame.line > 0) row.place = {frame.file, frame.line};
    return row;
}

std::string workerText(std::optional<std::uint32_t> worker) {
    return worker ? std::to_string(*worker) : "the loop itself";
}

}  // namespace

InspectionSection inspectStack(const RunIndex& run, std::string heading, StackId stack) {
    InspectionSection section{.heading = std::move(heading)};
    const StackFrame* site = run.catalog().site(stack);
    if (!site) return section;
    for (const StackFrame& frame : run.catalog().frames(stack)) {
        if (frame.isUser == site->isUser && section.rows.size() < maxFrameRows)
            section.rows.push_back(frameRow(frame.function, frame));
    }
    return section;
}

std::vector<InspectionRow> originRows(const std::string& file, std::optional<std::uint64_t> offsetBytes,
                                      std::optional<std::uint64_t> sizeBytes) {
    std::vector<InspectionRow> rows;
    if (!file.empty()) rows.push_back({.label = "File", .value = file, .isDataFile = true});
    if (offsetBytes) rows.push_back({"Offset", "byte " + formatCount(*offsetBytes)});
    if (sizeBytes) rows.push_back({"Size", formatBytes(*sizeBytes)});
    return rows;
}

Inspection inspectBatch(const RunIndex& run, const BatchDetail& batch) {
    const BatchLife& record = batch.record;
    InspectionSection facts{.rows = {{"Epoch", std::to_string(record.start.epoch)},
                                     {"Worker", workerText(record.start.worker)},
                                     {"Holds", formatCount(batch.slots.size(), "sample")}}};
    const Catalog& catalog = run.catalog();
    const auto made = catalog.loaderStacks.find(record.start.loader);
    const StackFrame* maker = made == catalog.loaderStacks.end() ? nullptr : catalog.site(made->second);
    if (run.history().deliveriesByRank().size() > 1)
        facts.rows.insert(facts.rows.begin(), {"Rank", std::to_string(record.rank)});
    if (maker && maker->isUser)
        facts.rows.insert(facts.rows.begin(),
                          {{"Loader of", catalog.loaders.at(record.start.loader).name}, frameRow("Made at", *maker)});
    if (record.ready) facts.rows.push_back({"Loaded in", formatDuration(record.ready->timeNs - record.began.timeNs)});
    if (record.ready && record.delivered)
        facts.rows.push_back({"In the queue for", formatDuration(record.delivered->timeNs - record.ready->timeNs)});
    facts.rows.push_back(record.delivered ? InspectionRow{"The loop waited", formatDuration(record.waitNs)}
                                          : InspectionRow{"Delivered", "no"});
    if (record.loss) facts.rows.push_back({"Loss", fmt::format("{:.6g}", *record.loss)});
    if (record.isGuess) facts.rows.push_back({"Given to the model", "a guess, by its order"});
    Inspection inspection{fmt::format("Batch {}", formatCount(record.start.number)), {facts}};

    InspectionSection fields{.heading = "Fields"};
    for (const FieldDetail& field : batch.fields) {
        const NodeId node = field.tensor.object != NodeId::None ? field.tensor.object : field.tensor.block;
        if (fields.rows.size() < maxListedRows)
            fields.rows.push_back({field.tensor.field, tensorName(field.tensor), Selection::ofNode(node)});
    }
    InspectionSection failures{.heading = "Left out"};
    for (const event::SampleFailed& failed : batch.failures) {
        if (failures.rows.size() < maxListedRows)
            failures.rows.push_back(
                {failed.message, fmt::format("#{}", failed.sample), Selection::ofSample(failed.sample)});
    }
    for (const InspectionSection& section : {fields, failures}) {
        if (!section.rows.empty()) inspection.sections.push_back(section);
    }
    return inspection;
}

Inspection inspectSlot(const BatchDetail& batch, std::uint32_t slot) {
    const SlotDetail& detail = batch.slots.at(slot);
    const event::SampleRead& read = detail.read;
    InspectionSection facts{
        .rows = originRows(read.file, read.offsetBytes, read.bytes > 0 ? std::optional(read.bytes) : std::nullopt)};
    if (!read.key.empty()) facts.rows.push_back({"Key", read.key});
    facts.rows.insert(facts.rows.begin(), {"Used in", fmt::format("batch {}, slot {}", batch.record.start.number, slot),
                                           Selection::ofBatch(read.batch)});
    facts.rows.push_back({"Worker", workerText(batch.record.start.worker)});
    if (read.isSamplerPadding) facts.text = "The sampler repeats this sample so that every rank gets as many.";
    for (const StageTime& stage : detail.stages) facts.rows.push_back({stage.name, formatDuration(stage.totalNs)});
    Inspection inspection{fmt::format("Sample {}", formatCount(read.sample)), {facts}};

    for (const FieldDetail& field : batch.fields) {
        if (slot >= field.tensor.samples.size() || inspection.sections.size() > maxListedRows) continue;
        const SamplePlacement& place = field.tensor.samples[slot];
        InspectionSection section{
            .heading = "Field " + field.tensor.field,
            .rows = {{"Shape", fmt::format("{} {}", nameOf(field.tensor.dtype), formatShape(place.extent))}}};
        if (place.extent.size() > 1 && elementCount(place.extent))
            section.rows.push_back({"Strides", formatShape(stridesOfSample(field.tensor, place))});
        if (place.block != NodeId::None) {
            section.rows.push_back(
                {fmt::format("Buffer ({})", verbFor(place.relation)),
                 fmt::format("#{} + {} B", fmt::underlying(place.block), formatCount(place.offsetBytes)),
                 Selection::ofNode(place.block)});
        }
        if (place.slotBytes > place.dataBytes) {
            section.rows.push_back({"Padding", fmt::format("{} of {}", formatBytes(place.slotBytes - place.dataBytes),
                                                           formatBytes(place.slotBytes))});
        }
        inspection.sections.push_back(std::move(section));
    }
    return inspection;
}

Inspection inspectFinding(const RunIndex& run, const Finding& finding) {
    InspectionSection evidence{.text = finding.message};
    for (const FindingFigure& figure : finding.figures) evidence.rows.push_back({figure.label, figure.value});
    Inspection inspection{finding.title,
                          {evidence, {.text = "Fix: " + finding.fix + ".", .tone = InspectionSection::Tone::Fix}}};
    for (const FindingSite& site : finding.sites) {
        InspectionSection section = inspectStack(run, site.role, site.at.stack);
        if (!section.rows.empty()) inspection.sections.push_back(std::move(section));
    }
    InspectionSection samples{.heading = "Samples"};
    for (const std::uint64_t sample : finding.samples) {
        if (samples.rows.size() < maxListedRows)
            samples.rows.push_back({"Sample", fmt::format("#{}", sample), Selection::ofSample(sample)});
    }
    if (!samples.rows.empty()) inspection.sections.push_back(std::move(samples));
    return inspection;
}

Inspection inspectEvent(const RunIndex& run) {
    if (run.eventCount() == 0) return {"No events yet"};
    const Event event = run.eventAt(run.cursor());
    InspectionSection facts{
        .text = describeEvent(run, event) + ".",
        .rows = {{"Time", run.catalog().hasClock() ? formatDuration(run.state().now.timeNs) : "not recorded"}}};
    if (event.stamp.thread != 0) facts.rows.push_back({"Thread", std::to_string(event.stamp.thread)});
    Inspection inspection{"Event " + formatCount(run.cursor()), {facts}};
    if (InspectionSection stack = inspectStack(run, "Called from", event.stamp.stack); !stack.rows.empty())
        inspection.sections.push_back(std::move(stack));
    return inspection;
}

}  // namespace loaderscope::inline views
