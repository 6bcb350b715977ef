// An OFRecord folder lacks part-00000.
//
// The converter numbers its parts from 1, and the reader counts from 0. OneFlow's reader aborts
// there. This one carries on, so a quarter of the data is silently never trained on.

#include "support/loader.h"
#include "support/ofrecord.h"

using namespace example;
namespace fs = std::filesystem;

constexpr std::size_t partCount = 4;
constexpr std::size_t samplesPerPart = 80;

fs::path partPath(const fs::path& folder, std::size_t part) {
    const std::string digits = std::to_string(part);
    return folder / ("part-" + std::string(5 - digits.size(), '0') + digits);
}

void convertDataset(const fs::path& folder) {
#if FIXED
    constexpr std::size_t firstNumber = 0;
#else
    constexpr std::size_t firstNumber = 1;
#endif
    for (std::size_t part = 0; part < partCount; ++part) {
        std::vector<Sample> samples(samplesPerPart);
        for (std::size_t row = 0; row < samplesPerPart; ++row)
            samples[row] = sampleOfLength(part * samplesPerPart + row, 64);
        ofrecord::writePart(partPath(folder, firstNumber + part), samples);
    }
}

class OfRecordDataset {
public:
    explicit OfRecordDataset(const fs::path& folder) {
        const char* fix = "number the parts from 0, or restore the missing one";
        for (std::size_t part = 0; part < partCount; ++part) {
            const fs::path file = partPath(folder, part);
            if (ofrecord::indexPart(file, records_)) continue;
            ls_data_missing(0, file.c_str(), LS_UNKNOWN, "the reader cannot open this part", fix);
        }
    }

    std::size_t size() const { return records_.size(); }
    Sample get(std::size_t index) const { return ofrecord::read(records_[index]); }

private:
    std::vector<ofrecord::Record> records_;
    annotate::Object self_{"OfRecordDataset"};
};

int main() {  // NOLINT(bugprone-exception-escape)
    const ofrecord::TemporaryFolder folder;
    convertDataset(folder.path());

    const OfRecordDataset dataset(folder.path());
    const auto read = [&](std::size_t index) { return dataset.get(index); };
    Loader loader(dataset.size(), {}, [&](Indices indices) { return stack(readSamples(indices, read)); });
    while (const StackedBatch* batch = loader.next()) trainOn(batch->values());
}
