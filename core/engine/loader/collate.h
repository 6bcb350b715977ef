#pragma once

#include "core/engine/loader/loaded_batch.h"
#include "core/engine/loader/loading_sample.h"
#include "core/engine/loader/settings.h"

namespace loaderscope::inline engine {

struct Collating {
    /// A field that would need more padding than this is refused.
    static constexpr std::uint64_t mostPaddingBytes = 2 * GiB;
    /// So is a batch whose samples lack more fields than this between them.
    static constexpr std::uint64_t mostAbsentValues = 1 << 22;

    CollateMode mode = CollateMode::Auto;
    ContiguityMode contiguity = ContiguityMode::Auto;
};

/// Copies the samples' fields into `batch`. Text and bytes are always listed, and a list of strings gets a second
/// field, NAME.ends, that says where each string ends.
///
/// Stack fails on any difference between two samples, and names them. The other modes lose nothing: a sample without
/// the field gets an empty value, a lower rank gets leading axes of 1, and values of a rarer type go to a field
/// "NAME (TYPE)".
///
/// If the batch awaits the GPU's kernel, its pictures are listed back to back in pinned memory, whatever the mode.
Result<void> collate(std::span<const LoadingSample> samples, const Collating& how, const LoadContext& context,
                     LoadedBatch& batch);

}  // namespace loaderscope::inline engine
