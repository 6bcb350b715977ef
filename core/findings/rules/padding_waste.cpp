#include "core/findings/evidence/statistics.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

/// Much of a field is padding, and batching samples of like size together would remove most of that.
class PaddingWasteRule final : public Rule {
public:
    void observe(const Event&, const RunSoFar& run) override {
        const Delivery* delivery = run.deliveries.now();
        if (!delivery) return;
        ++batches_;
        for (const auto& [name, field] : delivery->batch.fields) {
            if (field.tensor.collation == Collation::Pad || field.tensor.collation == Collation::Stack)
                add(delivery->batch, field, run.state.now, fields_[{delivery->batch.start.loader, name}]);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        if (batches_ < minBatches) return {{}, tooShort(batches_, minBatches, "batches")};
        Judgement judgement;
        // Fields that are padded alike have one cause, so each loader's most wasteful stands for them.
        std::multimap<double, std::pair<LoaderId, Finding>, std::greater<>> byWaste;
        double allBytes = 0;
        double unjudgedBytes = 0;
        for (const auto& [key, field] : fields_) {
            allBytes += field.slotBytes;
            if (shareOf(field.paddingBytes, field.slotBytes) < minShare) continue;
            if (field.batches < minBatches) {
                unjudgedBytes += field.slotBytes;
                judgement.gaps.push_back({.why = tooFew(minBatches, "batches"), .loader = key.first});
                continue;
            }
            const double regroupedBytes = field.regroupedBytes + regroup(field);
            if (2 * regroupedBytes > field.paddingBytes) continue;
            Finding finding = describe(key.second, field, regroupedBytes);
            finding.sites = {{"Collated", stageSite(run.catalog, key.first, "Collate", field.worst.collated).at}};
            if (run.catalog.isBuiltInLoader())
                finding.fix = "give images one size with --resize and --crop, or use --collate list; in training, "
                              "group samples by size";
            byWaste.emplace(field.paddingBytes, std::pair(key.first, std::move(finding)));
        }
        if (shareOf(unjudgedBytes, allBytes) < minShareToMatter) judgement.gaps.clear();
        for (auto& [bytes, found] : byWaste)
            run.loaders.report(found.first, std::move(found.second), judgement.findings);
        return judgement;
    }

private:
    static constexpr std::uint64_t minBatches = 20;
    static constexpr double minShare = 0.3;
    /// Of all the run's batches, by bytes.
    static constexpr double minShareToMatter = 0.2;
    /// How many samples are sorted together, as by a bucketing sampler with a bounded buffer.
    static constexpr std::size_t poolSamples = 2048;
    /// Padding by less than this beyond the largest sample is taken for deliberate rounding.
    static constexpr std::int64_t smallMultiple = 16;

    struct Worst {
        double paddingBytes = 0;
        BatchId batch{};
        std::uint64_t number = 0;
        Shape shape;
        std::vector<std::uint64_t> widest;
        Moment collated;
        Moment delivered;
    };
    struct Field {
        std::uint64_t batches = 0;
        double slotBytes = 0;
        double paddingBytes = 0;
        double regroupedBytes = 0;  ///< The padding that would remain, of samples that have left the pool.
        std::vector<Shape> pool;
        std::uint32_t poolEpoch = 0;
        std::size_t batchSize = 1;
        DType dtype{};
        Worst worst;
    };

    static double elementsOf(const Shape& extent) {
        double elements = 1;
        for (const std::int64_t length : extent) elements *= static_cast<double>(length);
        return elements;
    }

    static void widen(Shape& hull, const Shape& extent) {
        if (hull.size() < extent.size()) hull.resize(extent.size());
        for (std::size_t axis = 0; axis < extent.size(); ++axis) hull[axis] = std::max(hull[axis], extent[axis]);
    }

    static double paddingElements(const std::vector<const Shape*>& order, std::size_t batchSize) {
        double padding = 0;
        for (std::size_t first = 0; first < order.size(); first += batchSize) {
            const auto batch = std::span(order).subspan(first, std::min(batchSize, order.size() - first));
            Shape hull;
            for (const Shape* extent : batch) widen(hull, *extent);
            for (const Shape* extent : batch) padding += elementsOf(hull) - elementsOf(*extent);
        }
        return padding;
    }

    /// The pool's padding bytes when sorted by size or by shape, whichever is less.
    static double regroup(const Field& field) {
        std::vector<const Shape*> order;
        order.reserve(field.pool.size());
        for (const Shape& extent : field.pool) order.push_back(&extent);
        std::ranges::sort(order, [](const Shape* left, const Shape* right) { return *left < *right; });
        const double byShape = paddingElements(order, field.batchSize);
        if (byShape == 0) return 0;
        std::ranges::sort(order, {}, [](const Shape* extent) { return elementsOf(*extent); });
        return std::min(byShape, paddingElements(order, field.batchSize)) * elementBytes(field.dtype);
    }

    static bool isOnlyRounded(const Shape& batchShape, const Shape& hull) {
        if (batchShape.size() != hull.size() + 1) return false;
        return std::equal(hull.begin(), hull.end(), batchShape.begin() + 1,
                          [](std::int64_t needed, std::int64_t padded) {
                              return padded < smallMultiple || padded - smallMultiple < needed;
                          });
    }

    static std::vector<std::uint64_t> samplesThatSetTheWidth(const BatchRecord& batch,
                                                             const event::TensorDescribed& tensor, const Shape& hull) {
        std::vector<std::uint64_t> widest;
        for (std::size_t axis = 0; axis < hull.size(); ++axis) {
            const auto reaches = [&](const SamplePlacement& sample) {
                return axis < sample.extent.size() && sample.extent[axis] == hull[axis];
            };
            if (std::ranges::all_of(tensor.samples, reaches)) continue;
            const auto slot = std::ranges::find_if(tensor.samples, reaches) - tensor.samples.begin();
            const BatchRecord::Sample* sample = batch.sampleIn(static_cast<std::size_t>(slot));
            if (sample && std::ranges::count(widest, sample->index) == 0) widest.push_back(sample->index);
        }
        return widest;
    }

    static void add(const BatchRecord& batch, const BatchRecord::Field& described, const Moment& now, Field& field) {
        const event::TensorDescribed& tensor = described.tensor;
        // Samples cannot be regrouped across epochs.
        if (field.pool.size() >= poolSamples || field.poolEpoch != batch.start.epoch) {
            field.regroupedBytes += regroup(field);
            field.pool.clear();
            field.poolEpoch = batch.start.epoch;
        }
        ++field.batches;
        field.dtype = tensor.dtype;
        field.batchSize = std::max(field.batchSize, tensor.samples.size());

        double slotBytes = 0;
        double dataBytes = 0;
        Shape hull;
        for (const SamplePlacement& sample : tensor.samples) {
            slotBytes += sample.slotBytes;
            dataBytes += sample.dataBytes;
            widen(hull, sample.extent);
            // Until some batch is padded there is nothing to regroup, and most fields never are.
            if (field.paddingBytes > 0 || tensor.collation == Collation::Pad) field.pool.push_back(sample.extent);
        }
        const double paddingBytes = std::max(slotBytes - dataBytes, 0.0);
        field.slotBytes += slotBytes;
        field.paddingBytes += paddingBytes;
        if (isOnlyRounded(tensor.shape, hull)) {
            const double hullBytes = elementsOf(hull) * elementBytes(tensor.dtype) * tensor.samples.size();
            field.regroupedBytes += std::max(slotBytes - hullBytes, 0.0);
        }
        if (paddingBytes > field.worst.paddingBytes) {
            field.worst = {paddingBytes,
                           tensor.batch,
                           batch.start.number,
                           tensor.shape,
                           samplesThatSetTheWidth(batch, tensor, hull),
                           described.collated,
                           now};
        }
    }

    static Finding describe(const std::string& name, const Field& field, double regroupedBytes) {
        const std::string share = formatPercent(shareOf(field.paddingBytes, field.slotBytes));
        const std::string regrouped =
            formatPercent(shareOf(regroupedBytes, field.slotBytes - field.paddingBytes + regroupedBytes));
        const std::string wasted = formatBytes(static_cast<std::uint64_t>(std::min(field.paddingBytes, 0x1p63)));
        const Worst& worst = field.worst;
        return {.title = fmt::format("{} of \"{}\" is padding", share, name),
                .message = fmt::format(
                    "Over {} batches, field \"{}\" carries {} of padding. Batch {} is padded to {}{}. "
                    "Batching samples of like size together would leave {}.",
                    formatCount(field.batches), name, wasted, worst.number, formatShape(worst.shape),
                    worst.widest.empty() ? "" : " to fit " + listSamples(worst.widest, worst.widest.size()), regrouped),
                .fix =
                    "pad each batch only to its own largest sample, and group samples by size; or resize, crop or pack "
                    "them to one size",
                .figures = {{"Padding", withThreshold(share, formatPercent(minShare))},
                            {"Padding in all", wasted},
                            {"After regrouping", withThreshold(regrouped, "half the padding")}},
                .samples = worst.widest,
                .at = worst.delivered,
                .batch = worst.batch};
    }

    std::map<std::pair<LoaderId, std::string>, Field> fields_;
    std::uint64_t batches_ = 0;
};

}  // namespace

extern const FindingKind paddingWasteKind{.name = "padding-waste",
                                          .makeRule = makeRule<PaddingWasteRule>,
                                          .needs = Evidence::Batches | Evidence::Layouts,
                                          .shownIn = ShownIn::Layout};

}  // namespace loaderscope::inline findings
