#include "core/engine/loader/collate.h"

#include <fmt/format.h>

namespace loaderscope::inline engine {
namespace {

struct Cell {
    std::size_t slot = 0;
    Shape shape;
    ByteSpan bytes;
};

/// The values that share a name and a type, in slot order.
struct Column {
    std::string name;
    DType dtype = DType::None;
    std::string axes;
    bool alwaysListed = false;
    std::vector<Cell> cells;
};

/// In order of first appearance.
std::vector<Column> gatherColumns(std::span<const LoadingSample> samples) {
    std::vector<Column> columns;
    std::map<std::pair<std::string, DType>, std::size_t> columnOf;
    const auto add = [&](const std::string& name, DType dtype, const std::string& axes, bool listed, Cell cell) {
        const auto [found, isNew] = columnOf.try_emplace({name, dtype}, columns.size());
        if (isNew) columns.push_back({name, dtype, axes, listed});
        Column& column = columns[found->second];
        if (column.axes != axes) column.axes.clear();
        if (column.cells.empty() || column.cells.back().slot != cell.slot) column.cells.push_back(std::move(cell));
    };
    for (std::size_t slot = 0; slot < samples.size(); ++slot) {
        for (const LoadingField& field : samples[slot].fields) {
            if (isNumeric(field.dtype())) {
                add(field.name(), field.dtype(), field.layout(), false, {slot, field.shape(), field.bytes()});
                continue;
            }
            add(field.name(), field.dtype(), {}, true, {slot, {std::ssize(field.bytes())}, field.bytes()});
            if (field.shape().empty()) continue;
            const std::span ends = field.field().ends;
            add(field.name() + ".ends", DType::Int64, {}, true, {slot, {std::ssize(ends)}, std::as_bytes(ends)});
        }
    }
    return columns;
}

void renameRarerTypes(std::vector<Column>& columns) {
    std::map<std::string, const Column*> commonest;
    for (const Column& column : columns) {
        const Column*& best = commonest[column.name];
        if (!best || column.cells.size() > best->cells.size()) best = &column;
    }
    for (Column& column : columns) {
        if (commonest[column.name] != &column) column.name += fmt::format(" ({})", nameOf(column.dtype));
    }
}

std::string describeValue(const LoadingSample& sample, const std::string& name) {
    for (const LoadingField& field : sample.fields) {
        if (field.name() != name) continue;
        return fmt::format("{} {} in sample {}", nameOf(field.dtype()), formatShape(field.shape()), sample.index);
    }
    return fmt::format("absent from sample {}", sample.index);
}

/// The first slot that lacks the column, or whose shape is unlike the first cell's.
std::optional<std::size_t> firstOddSlot(const Column& column, std::size_t slots) {
    for (std::size_t slot = 0; slot < slots; ++slot) {
        if (slot == column.cells.size() || column.cells[slot].slot != slot) return slot;
        if (column.cells[slot].shape != column.cells.front().shape) return slot;
    }
    return std::nullopt;
}

Result<void> checkStackable(const Column& column, std::span<const LoadingSample> samples) {
    const std::optional<std::size_t> odd = firstOddSlot(column, samples.size());
    if (column.alwaysListed || !odd) return {};
    return fail({.cause = fmt::format("cannot stack the field \"{}\": it is {} and {}", column.name,
                                      describeValue(samples[column.cells.front().slot], column.name),
                                      describeValue(samples[*odd], column.name)),
                 .fix = "collate with auto, pad or list, or give the samples one shape with resize and crop"});
}

Collation chooseCollation(const Column& column, std::size_t slots, CollateMode mode) {
    if (column.alwaysListed || mode == CollateMode::List) return Collation::List;
    if (mode == CollateMode::Pad) return Collation::Pad;
    if (!firstOddSlot(column, slots)) return Collation::Stack;
    // Padding would make an absent label look like class 0.
    return column.cells.size() < slots ? Collation::List : Collation::Pad;
}

FieldLayout layOut(const Column& column, std::size_t slots, CollateMode mode) {
    FieldLayout layout{column.name, column.dtype, column.axes, chooseCollation(column, slots, mode)};
    // An empty value needs an axis to be empty along.
    std::size_t rank = column.cells.size() < slots ? 1 : 0;
    for (const Cell& cell : column.cells) rank = std::max(rank, cell.shape.size());
    layout.extents.assign(slots, Shape(rank, 0));
    if (layout.collation != Collation::List) layout.paddedShape.assign(rank, 0);
    for (const Cell& cell : column.cells) {
        Shape& extent = layout.extents[cell.slot];
        std::fill(extent.begin(), std::copy_backward(cell.shape.begin(), cell.shape.end(), extent.end()), 1);
        for (std::size_t axis = 0; axis < layout.paddedShape.size(); ++axis) {
            layout.paddedShape[axis] = std::max(layout.paddedShape[axis], extent[axis]);
        }
    }
    return layout;
}

Result<void> checkPadding(const Column& column, const FieldLayout& layout, std::span<const LoadingSample> samples) {
    if (layout.collation != Collation::Pad) return {};
    std::uint64_t dataBytes = 0;
    const Cell* largest = &column.cells.front();
    for (const Cell& cell : column.cells) {
        dataBytes += cell.bytes.size();
        if (cell.bytes.size() > largest->bytes.size()) largest = &cell;
    }
    Shape whole = layout.paddedShape;
    whole.insert(whole.begin(), std::ssize(samples));
    const Result<std::uint64_t> paddedBytes = byteCount(whole, layout.dtype);
    if (paddedBytes && *paddedBytes - dataBytes <= Collating::mostPaddingBytes) return {};
    return fail(
        {.cause = fmt::format("padding the field \"{}\" to {} would add more than {} to its {} of data; the "
                              "largest is sample {}, at {}",
                              column.name, formatShape(whole), formatBytes(Collating::mostPaddingBytes),
                              formatBytes(dataBytes), samples[largest->slot].index, formatShape(largest->shape)),
         .fix = "collate with list, use a smaller batch, or resize and crop the samples"});
}

/// Puts an array in the first corner of a larger one, and zeros everywhere else.
void copyPadded(ByteSpan from, std::span<const std::int64_t> extent, std::span<std::byte> to,
                std::span<const std::int64_t> padded) {
    std::size_t usedBytes = from.size();
    if (from.empty() || extent.empty() || std::equal(extent.begin() + 1, extent.end(), padded.begin() + 1)) {
        std::copy(from.begin(), from.end(), to.begin());
    } else {
        const auto rows = static_cast<std::size_t>(extent.front());
        const std::size_t fromStep = from.size() / rows;
        const std::size_t toStep = to.size() / static_cast<std::size_t>(padded.front());
        for (std::size_t row = 0; row < rows; ++row) {
            copyPadded(from.subspan(row * fromStep, fromStep), extent.subspan(1), to.subspan(row * toStep, toStep),
                       padded.subspan(1));
        }
        usedBytes = rows * toStep;
    }
    if (usedBytes < to.size()) std::memset(&to[usedBytes], 0, to.size() - usedBytes);
}

Result<void> fillField(const Column& column, BatchField& field) {
    auto cell = column.cells.begin();
    for (std::size_t slot = 0; slot < field.values().size(); ++slot) {
        LS_ASSIGN(const SampleView target, field.values().sample(slot));
        const bool present = cell != column.cells.end() && cell->slot == slot;
        copyPadded(present ? (cell++)->bytes : ByteSpan(), field.layout().extents[slot], target.bytes(),
                   target.shape());
    }
    return {};
}

ContiguityPolicy policyFor(ContiguityMode mode) {
    switch (mode) {
    case ContiguityMode::Contiguous: return ContiguityPolicy::Contiguous;
    case ContiguityMode::Noncontiguous: return ContiguityPolicy::Noncontiguous;
    default: return ContiguityPolicy::Auto;
    }
}

}  // namespace

Result<void> collate(std::span<const LoadingSample> samples, const Collating& how, const LoadContext& context,
                     LoadedBatch& batch) {
    std::vector<Column> columns = gatherColumns(samples);
    std::uint64_t absentValues = 0;
    const auto awaitsKernel = [&](const Column& column) {
        return batch.awaitsKernel && column.dtype == DType::UInt8 && column.axes == "HWC";
    };
    for (Column& column : columns) {
        column.alwaysListed = column.alwaysListed || awaitsKernel(column);
        if (how.mode == CollateMode::Stack) LS_TRY(checkStackable(column, samples));
        absentValues += samples.size() - column.cells.size();
    }
    if (absentValues > Collating::mostAbsentValues) {
        return fail({.cause = fmt::format("the batch's {} have {} between them, and share too few to be collated",
                                          formatCount(samples.size(), "sample"), formatCount(columns.size(), "field")),
                     .fix = "use a smaller batch"});
    }
    renameRarerTypes(columns);
    for (const Column& column : columns) {
        FieldLayout layout = layOut(column, samples.size(), how.mode);
        LS_TRY(checkPadding(column, layout, samples));
        const ContiguityPolicy policy = awaitsKernel(column) ? ContiguityPolicy::Contiguous : policyFor(how.contiguity);
        LS_ASSIGN(auto field,
                  BatchField::allocate(std::move(layout), policy, batch.object.id(), context, awaitsKernel(column)));
        LS_TRY(fillField(column, *field));
        field->describe();
        batch.fields.push_back(std::move(field));
    }
    return {};
}

}  // namespace loaderscope::inline engine
