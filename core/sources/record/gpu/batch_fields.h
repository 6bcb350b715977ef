#pragma once

#include "core/base/ids.h"

#include <cstdint>
#include <deque>
#include <map>
#include <string>

namespace loaderscope::inline sources {

/// Where the fields of one process's newest batches lie in host memory, which tells what a copy to a GPU is of.
class BatchFields {
public:
    struct Field {
        std::uint64_t bytes = 0;
        BatchId batch{};
        std::string name;
        NodeId block{};  ///< None if the memory is in no recorded block.
    };

    void add(std::uint64_t address, Field field);
    void noteDelivery(BatchId batch) { inUse_ = batch; }
    BatchId inUse() const { return inUse_; }
    /// Null unless the address is in a field. `block` is the one that holds the address now. A field lasts as long as
    /// its block, since a loop may look ahead. Without a block it lasts until the next delivery.
    const Field* at(std::uint64_t address, NodeId block) const;

private:
    std::map<std::uint64_t, Field> fields_;
    std::deque<std::pair<std::uint64_t, BatchId>> oldestFirst_;
    BatchId inUse_{};
};

}  // namespace loaderscope::inline sources
