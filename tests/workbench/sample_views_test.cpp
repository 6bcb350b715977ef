#include "core/base/file.h"
#include "core/datasets/writers/tfrecord_writer.h"
#include "core/workbench/dataset/sample_contents.h"
#include "core/workbench/dataset/sample_saving.h"
#include "core/workbench/dataset/tensor_slice.h"
#include "tests/support/suite.h"

#include <random>

namespace loaderscope::test {

class SampleViewsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void slicesFollowNumPy() {
        const Shape shape{4, 5, 6};
        for (const auto& [text, expected] : {std::pair("1", "[1, :, :]"),
                                             {"[..., -1]", "[:, :, 5]"},
                                             {"1:3, 0, :-2", "[1:3, 0, 0:4]"},
                                             {"-9:99, 2, 2,", "[:, 2, 2]"},
                                             {"0,0,0", "[0, 0, 0]"}}) {
            QCOMPARE(valueOf(TensorSlice::parse(text, shape)).text(), expected);
        }
        VERIFY_FAILS(TensorSlice::parse(":", shape), "only two axes");
        VERIFY_FAILS(TensorSlice::parse("0, 0, 0, 0", shape), "only 3 axes");
        VERIFY_FAILS(TensorSlice::parse("0, 5", shape), "axis 1, which runs from 0 to 4");
        VERIFY_FAILS(TensorSlice::parse("0, 3:3", shape), "picks nothing");
        VERIFY_FAILS(TensorSlice::parse("0, ::2", shape), "a range such as");
        QCOMPARE(TensorSlice({8, 9, 3}).text(), "[:, :, 0]");
        QCOMPARE(TensorSlice({3, 8, 9}).text(), "[0, :, :]");
        QCOMPARE(TensorSlice({5, 8, 9, 3}).text(), "[0, :, :, 0]");
    }

    void steppingThroughSlicesVisitsEachElementOnce() {
        std::mt19937 random(1);
        for (int round = 0; round < 200; ++round) {
            Shape shape(random() % 5);
            std::string text;
            for (std::int64_t& extent : shape) {
                extent = 1 + static_cast<std::int64_t>(random() % 4);
                text += random() % 2 == 0 && std::ranges::count(text, ':') < 2 ? ":," : "0,";
            }
            const TensorSlice first = valueOf(TensorSlice::parse(text, shape));
            std::vector<int> visits(valueOf(elementCount(shape)));
            TensorSlice slice = first;
            do {
                for (std::int64_t cell = 0; cell < slice.rows() * slice.columns(); ++cell)
                    ++visits.at(slice.offsetOf(cell / slice.columns(), cell % slice.columns()));
                QVERIFY(slice.stepped(1).stepped(-1) == slice);
                slice = slice.stepped(1);
            } while (slice != first);
            QCOMPARE(std::ranges::count(visits, 1), std::ssize(visits));
        }
    }

    void aHeatMapLeavesOutWhatIsNotFinite() {
        const Field field = numberField<float>("x", {2, 2}, {-1, 3, 1, std::numeric_limits<float>::infinity()});
        const ValueRange range = valueRangeOf(field);
        QCOMPARE(range.mean, 1.0);
        QCOMPARE(range.nonFinite, 1U);
        QVERIFY(heatMapOf(field, range, TensorSlice(field.shape), 64).pixels ==
                std::vector({heatColour(0), heatColour(1), heatColour(0.5), 0U}));
    }

    void indentingJsonKeepsEveryToken() {
        QCOMPARE(indentJson("{\"b\":1.50, \"a\":[1,2],\"s\":\"{\\\"x, \",\"o\":[{}]}"),
                 "{\n  \"b\": 1.50,\n  \"a\": [1, 2],\n  \"s\": \"{\\\"x, \",\n  \"o\": [\n    {}\n  ]\n}");
        QCOMPARE(indentJson("{\"cut\":\"sho\\"), "{\n  \"cut\": \"sho\\");
        QVERIFY(indentJson(std::string(60'000, '[')).size() < 70 * 60'000UL);
    }

    void aLongTextIsCutBetweenCharacters() {
        const Folder folder;
        std::string text = "a";
        while (text.size() < 2 * SampleContents::mostTextBytes) text += "é";
        const ByteSpan bytes = asBytes(text);
        valueOf(writeTfRecordFile(folder / "a.tfrecord",
                                  {{bytesField("text", {bytes.begin(), bytes.end()}), bytesField("zeros", Bytes(9))}}));
        const SampleContents contents = SampleContents::load(*valueOf(openDataset(folder / "a.tfrecord")), 0);
        QVERIFY(contents.fields.at(0).textIsCut && contents.fields.at(0).text->ends_with("é"));
        QVERIFY(!contents.fields.at(1).text);
    }

    void whatIsSavedReadsBackTheSame() {
        const Folder folder;
        const Field tokens = numberField<std::int64_t>("tokens", {3}, {4, 5, 6});
        valueOf(writeTfRecordFile(folder / "a.tfrecord", {{tokens}}));
        const auto dataset = valueOf(openDataset(folder / "a.tfrecord"));
        const auto save = [&](SaveRequest::Part part, const char* name) {
            return saveSample(*dataset, {0, part, "tokens", folder / name});
        };
        for (const auto& [part, name] :
             {std::pair(SaveRequest::Part::Field, "b.npy"), std::pair(SaveRequest::Part::Sample, "b.npz")}) {
            VERIFY_OK(save(part, name));
            QCOMPARE(valueOf(valueOf(openDataset(folder / name))->read(2)).fields.at(0).data,
                     Bytes(tokens.data.begin() + 16, tokens.data.end()));
        }
        VERIFY_OK(save(SaveRequest::Part::Record, "b.bin"));
        const Bytes original = valueOf(readWholeFile(folder / "a.tfrecord", MiB));
        QCOMPARE(valueOf(readWholeFile(folder / "b.bin", MiB)), original);

        std::filesystem::create_symlink(folder / "a.tfrecord", folder / "link.npz");
        VERIFY_FAILS(save(SaveRequest::Part::Sample, "a.tfrecord"), "would replace");
        VERIFY_FAILS(save(SaveRequest::Part::Sample, "link.npz"), "would replace");
        QCOMPARE(valueOf(readWholeFile(folder / "a.tfrecord", MiB)), original);
    }
};

LOADERSCOPE_TEST(SampleViewsTest)

}  // namespace loaderscope::test

#include "sample_views_test.moc"
