#include "core/datasets/check/checker.h"
#include "core/datasets/formats/tables/caffe_messages.h"
#include "core/datasets/io/inflater.h"
#include "tests/datasets/fixtures.h"

#include <fmt/format.h>
#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

namespace fs = std::filesystem;

namespace {

constexpr int specimenSamples = 8;

struct Specimen {
    std::string name;
    std::string content;
    bool hasChecksums = false;
    bool needsItsEnd = false;  ///< Nothing reads once it is cut.
};

std::vector<Specimen> specimens() {
    const std::string records = tfRecords(0, specimenSamples);
    const std::string values = noise(std::size_t{specimenSamples} * 12, 1);
    std::string recordIo;
    std::string cifar;
    for (int id = 0; id < specimenSamples; ++id) {
        recordIo += recordIoRecord(id, 1, noise(8, id) + storedAs(0xCED7230AU) + "end");
        cifar += static_cast<char>(id) + noise(3072, id);
    }
    const Members arrays{{"x.npy", npyFile("'<i2'", "(8, 6)", values)},
                         {"y.npy", npyFile("'|u1'", "(8,)", "01234567")}};
    return {{"plain.tfrecord", records, true},
            {"gzip.tfrecord", gzipped(records), true},
            {"zlib.tfrecord", zlibbed(records), true},
            {"part-0", ofRecords(0, specimenSamples)},
            {"data.rec", recordIo},
            {"plain.tar", tarSamples(0, specimenSamples)},
            {"gzip.tgz", gzipped(tarSamples(0, specimenSamples))},
            {"stored.npz", zipOf(arrays, false), true, true},
            {"deflated.npz", zipOf(arrays, true), true, true},
            {"a-idx3-ubyte", idxFile({8, 2, 3}, values, 11)},
            {"a-idx3-ubyte.gz", gzipped(idxFile({8, 2, 3}, values, 11))},
            {"test_batch.bin", cifar},
            {"test_batch", cifarPickle(specimenSamples), false, true},
            {"zstd.tar.zst", zstdOf(tarSamples(0, specimenSamples)), false, true},
            {"a.safetensors", safetensorsOf(R"({"x":{"dtype":"I16","shape":[8,6],"data_offsets":[0,96]}})", values)},
            {"c.npy", npyFile("'<i2'", "(8, 2, 3)", values)},
            {"fortran.npy", npyFile("'<i2'", "(8, 2, 3)", values, true)},
            {"struct.npy", npyFile("[('a', '>U1'), ('b', [('c', '<f4')], (2,))]", "(8,)", values)}};
}

/// The samples that read, by index, and whether anything was refused or reported.
struct Outcome {
    std::map<std::uint64_t, std::vector<Field>> samples;
    bool complained = false;
};

Outcome outcomeOf(const fs::path& path) {
    const auto dataset = openDataset(path);
    const CheckReport report =
        dataset ? checkDataset(**dataset, {.threads = 1}) : CheckReport{.problems = {dataset.error()}};
    for (const Error& problem : report.problems) {
        if (problem.file != path || problem.cause.empty() || (dataset && problem.fix.empty()))
            throw std::runtime_error("an incomplete message: " + problem.describe());
    }
    Outcome outcome{.complained = !report.problems.empty()};
    for (std::uint64_t index = 0; index < report.totals.samples; ++index) {
        if (auto sample = (*dataset)->read(index)) outcome.samples[index] = std::move(sample->fields);
        std::uint64_t end = 0;
        for (const StoredRange& range : valueOf((*dataset)->framing(index))) {
            if (range.offsetBytes < end) throw std::runtime_error("ranges overlap at " + range.label);
            end = range.offsetBytes + range.sizeBytes;
        }
        if (end > valueOf((*dataset)->locate(index)).sizeBytes) throw std::runtime_error("a range is past its record");
    }
    return outcome;
}

bool isPartOf(const Outcome& part, const Outcome& whole) {
    return std::ranges::all_of(part.samples,
                               [&](const auto& sample) { return whole.samples.at(sample.first) == sample.second; });
}

}  // namespace

class DamageTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aCutFileKeepsItsFirstSamplesAndIsReported() {
        const Folder folder;
        std::mt19937 random(1);
        for (const Specimen& specimen : specimens()) {
            const Outcome whole = outcomeOf(folder.write(specimen.name, specimen.content));
            QVERIFY(!whole.complained && whole.samples.size() == specimenSamples);
            std::size_t keptBefore = 0;
            for (std::size_t size = 0; size < specimen.content.size();
                 size += 1 + random() % (5 + specimen.content.size() / 100)) {
                // Between two tar members, nothing shows that more of a sample was to come. One block of
                // zeros is enough of an end marker.
                if (specimen.name == "plain.tar" && (size % 2048 == 1024 || size + 512 >= specimen.content.size()))
                    continue;
                const std::string label = fmt::format("{} cut to {}", specimen.name, size);
                const Outcome cut = outcomeOf(folder.write(specimen.name, specimen.content.substr(0, size)));
                QVERIFY2(isPartOf(cut, whole) && cut.samples.size() >= keptBefore, label.c_str());
                // Only a cut between two records cannot be seen.
                QVERIFY2(cut.complained || size * specimenSamples == specimen.content.size() * cut.samples.size(),
                         label.c_str());
                keptBefore = cut.samples.size();
            }
            QVERIFY2(specimen.needsItsEnd || keptBefore >= specimenSamples - 3, specimen.name.c_str());
        }
    }

    void aFlippedByteIsNeverMisreadWhereThereAreChecksums() {
        const Folder folder;
        std::mt19937 random(2);
        for (const Specimen& specimen : specimens()) {
            const Outcome whole = outcomeOf(folder.write(specimen.name, specimen.content));
            for (int round = 0; round < 100; ++round) {
                std::string content = specimen.content;
                const std::size_t at = random() % content.size();
                content[at] = static_cast<char>(content[at] ^ (1 + random() % 255));
                const std::string label = fmt::format("{} flipped at {}", specimen.name, at);
                const Outcome flipped = outcomeOf(folder.write(specimen.name, content));
                QVERIFY2(flipped.complained || flipped.samples.size() == specimenSamples, label.c_str());
                // A zip member's checksum is verified once, for the whole file.
                const bool isExcused = specimen.needsItsEnd && flipped.complained;
                QVERIFY2(!specimen.hasChecksums || isExcused || isPartOf(flipped, whole), label.c_str());
            }
        }
    }

    void aFileThatShrinksWhileOpenGivesErrors() {
        for (const Specimen& specimen : specimens()) {
            const Folder folder;
            const fs::path path = folder.write(specimen.name, specimen.content);
            const auto dataset = openIndexed(path);
            fs::resize_file(path, specimen.content.size() * (specimen.needsItsEnd ? 1 : 3) / 4);
            const auto last = dataset->read(specimenSamples - 1);
            QVERIFY2(!last, specimen.name.c_str());
            // zstd gives nothing of a block that is not whole.
            VERIFY_FAILS(last, specimen.name.ends_with(".zst") ? "cut short" : "shrunk");
            QCOMPARE(last.error().file, path.string());
            if (detectCompression(asBytes(specimen.content)) == Compression::None && !specimen.needsItsEnd &&
                specimen.name != "fortran.npy")
                VERIFY_OK(dataset->read(0));
        }
    }

    void aCaffeMessageCutAnywhereIsNotReadPastItsEnd() {
        const std::string datum = nested(4, "jpeg") + "\x38\1";
        QVERIFY(decodeCaffeMessage(asBytes(datum)).has_value());
        // Each cut has a block of its own, so that AddressSanitizer sees a read past it.
        for (std::size_t size = 1; size < datum.size(); ++size)
            QVERIFY(!decodeCaffeMessage(bytesOf(datum.substr(0, size))));
    }

    void aFileRewrittenWhileOpenIsNotMisread() {
        const Folder folder;
        const auto dataset = openIndexed(folder.write("part-0", ofRecords(0, 4)));
        folder.write("part-0", ofRecords(1000, 4));
        VERIFY_FAILS(dataset->read(1), "not what it was");
    }
};

LOADERSCOPE_TEST(DamageTest)
#include "damage_test.moc"
