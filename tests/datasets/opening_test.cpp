#include "core/datasets/opening/shard_names.h"
#include "tests/datasets/fixtures.h"

#include <fmt/format.h>
#include <sys/stat.h>

using namespace loaderscope;
using namespace loaderscope::test;

namespace fs = std::filesystem;

namespace {

std::vector<std::string> missingFilesOf(const Dataset& dataset) {
    std::vector<std::string> names;
    for (const Error& problem : dataset.problems())
        if (problem.kind == ErrorKind::NotFound) names.push_back(fs::path(problem.file).filename());
    return names;
}

constexpr std::string_view lfsPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
constexpr std::string_view webPage = "\n<!DOCTYPE html><title>Sign in</title>";

}  // namespace

class OpeningTest : public QObject {
    Q_OBJECT
    using Names = std::vector<std::string>;

private Q_SLOTS:
    void digitsSortAsNumbers() {
        const Names sorted{"a", "a-1", "a01", "a1", "a2", "a2b", "a10", "a99999999999999999999999", "ab"};
        for (std::size_t left = 0; left < sorted.size(); ++left)
            for (std::size_t right = 0; right < sorted.size(); ++right)
                QCOMPARE(naturalLess(sorted[left], sorted[right]), left < right);
    }

    void bracesExpand() {
        QCOMPARE(valueOf(expandBraces("{a,b}/{08..10}.x")),
                 Names({"a/08.x", "a/09.x", "a/10.x", "b/08.x", "b/09.x", "b/10.x"}));
        QCOMPARE(valueOf(expandBraces("{10..9}")), Names({"10", "9"}));
        QCOMPARE(valueOf(expandBraces("}{plain}{a..b}{")), Names({"}{plain}{a..b}{"}));
        VERIFY_FAILS(expandBraces("{0..999999999999}"), "over 1,000,000 paths");
    }

    void filesBesideTheShardsAreIgnored() {
        const Folder folder;
        folder.write("train-00000-of-00002", tfRecords(0, 2));
        folder.write("train-00001-of-00002", tfRecords(2, 2));
        folder.write("train-00000-of-00002.idx", "0 60\n60 60\n");
        folder.write("offsets.index", storedAs(60L) + storedAs(10L) + storedAs(120L));
        folder.write(".train-00000-of-00002.crc", tfRecords(9, 1));
        folder.write("_SUCCESS", "");
        folder.write("mean.npy", npyFile("'|u1'", "(1,)", "x"));
        const auto dataset = openIndexed(folder.path());
        QCOMPARE(dataset->info().summary, "TFRecord, 2 shards");
        QCOMPARE(idsOf(*dataset), numbersBelow(4));
        QVERIFY(dataset->problems().empty());
    }

    void contentOutranksTheName() {
        const Folder folder;
        QCOMPARE(openIndexed(folder.write("part-00000", tfRecords(0, 1)))->info().format, "tfrecord");
        QCOMPARE(openIndexed(folder.write("data.tfrecord", ofRecords(0, 1)))->info().format, "ofrecord");
        QCOMPARE(openIndexed(folder.write("data.bin", npyFile("'|u1'", "(1,)", "x")))->info().format, "npy");
    }

    void missingShardsAreKnownAsSoonAsItOpens() {
        const Folder folder;
        const auto missingAmong = [&](const std::string& set, const Names& names) {
            for (const std::string& name : names) folder.write(fs::path(set) / name, tfRecords(0, 1));
            return missingFilesOf(*valueOf(openDataset(folder / set)));
        };
        QCOMPARE(missingAmong("a", {"x-001-of-003.gz"}), Names({"x-000-of-003.gz", "x-002-of-003.gz"}));
        QCOMPARE(missingAmong("b", {"x-01-of-02", "x-02-of-02"}), Names());
        QCOMPARE(missingAmong("c", {"part-001", "part-003"}), Names({"part-000", "part-002"}));
        QCOMPARE(missingAmong("d", {"part-0", "part-2"}), Names({"part-1"}));
        QCOMPARE(missingAmong("e", {"part-999999999999"}).size(), 10'001U);
        QCOMPARE(missingFilesOf(*valueOf(openDataset(folder / "c/part-{001..003}"))), Names({"part-002"}));
        QCOMPARE(missingFilesOf(*valueOf(openDataset(folder / "c/part-003"))), Names());
    }

    void aShardThatIsNotDataStaysWithItsSet() {
        for (const auto& [content, cause] :
             {std::pair{std::string_view(), "empty"}, {lfsPointer, "Git LFS"}, {webPage, "HTML"}}) {
            const Folder folder;
            const fs::path bad = folder.write("chunk_0", content);
            folder.write("chunk_1", tfRecords(0, 2));
            const auto dataset = openIndexed(folder.path());
            QCOMPARE(idsOf(*dataset), numbersBelow(2));
            QCOMPARE(onlyProblemOf(*dataset).file, bad.string());
            QCOMPARE(onlyProblemOf(*dataset).kind, ErrorKind::Damaged);
            VERIFY_CONTAINS(onlyProblemOf(*dataset).cause, cause);
        }
    }

    void refusalsNameThePathAndTheCause() {
        const Folder folder;
        VERIFY_FAILS(openDataset(folder.path()), "the folder is empty");
        VERIFY_FAILS(openDataset(folder / "nothing"), "nothing: cannot open it: not found");
        VERIFY_FAILS(openDataset(folder / "x-{0..3}"), "x-{0..3}: cannot open it: not found");
        VERIFY_FAILS(openDataset(folder.write("a.tfrecord", "")), "a.tfrecord: the file is empty");
        VERIFY_FAILS(openDataset(folder.write("b.npy", lfsPointer)), "b.npy: it is a Git LFS pointer");
        VERIFY_FAILS(openDataset(folder.write("web/part-0", webPage).parent_path()),
                     "web/part-0: it is a web page (HTML)");
        VERIFY_FAILS(openDataset(folder.write("c.npy", "\x80\x04\x95.")), "pickle");
        VERIFY_FAILS(openDataset(folder.write("d-0-of-1", "PAR1")), "Parquet");
        VERIFY_FAILS(openDataset(folder.write("notes.rst", "hello")), "open one of these: TFRecord");
        QCOMPARE(::mkfifo((folder / "pipe.tfrecord").c_str(), 0600), 0);
        VERIFY_FAILS(openDataset(folder / "pipe.tfrecord"), "pipe, socket or device");
        for (const char* name : {"two/de/part-0", "two/en/part-0"}) folder.write(name, ofRecords(0, 1));
        VERIFY_FAILS(openDataset(folder / "two"), "several datasets: de, en");
    }

    void whatIsNotSupportedIsNamedBesideWhatIs() {
        using namespace std::string_literals;
        const Folder folder;
        const std::vector<std::pair<fs::path, std::string>> cases{
            {folder.write("model.pt", zipOf({{"model/data.pkl", "x"}}, false)), "PyTorch .pt file"},
            {folder.write("pytorch_model.bin", "\x80\x02\x8A\x0A"), "older PyTorch .pt file"},
            {folder.write("clip.mp4", "\0\0\0\x18"
                                      "ftypisom"s),
             "video"},
            {folder.write("clips/dog/1.avi", "RIFF\x24\0\0\0AVI LIST"s).parent_path().parent_path(),
             "dog/1.avi: it is a video"},
            {folder.write("ids.bin", noise(100, 1)), "--dtype uint16"},
            {"s3://bucket/train-{0..9}.tar", "remote data is not supported"}};
        for (const auto& [path, what] : cases) {
            VERIFY_FAILS(openDataset(path), what);
            VERIFY_FAILS(openDataset(path), "open one of these: TFRecord");
        }
    }

    void textThatSpellsASignatureIsStillText() {
        const Folder folder;
        QCOMPARE(idsOf(*openIndexed(folder.write("a.csv", "id,name,WAVELENGTH\n0,a,5\n"))), numbersBelow(1));
    }

    void aFormatThatIsAskedForOverridesDetection() {
        const Folder folder;
        // One byte of damage hides what it is, and the name does not tell.
        std::string records = ofRecords(0, 3);
        records[8] = 0;
        const fs::path file = folder.write("chunk0", records);
        folder.write("README", "notes");
        VERIFY_FAILS(openDataset(file), "not in a supported dataset format");
        for (const fs::path& path : {file, folder.path(), folder / "chunk*"})
            QCOMPARE(idsOf(*openIndexed(path, {.format = "OFRecord"})), std::vector({-1, 1, 2}));
        VERIFY_FAILS(openDataset(file, {.format = "ofrec"}), "choose one of tfrecord, ofrecord");

        folder.write("mixed/a.tfrecord", tfRecords(0, 1));
        folder.write("mixed/b.npy", npyFile("'|u1'", "(1,)", "x"));
        folder.write("mixed/c.png", pngOf(gradient(2, 2, 1)));
        for (const char* format : {"tfrecord", "npy", "imagefolder"})
            QCOMPARE(openIndexed(folder / "mixed", {.format = format})->info().format, format);
    }

    void partOptionsNameExactlyTheirParts() {
        const Folder folder;
        for (int part = 0; part < 12; ++part) folder.write(fmt::format("day1_{}", part), ofRecords(part, 1));
        folder.write("part-00000", ofRecords(50, 1));
        QCOMPARE(idsOf(*openIndexed(folder.path(), {{.count = 2, .prefix = "day1_"}})), numbersBelow(2));
        QCOMPARE(idsOf(*openIndexed(folder.path(), {{.prefix = "day1_", .suffixLength = -1}})), numbersBelow(12));
        QCOMPARE(idsOf(*openIndexed(folder.path(), {{.count = 12, .prefix = "day1_", .suffixLength = 1}})),
                 numbersBelow(12));
        QCOMPARE(idsOf(*openIndexed(folder.path(), {{.count = 1, .suffixLength = 5}})), std::vector{50});
    }

    void aNamedPartThatIsMissingFailsWithWhatWouldFit() {
        const Folder folder;
        const auto open = [&](const PartNaming& naming) { return openDataset(folder.path(), {naming}); };
        VERIFY_FAILS(open({.count = 1, .suffixLength = 5}), (folder / "part-00000").string() + ": part 0 is not found");
        folder.write("chunk-000", ofRecords(0, 1));
        folder.write("chunk-001", ofRecords(1, 1));
        VERIFY_FAILS(open({.count = 2, .prefix = "part-", .suffixLength = 5}),
                     "--part-prefix chunk- --part-suffix-length 3");
        VERIFY_FAILS(open({.count = 4'000'000'000}), "chunk-002");
        VERIFY_FAILS(open({.count = 3}), "--part-count 2");
        QCOMPARE(open({.count = 3}).error().kind, ErrorKind::NotFound);
        VERIFY_FAILS(open({.count = 0}), "1 or more");
    }

    void theFingerprintFollowsTheFilesNotThePath() {
        for (const auto& [name, content] :
             {std::pair{"part-0", ofRecords(0, 1)}, {"cat/0.png", pngOf(gradient(2, 2, 1))}}) {
            const Folder folder;
            const fs::path file = folder.write(fs::path("data") / name, content);
            fs::create_directory_symlink("data", folder / "link");
            const std::string fingerprint = valueOf(openDataset(folder / "data"))->fingerprint();
            QCOMPARE(valueOf(openDataset(folder / "link/"))->fingerprint(), fingerprint);
            fs::last_write_time(file, fs::last_write_time(file) - std::chrono::seconds(5));
            QVERIFY(valueOf(openDataset(folder / "data"))->fingerprint() != fingerprint);
        }
    }
};

LOADERSCOPE_TEST(OpeningTest)
#include "opening_test.moc"
