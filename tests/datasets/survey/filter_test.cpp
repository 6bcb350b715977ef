#include "core/datasets/survey/filter.h"
#include "tests/engine/loader/fixtures.h"

#include <cmath>
#include <fmt/format.h>
#include <random>

namespace loaderscope::test {

class FilterTest : public QObject {
    Q_OBJECT

    static Result<Fields> make(std::uint64_t index) {
        if (index == 5) return fail({.cause = "the record fails its checksum"});
        const auto number = static_cast<std::int64_t>(index);
        Fields fields{
            encodedPicture("image", 2, 3 + static_cast<int>(index)),
            numbers<std::int64_t>("label", {1}, {number % 3}),
            stringField("caption", index % 2 == 0 ? "a café" : "a \"dog\""),
            numbers<std::int32_t>("tokens", {number}, std::vector<std::int32_t>(index, 7 - static_cast<int>(index))),
            numbers<float>("image/score", {}, {index == 4 ? NAN : 0.1F * static_cast<float>(index)}),
            numbers<std::uint8_t>("mask", {1, 2}, {0, static_cast<std::uint8_t>(index)}),
            numbers<std::int64_t>("id", {}, {(std::int64_t{1} << 60) + number}),
            byteString("cls.txt", std::to_string(index) + "\n"),
            numbers<std::int64_t>("size", {}, {number})};
        if (index == 2) fields.push_back(stringField("my note", "x"));
        if (index == 3) {
            Bytes cut = valueOf(encodeJpeg(valueOf(decodeImage(fields[0].data)), 90));
            cut.resize(cut.size() - 5);
            fields[0] = bytesField("image", cut);
        }
        return fields;
    }

    tl::expected<Filter, FilterError> parse(std::string_view text) const {
        return Filter::parse(text, schema_, {"cat", "dog", "owl"});
    }

    std::string matching(const Filter& filter) const {
        std::string indices;
        for (const SampleFacts& facts : samples_) {
            if (filter.matches([&](const Measure& measure) { return evaluate(measure, facts); }))
                indices += std::to_string(facts.sample.index);
        }
        return indices;
    }

    std::vector<SampleFacts> samples_;
    Schema schema_;

private Q_SLOTS:
    void initTestCase() {
        const MadeDataset dataset(6, make);
        for (std::uint64_t index = 0; index < 6; ++index)
            schema_.add(samples_.emplace_back(SampleFacts::read(dataset, index)));
    }

    void matchesWhatItSays() {
        const std::vector<std::pair<std::string, std::string>> cases{
            {"label == 1", "14"},
            {"label = 1", "14"},
            {"1 == label", "14"},
            {"label != 1", "023"},
            {"not label == 1", "0235"},
            {"label == 1 and image.width > 4", "4"},
            {"label == 0 or label == 1 and index > 3", "034"},
            {"(label == 0 || label == 1) && index > 2", "34"},
            {"label==2 OR NOT(index<4)", "245"},
            {"4 <= image.width < 6 px", "12"},
            {"label in [0, 2]", "023"},
            {"label not in (0, 2)", "14"},
            {"label == 'owl'", "2"},
            {"label in ['cat', 'owl']", "023"},
            {"image.height == 2 and image.channels == 3 and image.format == 'bmp'", "0124"},
            {"image.format == 'JPG'", "3"},
            {"image.shape == [2, 4, 3]", "1"},
            {"image.shape[-2] == 5", "2"},
            {"image.shape[3] >= 0", ""},
            {"mask.shape == (1, 2) and mask.width == 2 and mask.ndim == 2", "01234"},
            {"caption contains 'caf'", "024"},
            {"'\"dog' in caption", "13"},
            {"'dog' not in caption and not damaged", "024"},
            {"caption.length == 6 and caption.size == 7", "024"},
            {"tokens.length >= 3", "34"},
            {"tokens == 5", "2"},
            {"tokens contains 4", "3"},
            {"tokens != 5", "0134"},
            {"tokens[-1] < 5", "34"},
            {"tokens[2] > 0", "34"},
            {"mask.max == 3 and mask.min == 0 and mask.mean == 1.5", "3"},
            {"mask.dtype == 'uint8'", "01234"},
            {"image/score == 0.1", "1"},
            {"image/score > -1e-3", "0123"},
            {"image/score.nonfinite", "4"},
            {"id == 1_152_921_504_606_846_977", "1"},
            {"cls.txt == 3", "3"},
            {"cls.txt contains 3", "3"},
            {"cls.txt.size == 2", "01234"},
            {"`my note` == 'x'", "2"},
            {"`my note` != null", "2"},
            {"`my note`.length == None", "01345"},
            {"image == null", "5"},
            {"size == 2", "2"},
            {"sample.size == 8 B", "012345"},
            {"sample.size > 0.01 KiB", ""},
            {"file contains 'made' and key == null", "012345"},
            {"damaged", "35"},
            {"label < size", "34"}};
        for (const auto& [text, expected] : cases) {
            const auto filter = parse(text);
            QVERIFY2(filter.has_value(), (text + ": " + (filter ? "" : filter.error().message)).c_str());
            QVERIFY2(matching(*filter) == expected, fmt::format("{} matches {}", text, matching(*filter)).c_str());
        }
    }

    void pointsAtEachMistake() {
        const std::vector<std::array<std::string, 3>> cases{
            {"lable == 3", "lable", "use: image, label, caption"},
            {"Label == 3", "Label", "Did you mean label?"},
            {"imag.width > 3", "imag.width", "no field imag."},
            {"image.wide > 3", "image.wide", "It has: width, height"},
            {"label ==", "", "at the end"},
            {"label == 1 and or", "or", "Expected a field"},
            {"label", "label", "Compare label with"},
            {"label == 1 label", "label", "\"and\" or \"or\""},
            {"(label == 1", "", "closing )"},
            {"caption == 'a", "'a", "closing ' is missing"},
            {"label == 1,000", ",", "without commas"},
            {"label @ 2", "@", "has no \"@\""},
            {"label == 1.2.3", "1.2.3", "not a number"},
            {"image > 3", "image", "Try image.width"},
            {"caption.width > 3", "caption.width", "Try its length"},
            {"caption.max > 3", "caption.max", "not an array of numbers"},
            {"tokens == 'a'", "'a'", "tokens is a number"},
            {"label == 'bat'", "'bat'", "no class \"bat\""},
            {"mask.shape == 3", "3", "is a shape"},
            {"mask.shape < [1]", "mask.shape", "only with =="},
            {"'label' == 3", "'label'", "without quotes"},
            {"tokens[0.5] == 1", "0.5", "whole number"},
            {"`my note`.", "", "A field has no"},
            {std::string(1000, '('), "(", "64 deep"},
            {std::string(20'000, 'a'), std::string(20'000, 'a'), "10,000 bytes"}};
        for (const auto& [text, place, message] : cases) {
            const auto filter = parse(text);
            QVERIFY2(!filter.has_value(), text.c_str());
            VERIFY_CONTAINS(filter.error().message, message);
            QCOMPARE(text.substr(filter.error().offsetBytes, filter.error().sizeBytes), place);
        }
    }

    void readsBackAnyNameAndTextThatItSpells() {
        std::mt19937 random(1);
        const std::vector<std::string> pieces{"a", "and", ".",    "length", "sample", "`",   "\"", "\\",
                                              " ", "\n",  "\xff", "é",      "1",      "x41", "-",  "index"};
        const auto word = [&] {
            std::string made;
            for (auto count = random() % 4; count > 0; --count) made += pieces[random() % pieces.size()];
            return made;
        };
        for (int round = 0; round < 500; ++round) {
            const std::string name = word();
            const std::string text = word();
            const SampleFacts facts{
                {.fields = {byteString(name, text), byteString(name + ".length", "other")}}, {}, {{}, {}}};
            Schema schema;
            schema.add(facts);
            const std::string spelled = spellMeasure({Property::Value, name}, schema) + " == " + spellText(text) +
                                        " and " + spellMeasure({Property::Length, name}, schema) +
                                        " == " + std::to_string(text.size()) + " and " +
                                        spellMeasure({Property::Index}, schema) + " == 0";
            const auto filter = Filter::parse(spelled, schema, {});
            QVERIFY2(filter && filter->matches([&](const Measure& measure) { return evaluate(measure, facts); }),
                     spelled.c_str());
        }
    }

    void acceptsOrPlacesAnyTextAtAll() {
        std::mt19937 random(2);
        const std::vector<std::string> pieces{"label", "image", "tokens", "caption", ".",    ".shape",     ".min",
                                              "[",     "]",     "(",      ")",       " ",    " in ",       "not ",
                                              " and ", " == ",  "<",      "1",       "-",    "e",          "'",
                                              "'a'",   "`",     "\\",     ",",       "null", " contains ", "damaged"};
        int accepted = 0;
        for (int round = 0; round < 20'000; ++round) {
            std::string text;
            for (auto count = 1 + random() % 6; count > 0; --count) text += pieces[random() % pieces.size()];
            const auto filter = parse(text);
            if (filter)
                accepted += matching(*filter).empty() ? 0 : 1;
            else
                QVERIFY2(filter.error().offsetBytes + filter.error().sizeBytes <= text.size(), text.c_str());
        }
        QVERIFY(accepted > 100);
    }
};

LOADERSCOPE_TEST(FilterTest)

}  // namespace loaderscope::test

#include "filter_test.moc"
