#include "support/ofrecord.h"

#include <cstdlib>
#include <fstream>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace example::ofrecord {
namespace {

// Field numbers, from the outermost message in.
constexpr protozero::pbf_tag_type recordFeatures = 1;
constexpr protozero::pbf_tag_type entryName = 1;
constexpr protozero::pbf_tag_type entryFeature = 2;
constexpr protozero::pbf_tag_type featureFloatList = 2;
constexpr protozero::pbf_tag_type listValues = 1;

std::string encode(const Sample& sample) {
    std::string message;
    {
        protozero::pbf_writer record(message);
        protozero::pbf_writer entry(record, recordFeatures);
        entry.add_string(entryName, "features");
        protozero::pbf_writer feature(entry, entryFeature);
        protozero::pbf_writer list(feature, featureFloatList);
        list.add_packed_float(listValues, sample.begin(), sample.end());
    }
    return message;
}

Sample decode(const std::string& message) {
    protozero::pbf_reader reader(message);
    for (const protozero::pbf_tag_type field : {recordFeatures, entryFeature, featureFloatList}) {
        if (!reader.next(field)) return {};
        reader = reader.get_message();
    }
    if (!reader.next(listValues)) return {};
    const auto values = reader.get_packed_float();
    return {values.begin(), values.end()};
}

}  // namespace

void writePart(const std::filesystem::path& file, const std::vector<Sample>& samples) {
    std::ofstream out;
    out.exceptions(std::ios::failbit | std::ios::badbit);
    out.open(file, std::ios::binary);
    for (const Sample& sample : samples) {
        const std::string message = encode(sample);
        const std::uint64_t bytes = message.size();
        out.write(reinterpret_cast<const char*>(&bytes), sizeof bytes) << message;
    }
    out.close();
}

bool indexPart(const std::filesystem::path& file, std::vector<Record>& records) {
    std::ifstream in(file, std::ios::binary);
    if (!in) return false;
    for (Record record{file}; in.read(reinterpret_cast<char*>(&record.bytes), sizeof record.bytes);) {
        records.push_back(record);
        record.offset = in.seekg(static_cast<std::streamoff>(record.bytes), std::ios::cur).tellg();
    }
    return true;
}

Sample read(const Record& record) {
    std::ifstream in(record.file, std::ios::binary);
    in.exceptions(std::ios::failbit | std::ios::badbit);
    std::string message(record.bytes, '\0');
    in.seekg(record.offset + std::streamoff{sizeof record.bytes}).read(message.data(), std::ssize(message));
    ls_sample_read(record.file.c_str(), record.offset, record.bytes);
    return decode(message);
}

TemporaryFolder::TemporaryFolder() {
    std::string path = std::filesystem::temp_directory_path() / "ofrecord-XXXXXX";
    if (!::mkdtemp(path.data())) throw std::system_error(errno, std::generic_category(), path);
    path_ = path;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace example::ofrecord
