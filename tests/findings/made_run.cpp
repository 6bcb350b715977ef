#include "tests/findings/made_run.h"

#include <fmt/format.h>

namespace loaderscope::test {

MadeRun::MadeRun(event::LoaderCreated declared, Evidence evidence) {
    add(event::SourceDeclared{"test", "made", evidence});
    add(event::SpaceDeclared{host, SpaceKind::Host, "Host"});
    add(event::SpaceDeclared{gpu, SpaceKind::Gpu, "GPU 0", gpuBytes});
    declared.loader = loader;
    add(std::move(declared));
}

StackId MadeRun::at(std::uint32_t line, const std::string& function) {
    const auto stack = static_cast<StackId>(++lastId_);
    add(event::StackDefined{
        stack,
        {{"library.cpp", 1, "library", false}, {"train.cpp", line, function, true}, {"train.cpp", 99, "main", true}}});
    return stack;
}

NodeId MadeRun::allocate(std::uint64_t bytes, StackId stack, SpaceId space, BatchId batch) {
    const NodeId block{++lastId_};
    add(event::Allocated{.block = block, .space = space, .bytes = bytes, .requestedBytes = bytes, .batch = batch},
        stack);
    return block;
}

NodeId MadeRun::create(const std::string& type, NodeId copyOf, StackId stack) {
    const NodeId object{++lastId_};
    const Origin origin = copyOf == NodeId::None ? Origin::New : Origin::Copy;
    add(event::ObjectCreated{.object = object, .type = type, .origin = origin, .source = copyOf}, stack);
    return object;
}

LoaderId MadeRun::addLoader(event::LoaderCreated declared) {
    inUse = declared.loader = LoaderId{++lastId_};
    add(std::move(declared));
    return inUse;
}

MadeRun::Loaded MadeRun::load(const MadeBatch& made) {
    const BatchId batch{++lastId_};
    add(event::BatchBegan{batch, inUse, epoch, batches_++, made.worker});
    std::int64_t width = made.paddedTo;
    for (const MadeSample& sample : made.samples) width = std::max(width, sample.length);
    const auto slotBytes = static_cast<std::uint64_t>(width);
    event::TensorDescribed tensor{.batch = batch,
                                  .field = "tokens",
                                  .dtype = DType::UInt8,
                                  .shape = {std::ssize(made.samples), width},
                                  .collation = Collation::Pad,
                                  .block = allocate(slotBytes * made.samples.size(), {}, host, batch)};
    for (std::uint32_t slot = 0; const MadeSample& sample : made.samples) {
        const auto bytes = static_cast<std::uint64_t>(sample.length);
        add(event::StageEnded{"Decode", batch, sample.index, made.worker,
                              static_cast<std::uint64_t>(sample.durationNs)});
        add(event::SampleRead{.batch = batch, .slot = slot, .sample = sample.index, .bytes = bytes});
        tensor.samples.push_back({tensor.block, slot++ * slotBytes, {sample.length}, bytes, slotBytes});
    }
    add(tensor);
    add(event::BatchReady{batch, made.times.cpuNs, made.times.queuedNs});
    return {batch, tensor.block};
}

void MadeRun::consume(const Loaded& loaded, std::int64_t waitNs) {
    nowNs += waitNs;
    add(event::BatchDelivered{loaded.batch, static_cast<std::uint64_t>(waitNs)});
    nowNs += 10 * millisecondNs;
    add(event::BatchConsumed{loaded.batch});
}

void MadeRun::step(const MadeBatch& made) {
    const Loaded loaded = load(made);
    consume(loaded, made.waitNs);
    add(event::Freed{loaded.storage});
}

std::string MadeRun::kinds() const {
    std::string text;
    for (const Finding& finding : rules.verdict().findings)
        text += fmt::format("{}{} {}", text.empty() ? "" : ", ", nameOf(finding.severity), finding.kind);
    return text;
}

Finding MadeRun::onlyFinding() const {
    const Verdict verdict = rules.verdict();
    if (verdict.findings.size() != 1) throw std::runtime_error("the findings are: " + kinds());
    return verdict.findings.front();
}

std::string MadeRun::whyNotMeasured(std::string_view kind) const {
    for (const NotMeasured& entry : rules.verdict().notMeasured) {
        if (entry.kind == kind) return entry.reason;
    }
    return {};
}

std::string MadeRun::whyPartlyMeasured(std::string_view kind) const {
    std::string text;
    for (const PartlyMeasured& entry : rules.verdict().partlyMeasured) {
        if (entry.kind == kind) text += (text.empty() ? "" : "\n") + entry.whyWithShare();
    }
    return text;
}

std::string MadeRun::linesOf(const Finding& finding) const {
    std::string text;
    for (const FindingSite& site : finding.sites) {
        if (const StackFrame* frame = rules.catalog().site(site.at.stack))
            text += fmt::format("{}{} {}", text.empty() ? "" : ", ", site.role, frame->line);
    }
    return text;
}

MadeBatch batchFrom(std::uint64_t first, std::uint64_t count) {
    MadeBatch batch;
    for (std::uint64_t index = first; index < first + count; ++index) batch.samples.push_back({index});
    return batch;
}

}  // namespace loaderscope::test
