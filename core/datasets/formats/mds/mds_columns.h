#pragma once

#include "core/datasets/dataset.h"

namespace loaderscope::inline datasets {

/// The columns that an MDS shard declares, by which its samples are decoded.
class MdsColumns {
public:
    static Result<MdsColumns> parse(std::string_view json);

    /// A sample is the sizes of its variable columns, and then each column's value.
    Result<std::vector<StoredRange>> label(ByteSpan sample) const;
    Result<std::vector<Field>> decode(ByteSpan sample) const;
    std::map<std::string, Medium> media() const;

private:
    struct Column {
        std::string name;
        std::string encoding;
        std::optional<std::uint64_t> sizeBytes;
    };

    std::vector<Column> columns_;
};

}  // namespace loaderscope::inline datasets
