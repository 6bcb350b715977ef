#include "core/formats/checker.h"
#include "tests/formats/fixtures.h"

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
};

std::vector<Specimen> specimens() {
    const std::string records = tfRecords(0, specimenSamples);
    const std::string values = noise(std::size_t{specimenSamples} * 12, 1);
    return {{"plain.tfrecord", records, true},
            {"gzip.tfrecord", gzipped(records), true},
            {"zlib.tfrecord", zlibbed(records), true},
            {"part-0", ofRecords(0, specimenSamples)},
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
    for (std::uint64_t index = 0; index < report.totals.samples; ++index)
        if (auto sample = (*dataset)->read(index)) outcome.samples[index] = std::move(sample->fields);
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
            for (std::size_t size = 0; size < specimen.content.size(); size += 1 + random() % 5) {
                const std::string label = fmt::format("{} cut to {}", specimen.name, size);
                const Outcome cut = outcomeOf(folder.write(specimen.name, specimen.content.substr(0, size)));
                QVERIFY2(isPartOf(cut, whole) && cut.samples.size() >= keptBefore, label.c_str());
                // Only a cut between two records cannot be seen.
                QVERIFY2(cut.complained || size * specimenSamples == specimen.content.size() * cut.samples.size(),
                         label.c_str());
                keptBefore = cut.samples.size();
            }
            QVERIFY2(keptBefore >= specimenSamples - 3, specimen.name.c_str());
        }
    }

    void aFlippedByteIsNeverMisreadWhereThereAreChecksums() {
        const Folder folder;
        std::mt19937 random(2);
        for (const Specimen& specimen : specimens()) {
            const Outcome whole = outcomeOf(folder.write(specimen.name, specimen.content));
            for (int round = 0; round < 150; ++round) {
                std::string content = specimen.content;
                const std::size_t at = random() % content.size();
                content[at] = static_cast<char>(content[at] ^ (1 + random() % 255));
                const std::string label = fmt::format("{} flipped at {}", specimen.name, at);
                const Outcome flipped = outcomeOf(folder.write(specimen.name, content));
                QVERIFY2(flipped.complained || flipped.samples.size() == specimenSamples, label.c_str());
                QVERIFY2(!specimen.hasChecksums || isPartOf(flipped, whole), label.c_str());
            }
        }
    }

    void aFileThatShrinksWhileOpenGivesErrors() {
        for (const Specimen& specimen : specimens()) {
            const Folder folder;
            const fs::path path = folder.write(specimen.name, specimen.content);
            const auto dataset = openIndexed(path);
            fs::resize_file(path, specimen.content.size() * 3 / 4);
            VERIFY_FAILS(dataset->read(specimenSamples - 1), "shrunk");
            QCOMPARE(dataset->read(specimenSamples - 1).error().file, path.string());
            if (specimen.name != "fortran.npy") VERIFY_OK(dataset->read(0));
        }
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
