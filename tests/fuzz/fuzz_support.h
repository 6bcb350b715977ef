#pragma once

#include "core/datasets/dataset.h"

/// Defines libFuzzer's entry point as the block that follows, in which `input` is the bytes to try.
#define LOADERSCOPE_FUZZ(input)                                                                                        \
    static void fuzzOne(loaderscope::ByteSpan);                                                                        \
    extern "C" __attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(const std::byte* data,                \
                                                                                 std::size_t size) {                   \
        fuzzOne({data, size});                                                                                         \
        return 0;                                                                                                      \
    }                                                                                                                  \
    static void fuzzOne(loaderscope::ByteSpan input)

namespace loaderscope::fuzz {

void require(bool holds, const char* what);
/// Each field's size must fit its type and shape, which all its users take on trust.
void requireSound(const std::vector<Field>& fields);
void requireSound(const std::vector<StoredRange>& ranges, std::uint64_t recordBytes);

struct FileKind {
    const char* name;
    OpenOptions options;
    const char* companion = nullptr;  ///< A file of a few bytes that lies beside it.
    bool opensFolder = false;         ///< The scratch folder is opened, and not the file.
};
/// The input's first byte picks a kind, and the rest is such a file. Opens it, and uses its first and last samples.
void readAsOneOf(const std::vector<FileKind>& kinds, ByteSpan input);

}  // namespace loaderscope::fuzz
