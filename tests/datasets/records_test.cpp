#include "core/base/locations.h"
#include "core/base/units.h"
#include "core/datasets/field_summary.h"
#include "core/datasets/formats/tfrecord.h"
#include "core/datasets/writers/tfrecord_writer.h"
#include "tests/datasets/fixtures.h"

#include <fmt/format.h>
#include <fstream>

using namespace loaderscope;
using namespace loaderscope::test;

namespace fs = std::filesystem;

namespace {

Result<Sample> readOnlyRecord(const char* name, const std::string& record) {
    const Folder folder;
    return openIndexed(folder.write(name, record))->read(0);
}

std::string tfHeader(std::uint64_t length) {
    return storedAs(length) + storedAs(maskedCrc32c(asBytes(storedAs(length))));
}

std::vector<fs::path> cachedIndexes() {
    std::vector<fs::path> entries;
    std::error_code ignored;
    for (const auto& entry : fs::recursive_directory_iterator(cacheFolder(), ignored))
        if (entry.is_regular_file()) entries.push_back(entry.path());
    return entries;
}

}  // namespace

class RecordsTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void init() { fs::remove_all(cacheFolder()); }

    void theChecksumIsMaskedCrc32c() {
        QCOMPARE(maskedCrc32c(asBytes("123456789")), std::rotr(0xE3069283U, 15) + 0xA282EAD8U);
    }

    void writtenFieldsReadBack() {
        const Folder folder;
        const std::vector<Field> fields{
            bytesField("blank", {}),
            numberField("ids", {3}, std::vector<std::int64_t>{-1, 0, INT64_MAX}),
            numberField("none", {0}, std::vector<std::int64_t>{}),
            numberField("scores", {2}, std::vector{0.5F, -2.0F}),
            {.name = "words", .dtype = DType::Bytes, .shape = {2}, .data = bytesOf("abc"), .ends = {1, 3}}};
        VERIFY_OK(writeTfRecordFile(folder / "data", {{fields.rbegin(), fields.rend()}}));
        QCOMPARE(valueOf(openIndexed(folder / "data")->read(0)).fields, fields);
        VERIFY_FAILS(encodeExample({numberField("wide", {1}, std::vector{1.0})}), "float64 field wide");
    }

    void hashesFrameTheStringsOfAList() {
        QCOMPARE(sha256Of(bytesField("text", bytesOf("abc"))),
                 "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
        const Field list{.dtype = DType::Bytes, .shape = {2}, .data = bytesOf("abc"), .ends = {1, 3}};
        QCOMPARE(sha256Of(list), sha256Of(bytesField("", bytesOf(storedAs(1L) + "a" + storedAs(2L) + "bc"))));
    }

    void ofRecordHasItsOwnListNumbersPackedOrNot() {
        const std::string minusTwo = "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01";
        const std::string message = featureEntry("f32", 2, "\x0D" + storedAs(1.5F) + nested(1, storedAs(2.5F))) +
                                    featureEntry("f64", 3, "\x09" + storedAs(0.25)) +
                                    featureEntry("i32", 4, "\x08" + minusTwo + nested(1, minusTwo + "\x07")) +
                                    featureEntry("i64", 5, nested(1, minusTwo)) +
                                    nested(1, nested(1, "null") + nested(2, ""));
        QCOMPARE(textOf(valueOf(readOnlyRecord("part-0", ofRecord(message))).fields),
                 "f32 float32 [2] = [1.5, 2.5]\nf64 float64 [1] = [0.25]\ni32 int32 [3] = [-2, -2, 7]\ni64 int64 [1] = "
                 "[-2]\n");
    }

    void featureListsStackOrSplitByStep() {
        const auto list = [](std::string_view name, int kind, std::string_view first, std::string_view second) {
            const auto step = [&](std::string_view values) { return nested(1, nested(kind, nested(1, values))); };
            return nested(1, nested(1, name) + nested(2, step(first) + step(second)));
        };
        const std::string message =
            nested(1, featureEntry("id", 3, "\x08\x05")) +
            nested(2, list("even", 3, "\1\2", "\3\4") + list("ragged", 3, "\1", "\2\3") + list("words", 1, "a", "bc"));
        QCOMPARE(textOf(valueOf(readOnlyRecord("data", tfRecord(message))).fields),
                 "even int64 [2, 2] = [1, 2, 3, 4]\nid int64 [1] = [5]\nragged.0 int64 [1] = [1]\n"
                 "ragged.1 int64 [2] = [2, 3]\nwords bytes [2] = [\"a\", \"bc\"]\n");
    }

    void aNullIsNamedButIsNoField() {
        const Sample sample = valueOf(readOnlyRecord("part-0", ofRecord(nested(1, nested(1, "gone") + nested(2, "")))));
        QVERIFY(sample.fields.empty());
        QCOMPARE(sample.nulls, std::vector<std::string>{"gone"});
    }

    void theFramingLabelsADamagedRecordToo() {
        const Folder folder;
        std::string record = tfRecord(nested(1, featureEntry("image", 1, nested(1, "pixels"))));
        record.back() ^= 1;
        std::string labelled;
        for (const StoredRange& range : valueOf(openIndexed(folder.write("data", record))->framing(0)))
            labelled += fmt::format("{} {}+{}, ", range.label, range.offsetBytes, range.sizeBytes);
        QCOMPARE(labelled, fmt::format("length 0+8, CRC 8+4, key {}+5, image {}+6, CRC {}+4, ", record.find("image"),
                                       record.find("pixels"), record.size() - 4));
    }

    void aBadMessageIsADamagedSample() {
        VERIFY_FAILS(readOnlyRecord("data", tfRecord("\x0A\x7F")), "runs past its end");
        VERIFY_FAILS(readOnlyRecord("data", tfRecord("\x08\x01")), "wrong wire type");
        VERIFY_FAILS(readOnlyRecord("data", tfRecord(nested(7, "other"))), "some other message");
        VERIFY_FAILS(readOnlyRecord("data", tfRecord(nested(1, featureEntry("f", 2, nested(1, "abc"))))),
                     "ends inside one");
        VERIFY_FAILS(readOnlyRecord("data", tfRecord(nested(1, featureEntry("i", 3, nested(1, "\x01\x80"))))),
                     "past its end");
    }

    void aBadDataChecksumSpoilsOneSample() {
        const Folder folder;
        std::string file = tfRecords(0, 3);
        const std::size_t recordBytes = file.size() / 3;
        file[recordBytes + 20] ^= 1;
        const auto dataset = openIndexed(folder.write("data.tfrecord", file));
        QCOMPARE(idsOf(*dataset), std::vector({0, -1, 2}));
        VERIFY_FAILS(dataset->read(1),
                     fmt::format("data.tfrecord, byte {}, sample 1: the record fails its checksum", recordBytes));
        QCOMPARE(valueOf(dataset->locate(1)).sizeBytes, recordBytes);
        QCOMPARE(asText(valueOf(dataset->readStored(1, 30))), file.substr(recordBytes, 30));
        VERIFY_FAILS(dataset->read(3), "from 0 to 2");
    }

    void lostFramingEndsOneShardAndTheNextFollows() {
        const Folder folder;
        std::string file = tfRecords(0, 3);
        file[file.size() / 3] ^= 1;
        folder.write("a-0.tfrecord", file);
        folder.write("a-1.tfrecord", tfRecords(3, 2));
        const auto dataset = openIndexed(folder.path());
        QCOMPARE(idsOf(*dataset), std::vector({0, 3, 4}));
        QCOMPARE(onlyProblemOf(*dataset).offsetBytes, file.size() / 3);
        QCOMPARE(onlyProblemOf(*dataset).kind, ErrorKind::Damaged);
    }

    void absurdLengthsAreProblemsNotAllocations() {
        const Folder folder;
        for (const std::int64_t length : {0L, -1L, 1L << 40, INT64_MAX}) {
            const auto dataset = openIndexed(folder.write("part-0", ofRecords(0, 2) + storedAs(length) + "rest"));
            QCOMPARE(idsOf(*dataset), numbersBelow(2));
            QCOMPARE(onlyProblemOf(*dataset).offsetBytes, ofRecords(0, 2).size());
        }
        VERIFY_CONTAINS(onlyProblemOf(*openIndexed(folder.write("tf", tfHeader(UINT64_MAX)))).cause, "cut short");

        const fs::path sparse = folder.write("sparse", tfHeader(GiB));
        fs::resize_file(sparse, GiB + 16);
        VERIFY_FAILS(openIndexed(sparse)->read(0), "over the limit of 512 MiB");
    }

    void aRecordOfTooManyFieldsIsRefused() {
        std::string steps = nested(1, nested(3, "\x08\x01"));
        for (int step = 0; step < 100'000; ++step) steps += nested(1, nested(3, ""));
        VERIFY_FAILS(readOnlyRecord("data", tfRecord(nested(2, nested(1, nested(1, "x") + nested(2, steps))))),
                     "100,000 fields");
    }

    void samplesReadWhileTheIndexGrows() {
        const Folder folder;
        for (int shard = 0; shard < 4; ++shard)
            folder.write(fmt::format("s{}", shard), tfRecords(shard * 300, 300, 5000));
        const auto dataset = valueOf(openDataset(folder.path()));
        for (const int index : {0, 700, 1199})
            QCOMPARE(previewOf(valueOf(dataset->read(index)).fields[0]), fmt::format("[{}]", index));
        const IndexProgress end = dataset->waitForIndex(1201, {});
        QVERIFY(end.complete && end.samples == 1200 && end.fraction == 1);
    }

    void manyShardsNeedFewDescriptors() {
        const Folder folder;
        for (int shard = 0; shard < 300; ++shard) folder.write(fmt::format("part-{}", shard), ofRecords(shard, 1));
        const auto openDescriptors = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
        const auto before = openDescriptors();
        const auto dataset = openIndexed(folder.path());
        QCOMPARE(idsOf(*dataset), numbersBelow(300));
        QVERIFY(openDescriptors() - before <= 64);
    }

    void aCachedIndexIsUsedOnlyWhileItIsRight() {
        const Folder folder;
        const fs::path path = folder.write("data", tfRecords(0, 5, MiB));
        QCOMPARE(idsOf(*openIndexed(path)), numbersBelow(5));
        QCOMPARE(cachedIndexes().size(), 1U);
        const fs::path entry = cachedIndexes()[0];

        // Only a scan replaces the entry, which would part it from the link.
        fs::create_hard_link(entry, cacheFolder() / "link");
        QCOMPARE(idsOf(*openIndexed(path)), numbersBelow(5));
        QCOMPARE(fs::hard_link_count(entry), 2U);

        std::fstream(entry, std::ios::in | std::ios::out).seekp(9).put('x');
        QCOMPARE(idsOf(*openIndexed(path)), numbersBelow(5));

        const auto modified = fs::last_write_time(path);
        folder.write("data", tfRecords(0, 9, MiB / 2));
        fs::last_write_time(path, modified);
        QCOMPARE(idsOf(*openIndexed(path)), numbersBelow(9));
    }

    void aCacheThatCannotBeWrittenIsNoError() {
        const Folder folder;
        fs::create_directories(cacheFolder().parent_path());
        std::ofstream(cacheFolder()) << "a file where the folder should be";
        const auto dataset = openIndexed(folder.write("data", tfRecords(0, 5, MiB)));
        QCOMPARE(idsOf(*dataset), numbersBelow(5));
        QVERIFY(dataset->problems().empty());
    }
};

LOADERSCOPE_TEST(RecordsTest)
#include "records_test.moc"
