#pragma once

#include "core/base/dtype.h"

#include <optional>
#include <string>

namespace loaderscope::inline datasets {

/// OFRecord's part names. What is left out is found from the folder.
struct PartNaming {
    std::optional<std::uint32_t> count;
    std::optional<std::string> prefix;
    std::optional<int> suffixLength;

    bool operator==(const PartNaming&) const = default;
};

/// How to run a user's own dataset, which the path then names as MODULE:NAME.
struct PythonOptions {
    std::string interpreter = "python3";
    double timeoutSeconds = 60;          ///< For making the dataset, and for each sample.
    std::uint64_t mostSamples = 10'000;  ///< Of an iterable one, which may have no end.

    bool operator==(const PythonOptions&) const = default;
};

struct OpenOptions {
    PartNaming parts;
    std::optional<std::string> format;  ///< One of formatNames(), in the place of detection.
    std::optional<std::string> split;   ///< By default "train", or else the first.
    /// Both are needed for a flat file of tokens, which says neither.
    std::optional<DType> tokenDtype;
    std::optional<std::uint64_t> sequenceLength;

    /// Of a CSV file, in the place of the guesses.
    std::optional<bool> hasHeader;
    std::optional<std::string> delimiter;  ///< One byte.
    std::optional<std::string> encoding;   ///< Of any text file, as iconv names it. By default UTF-8.

    /// It runs code, so it is set only at the user's word, and never stored in a file.
    std::optional<PythonOptions> python;

    /// The three options for text, as a part of a cache's key.
    std::string textKey() const;
    bool operator==(const OpenOptions&) const = default;
};

}  // namespace loaderscope::inline datasets
