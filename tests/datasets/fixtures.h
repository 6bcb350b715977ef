#pragma once

#include "core/datasets/dataset.h"
#include "core/datasets/images/image.h"
#include "tests/support/suite.h"

/// Makes the contents of dataset files, as strings for Folder::write().
namespace loaderscope::test {

template <class T> std::string storedAs(T value) {
    return std::string(asText(std::as_bytes(std::span(&value, 1))));
}
Bytes bytesOf(std::string_view text);
/// Letters that hardly compress, the same for the same seed.
std::string noise(std::size_t size, unsigned seed);

/// A protobuf field of the length-delimited kind.
std::string nested(int number, std::string_view content);
/// A map entry whose feature holds `values` in its list number `kind`.
std::string featureEntry(std::string_view name, int kind, std::string_view values);

std::string tfRecord(std::string_view payload);
std::string ofRecord(std::string_view payload);
/// Records numbered from `first`, each with the fields `id`, which is that number, and `text`.
std::string tfRecords(int first, int count, std::size_t textBytes = 20);
std::string ofRecords(int first, int count);
std::string npyFile(std::string_view descr, std::string_view shape, std::string_view data, bool fortranOrder = false);
std::string gzipped(std::string_view plain);
std::string zlibbed(std::string_view plain);
/// One frame, with a checksum.
std::string zstdOf(std::string_view plain);
std::string safetensorsOf(std::string_view header, std::string_view data);

using Members = std::vector<std::pair<std::string, std::string>>;
/// With an end marker, and no padding after that.
std::string tarOf(const Members& members);
std::string zipOf(const Members& members, bool deflated);
/// Samples with the fields `cls`, whose one byte is their number, and `txt`.
std::string tarSamples(int first, int count);
/// Split at each copy of the magic number, as MXNet does.
std::string recordIoRecord(std::uint64_t id, float label, std::string_view payload);
std::string idxFile(const std::vector<std::uint32_t>& shape, std::string_view data, char type = 8);
/// As Python 2 wrote them. The labels count up from 0.
std::string cifarPickle(int samples);

/// Smooth enough for JPEG to keep, and different in each channel.
Image gradient(int height, int width, int channels);
std::string jpegOf(const Image& image);
std::string pngOf(const Image& image);
/// Lossless, of 3 or 4 channels.
std::string webpOf(const Image& image);
/// Of 1 or 3 channels.
std::string bmpOf(const Image& image);

/// Opens the dataset and waits for its index.
std::shared_ptr<const Dataset> openIndexed(const std::filesystem::path& path, const OpenOptions& options = {});
/// The first value of each sample's first field, or -1 for a sample that does not read.
std::vector<int> idsOf(const Dataset& dataset);
std::vector<int> numbersBelow(int count);
/// "name dtype [shape] = preview" for each field, a line each.
std::string textOf(const std::vector<Field>& fields);
/// Throws if it has none, or several.
Error onlyProblemOf(const Dataset& dataset);

}  // namespace loaderscope::test
