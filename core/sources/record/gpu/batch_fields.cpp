#include "core/sources/record/gpu/batch_fields.h"

#include "core/sources/record/gpu/address_ranges.h"

namespace loaderscope::inline sources {

void BatchFields::add(std::uint64_t address, Field field) {
    constexpr std::size_t mostFields = 4096;
    if (field.bytes == 0) return;
    if (oldestFirst_.size() == mostFields) {
        const auto [oldest, batch] = oldestFirst_.front();
        oldestFirst_.pop_front();
        if (const auto found = fields_.find(oldest); found != fields_.end() && found->second.batch == batch)
            fields_.erase(found);
    }
    fields_.erase(fields_.lower_bound(address), fields_.lower_bound(address + field.bytes));
    oldestFirst_.emplace_back(address, field.batch);
    fields_[address] = std::move(field);
}

const BatchFields::Field* BatchFields::at(std::uint64_t address, NodeId block) const {
    const auto found = rangeHolding(fields_, address);
    if (found == fields_.end() || found->second.block != block) return nullptr;
    return block != NodeId::None || found->second.batch == inUse_ ? &found->second : nullptr;
}

}  // namespace loaderscope::inline sources
