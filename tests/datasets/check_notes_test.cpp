#include "core/datasets/check/checker.h"
#include "core/datasets/check/notes/duplicate_finder.h"
#include "core/datasets/check/notes/field_notes.h"
#include "tests/datasets/fixtures.h"

#include <cmath>
#include <fmt/format.h>
#include <random>
#include <set>

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

using Fields = std::vector<Field>;
using Indices = std::vector<std::uint64_t>;

Field zeros(const Shape& shape, DType dtype = DType::Float32, const std::string& name = "x") {
    return {name, dtype, shape, Bytes(valueOf(byteCount(shape, dtype)))};
}

std::vector<CheckNote> notesOn(std::uint64_t samples, const std::function<Fields(std::uint64_t)>& make) {
    FieldNotes all;
    for (std::uint64_t first = 0; first < samples; first += 7) {
        FieldNotes few;
        for (std::uint64_t index = first; index < std::min(first + 7, samples); ++index)
            few.add({.index = index, .fields = make(index)});
        all.merge(few);
    }
    return all.notes();
}

/// "kind: message" for each.
std::string textOfNotes(const std::vector<CheckNote>& notes) {
    std::string text;
    for (const CheckNote& note : notes)
        text += fmt::format("{}{}: {}", text.empty() ? "" : "\n", note.kind, note.message);
    return text;
}

std::string notesOnShards(const std::vector<int>& sizes, bool cutFirst = false) {
    const Folder folder;
    for (int shard = 0; shard < std::ssize(sizes); ++shard) {
        std::string records = tfRecords(1000 * shard, sizes[shard]);
        if (cutFirst && shard == 0) records.resize(150);
        folder.write(fmt::format("{}.tfrecord", shard), records);
    }
    return textOfNotes(checkDataset(*openIndexed(folder.path())).notes);
}

}  // namespace

class CheckNotesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void nanAndInfinityAreFoundInEveryFloatingType() {
        const std::vector<std::pair<Field, std::string>> cases{
            {numberField<float>("x", {2}, {1, -NAN}), "NaN"},
            {numberField<double>("x", {2}, {-HUGE_VAL, 1}), "infinity"},
            {{"x", DType::Float16, {}, bytesOf("\x01\xFC")}, "NaN"},
            {{"x", DType::Float16, {}, bytesOf(storedAs<std::uint16_t>(0x7C00))}, "infinity"},
            {{"x", DType::Complex64, {}, numberField<float>("", {2}, {0, NAN}).data}, "NaN"},
            {{"x", DType::Complex128, {}, numberField<double>("", {2}, {0, INFINITY}).data}, "infinity"}};
        for (const auto& row : cases) {
            QCOMPARE(textOfNotes(notesOn(1, [&](std::uint64_t) { return Fields{row.first}; })),
                     "non-finite: \"x\" holds " + row.second + " in sample 0");
        }
    }

    void largeNumbersAndIntegersAreFinite() {
        const Fields fields{numberField<float>("a", {}, {std::numeric_limits<float>::lowest()}),
                            numberField<std::int32_t>("b", {}, {0x7FC00000})};
        QCOMPARE(textOfNotes(notesOn(1, [&](std::uint64_t) { return Fields(fields); })), "");
    }

    void aNoteCountsEverySampleButListsOnlyTheFirst() {
        const auto notes = notesOn(
            500, [](std::uint64_t index) { return Fields{numberField<float>("x", {}, {index % 2 == 1 ? NAN : 0})}; });
        QCOMPARE(textOfNotes(notes), "non-finite: \"x\" holds NaN in 250 samples (1, 3, 5, 7, 9, …)");
        QCOMPARE(notes[0].count, 250U);
        QCOMPARE(notes[0].samples.size(), 100U);
        QCOMPARE(notes[0].samples.back(), 199U);
    }

    void anOddShapeIsNotedEvenIfItComesFirst() {
        QCOMPARE(textOfNotes(notesOn(20, [](std::uint64_t index) { return Fields{zeros({index == 0 ? 3 : 4})}; })),
                 "odd-shape: \"x\" has shape [4] in nearly all samples, but [3] in sample 0");
    }

    void manyDifferentOddShapesAreAllCounted() {
        const auto notes = notesOn(3000, [](std::uint64_t index) {
            return Fields{zeros({index % 25 == 3 ? static_cast<std::int64_t>(index) : 1})};
        });
        QCOMPARE(notes.size(), 1U);
        QCOMPARE(notes[0].count, 120U);
    }

    void raggedFieldsAreNotOdd() {
        for (const std::int64_t lengths : {2, 10, 1000}) {
            const auto ragged = [&](std::int64_t index) {
                return Fields{zeros({index % 10 == 0 ? index / 10 % lengths + 2 : 1})};
            };
            QCOMPARE(textOfNotes(notesOn(1000, ragged)), "");
        }
    }

    void aRaggedFieldStillHasAUsualTypeAndRank() {
        const auto notes = notesOn(100, [](std::int64_t index) {
            return Fields{index == 8 ? zeros({8}) : zeros({index, 3}, index == 5 ? DType::Float64 : DType::Float32)};
        });
        QCOMPARE(textOfNotes(notes),
                 "odd-type: \"x\" is float32 in nearly all samples, but float64 in sample 5\n"
                 "odd-shape: \"x\" is 2-dimensional in nearly all samples, but 1-dimensional in sample 8");
    }

    void aMissingOrExtraFieldIsNotedButNotTheirOrder() {
        const Field a = zeros({}, DType::Int8, "a");
        const Field b = zeros({}, DType::Int8, "b");
        const auto noteWhere = [&](const Fields& usual, const Fields& odd) {
            return textOfNotes(notesOn(40, [&](std::uint64_t index) { return index == 9 ? odd : usual; }));
        };
        VERIFY_CONTAINS(noteWhere({a, b}, {b}), "but not sample 9: it has no value for \"a\"");
        VERIFY_CONTAINS(noteWhere({a, b}, {a}), "it has no value for \"b\"");
        VERIFY_CONTAINS(noteWhere({a}, {a, b}), "it also has \"b\"");
        VERIFY_CONTAINS(noteWhere({b}, {a, b}), "it also has \"a\"");
        QCOMPARE(noteWhere({a, b}, {b, a}), "");
    }

    void greyPicturesAndOtherBytesAmongColourPicturesAreNoted() {
        const auto notes = notesOn(30, [](std::uint64_t index) {
            const std::string picture = pngOf(gradient(4, 4, index % 10 == 2 ? 1 : 3));
            return Fields{bytesField("image", bytesOf(index == 5 ? "<html>" : picture))};
        });
        QCOMPARE(textOfNotes(notes),
                 "odd-type: \"image\" is an image in nearly all samples, but bytes in sample 5\n"
                 "odd-colours: \"image\" is most often RGB, but not in 3 samples (2, 12, 22); the first is grey");
    }

    void onlySoManyFieldsAreFollowed() {
        const auto notes = notesOn(3000, [](std::uint64_t index) {
            return Fields{numberField<float>(std::to_string(9999 - index), {}, {NAN})};
        });
        QCOMPARE(notes.size(), FieldNotes::mostFields);
        QCOMPARE(notes.front().field, "7000");
    }

    void samplesAreIdenticalOnlyIfEveryPartIs() {
        const auto hash = [](const Fields& fields) { return hashOf({.fields = fields}).value().hash; };
        const Field other = zeros({}, DType::Int8, "label");
        QCOMPARE(hash({zeros({2, 3}), other}), hash({other, zeros({2, 3})}));
        const std::set different{hash({zeros({2, 3})}), hash({zeros({3, 2})}), hash({zeros({2, 3}, DType::Int32)}),
                                 hash({zeros({2, 3}, DType::Float32, "y")}), hash({zeros({2, 3}), other})};
        QCOMPARE(different.size(), 5U);
        QVERIFY(!hashOf({.fields = {other}}));
    }

    void duplicatesAreCountedExactlyWhileTheDifferentSamplesFit() {
        std::mt19937_64 random(3);
        for (int round = 0; round < 50; ++round) {
            std::vector<std::uint64_t> pool(40);
            std::ranges::generate(pool, std::ref(random));
            DuplicateFinder finder(pool.size());
            std::set<std::uint64_t> seen;
            Indices repeats;
            for (std::uint64_t sample = 0; sample < 100; ++sample) {
                const std::uint64_t hash = pool[random() % pool.size()];
                finder.add({hash, sample});
                if (!seen.insert(hash).second) repeats.push_back(sample);
            }
            QCOMPARE(finder.finish().value().samples, repeats);
            QCOMPARE(finder.shareCompared(), 1.0);
        }
    }

    void pastItsRoomTheFinderComparesAShareAndSaysSo() {
        DuplicateFinder finder(100);
        for (std::uint64_t copy = 0; copy < 2; ++copy) {
            std::mt19937_64 random(4);
            for (std::uint64_t sample = 0; sample < 1000; ++sample) finder.add({random(), 1000 * copy + sample});
        }
        const CheckNote note = finder.finish().value();
        QCOMPARE(finder.shareCompared(), 1.0 / 16);
        QVERIFY(note.count > 40 && note.count < 85 && note.samples.front() >= 1000);
        VERIFY_CONTAINS(note.message,
                        fmt::format("the first to sample {}, and there may be more", note.samples.front() - 1000));
    }

    void theCheckerNotesTheSameWithAnyNumberOfThreads() {
        const Folder folder;
        folder.write("a.tfrecord", tfRecords(0, 300));
        const auto second = folder.write("b.tfrecord", tfRecords(300, 200) + tfRecords(17, 1));
        const auto dataset = openIndexed(folder.path());
        const CheckReport report = checkDataset(*dataset, {.threads = 1});
        QVERIFY(report.problems.empty());
        QCOMPARE(textOfNotes(report.notes), "duplicates: sample 500 is identical to sample 17");
        QCOMPARE(report.notes[0].file, second.string());
        QCOMPARE(checkDataset(*dataset, {.threads = 5}).notes, report.notes);
        QVERIFY(checkDataset(*dataset, {.checksumsOnly = true}).notes.empty());
    }

    void veryUnevenShardsAreNoted() {
        QCOMPARE(notesOnShards({30, 10, 20}),
                 "uneven-shards: the shards are very uneven: 0.tfrecord has 30 samples, and 1.tfrecord only 10");
        VERIFY_CONTAINS(notesOnShards({5, 50}), "uneven-shards");
    }

    void aRemainderASmallDifferenceOrDamageIsNotUneven() {
        QCOMPARE(notesOnShards({30, 30, 1}), "");
        QCOMPARE(notesOnShards({30, 11, 30}), "");
        QCOMPARE(notesOnShards({1, 4, 4}), "");
        QCOMPARE(notesOnShards({30, 30, 30}, true), "");
    }
};

LOADERSCOPE_TEST(CheckNotesTest)
#include "check_notes_test.moc"
