// A batch's properties, and the checks that its other parts have in common.

#include "core/engine/data/batch.h"

#include "core/base/units.h"
#include "core/engine/data/checks.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline engine {
namespace {

std::string_view contiguityName(bool contiguous) {
    return contiguous ? "contiguous" : "noncontiguous";
}

}  // namespace

Batch::Batch(Residence residence) : residence_(std::move(residence)) {}

Batch::Batch(Batch&& other) noexcept : Batch(other.residence_) {
    *this = std::move(other);
}

Batch& Batch::operator=(Batch&& other) noexcept {
    if (&other == this) return *this;
    contents_ = std::move(other.contents_);
    residence_ = other.residence_;
    policy_ = other.policy_;
    other.reset();
    return *this;
}

void Batch::reset() {
    contents_ = {.contiguous = policy_ == ContiguityPolicy::Contiguous};
}

bool Batch::isAllocated() const {
    const auto holdsBuffer = [](const Storage& storage) { return storage.slice.buffer != nullptr; };
    return holdsBuffer(contents_.whole) || std::any_of(contents_.storage.begin(), contents_.storage.end(), holdsBuffer);
}

Result<void> Batch::setDevice(DeviceSide device) {
    if (device == residence_.device) return {};
    Residence next = residence_;
    next.device = device;
    LS_TRY(next.allocator());
    LS_TRY(checkUnallocated("device", residence_.deviceName(), next.deviceName()));
    residence_.device = device;
    return {};
}

Result<void> Batch::setPinned(bool pinned) {
    if (pinned == residence_.pinned) return {};
    LS_TRY(checkUnallocated("pinnedness", pinnednessName(residence_.pinned), pinnednessName(pinned)));
    residence_.pinned = pinned;
    return {};
}

Result<void> Batch::setType(DType dtype) {
    LS_TRY(checkHasType(dtype));
    if (dtype == contents_.dtype) return {};
    // Reserved room has no type yet, so the first one is no change.
    if (contents_.dtype != DType::None) LS_TRY(checkUnallocated("type", nameOf(contents_.dtype), nameOf(dtype)));
    LS_ASSIGN(Contents next, contents_.withShapes(shapes(), dtype));
    next.rank = rank();
    next.layout = layout();
    return adopt(std::move(next), state());
}

Result<void> Batch::setRank(std::size_t rank) {
    if (rank == contents_.rank) return {};
    LS_TRY(checkRankLimit(rank));
    if (contents_.rank) LS_TRY(checkUnallocated("rank", formatCount(*contents_.rank), formatCount(rank)));
    LS_TRY(checkLayout(layout(), rank));
    LS_ASSIGN(Contents next, contents_.withShapes(std::vector(size(), Shape(rank, 0)), dtype()));
    next.rank = rank;
    return adopt(std::move(next), state());
}

Result<void> Batch::setLayout(std::string layout) {
    LS_TRY(checkLayout(layout, rank()));
    contents_.layout = std::move(layout);
    return {};
}

Result<void> Batch::setOrder(std::shared_ptr<Stream> order) {
    LS_TRY(orderAfter(order.get(), residence_.order.get()));
    residence_.order = std::move(order);
    return {};
}

Result<void> Batch::setPolicy(ContiguityPolicy policy) {
    const bool contiguous = policy == ContiguityPolicy::Contiguous;
    if (policy != ContiguityPolicy::Auto && contiguous != isContiguous()) {
        LS_TRY(checkUnallocated("contiguity", contiguityName(isContiguous()), contiguityName(contiguous)));
        contents_.contiguous = contiguous;
        contents_.storage.resize(size());
    }
    policy_ = policy;
    return {};
}

Result<void> Batch::synchronize() const {
    return orderAfter(nullptr, residence_.order.get());
}

Result<void> Batch::checkIndex(std::size_t index) const {
    if (index < size()) return {};
    return fail({.cause = fmt::format("there is no sample {} in a batch of {}", index, formatCount(size(), "sample"))});
}

Result<void> Batch::checkPolicyAllows(Contiguity state) const {
    const bool contiguous = state == Contiguity::Contiguous;
    if (policy_ == ContiguityPolicy::Auto || contiguous == (policy_ == ContiguityPolicy::Contiguous)) return {};
    return fail({.cause = fmt::format("the call needs a {} batch, but the policy is {}", contiguityName(contiguous),
                                      contiguityName(!contiguous)),
                 .fix = "set the policy to automatic first"});
}

Result<void> Batch::checkUnallocated(std::string_view property, std::string_view present,
                                     std::string_view asked) const {
    if (!isAllocated()) return {};
    return fail(
        {.cause = fmt::format("the {} of an allocated batch cannot change from {} to {}", property, present, asked),
         .fix = "reset the batch first, or copy it into another"});
}

Result<void> Batch::checkRankLimit(std::size_t rank) {
    if (rank <= maxRank) return {};
    return fail({.cause = fmt::format("rank {} is above the limit of {}", rank, maxRank)});
}

Result<void> Batch::checkSizeLimit(std::size_t count) {
    if (count <= maxSamples) return {};
    return fail({.cause = fmt::format("{} samples are more than a batch's limit of {}", formatCount(count),
                                      formatCount(maxSamples))});
}

Result<void> Batch::checkSampleSource(std::size_t index, const Tensor& source) const {
    LS_TRY(checkIndex(index));
    LS_TRY(source.checkAllocated());
    if (source.dtype() != dtype()) return fail(sourceMismatch(index, "type", nameOf(dtype()), nameOf(source.dtype())));
    if (source.shape().size() != rank()) {
        return fail(
            sourceMismatch(index, "rank", rank() ? formatCount(*rank()) : "none", formatCount(source.shape().size())));
    }
    if (!source.layout().empty() && source.layout() != layout()) {
        return fail(sourceMismatch(index, "layout", layout().empty() ? "none" : layout(), source.layout()));
    }
    return {};
}

Error Batch::sourceMismatch(std::size_t index, std::string_view property, std::string_view expected,
                            std::string_view actual) {
    return mismatchError(fmt::format("the source for sample {}", index), property, expected, actual);
}

}  // namespace loaderscope::inline engine
