#include "core/datasets/survey/scan.h"
#include "core/datasets/survey/survey.h"
#include "tests/engine/loader/fixtures.h"

#include <cmath>
#include <random>

namespace loaderscope::test {

class ScanTest : public QObject {
    Q_OBJECT

    static SurveyResult finish(Scan& scan, const std::string& filter = {}) {
        scan.setFilter(filter);
        while (scan.step()) {
        }
        return scan.result();
    }

    static const Histogram& titled(const SurveyResult& result, const std::string& title) {
        return result.histograms.at(std::ranges::find(result.histograms, title, &Histogram::title) -
                                    result.histograms.begin());
    }

    static Result<Fields> mixedSample(std::uint64_t index) {
        if (index % 100 == 7) return fail({.cause = "it is damaged", .sample = index});
        std::mt19937 random(index);
        const auto length = static_cast<std::int64_t>(index == 50 ? 9000 : random() % 90);
        return Fields{numbers<std::int64_t>("label", {}, {static_cast<std::int64_t>(index % 4)}),
                      encodedPicture("image", 2, 1 + static_cast<int>(index % 5)),
                      numbers<std::int8_t>("tokens", {length}, std::vector<std::int8_t>(length)),
                      numbers<float>("score", {}, {index == 9 ? NAN : std::normal_distribution<float>()(random)}),
                      stringField("source", index % 3 == 0 ? "web" : "a \"book\""),
                      stringField("price", std::to_string(random() % 1000) + ".5"),
                      numbers<std::uint64_t>("id", {}, {(1ULL << 53) + index})};
    }

private Q_SLOTS:
    void describesFieldsAndDamage() {
        const MadeDataset dataset(200, mixedSample);
        Scan scan(dataset);
        const SurveyResult result = finish(scan);
        QVERIFY(result.complete && !result.matches);
        QCOMPARE(result.scanned, 200U);
        QCOMPARE(result.schema.samples(), 198U);
        QCOMPARE(result.schema.find("image")->describe(), "BMP [2, 1–5, 3]");
        QCOMPARE(result.schema.find("label")->describe(), "int64");
        QCOMPARE(result.damagedCount, 2U);
        QCOMPARE(*result.damaged.at(1).sample, 107U);
        std::string titles;
        for (const Histogram& histogram : result.histograms) titles += histogram.title + ";";
        QCOMPARE(titles, "label;image.width;tokens.length;score;source;price;id;");
        QCOMPARE(titled(result, "label").summary, "4 classes, 48–50 each");
        QCOMPARE(titled(result, "tokens.length").bars.back().bin.counts.all, 1U);
        QVERIFY(titled(result, "tokens.length").bars.size() > 16);
    }

    void eachBarsFilterMatchesWhatItCounts() {
        const MadeDataset dataset(120, mixedSample);
        for (const std::uint64_t rememberedBytes : {MiB, std::uint64_t{0}}) {
            Scan scan(dataset, rememberedBytes);
            for (const Histogram& histogram : finish(scan).histograms) {
                for (std::size_t bar = 0; bar < histogram.bars.size(); bar += rememberedBytes > 0 ? 1 : 8) {
                    const Bar& clicked = histogram.bars[bar];
                    const SurveyResult result = finish(scan, clicked.filter);
                    QVERIFY2(result.matches && result.matches->size() == clicked.bin.counts.all,
                             clicked.filter.c_str());
                    QCOMPARE(titled(result, histogram.title).bars[bar].bin.counts.matched, clicked.bin.counts.all);
                    if (clicked.bin.counts.all > 0)
                        QVERIFY(clicked.holds(
                            evaluate(histogram.measure, SampleFacts::read(dataset, result.matches->at(0)))));
                }
            }
        }
    }

    void aFilterOnChartedValuesReadsNothingAgain() {
        int reads = 0;
        const MadeDataset dataset(10'000, [&](std::uint64_t index) -> Result<Fields> {
            ++reads;
            return Fields{numbers<std::uint64_t>("label", {}, {index % 1000}),
                          numbers<std::uint64_t>("id", {}, {(1ULL << 60) + index})};
        });
        Scan scan(dataset);
        const Histogram labels = titled(finish(scan), "label");
        QCOMPARE(labels.summary, "1,000 classes, 10 each");
        QCOMPARE(labels.bars.size(), 48U);
        reads = 0;
        const SurveyResult result = finish(scan, "label == 999 and index > 1000");
        QCOMPARE(reads, 0);
        QCOMPARE(result.matches->size(), 9U);
        QCOMPARE(result.matches->at(8), 9'999U);
        // A double cannot tell these apart.
        QCOMPARE(finish(scan, "id == 1152921504606846977").matches->size(), 1U);
    }

    void followsAGrowingIndexAndLateFields() {
        MadeDataset dataset(100, [](std::uint64_t index) -> Result<Fields> {
            return Fields{stringField(index < 80 ? "early" : "late", "x")};
        });
        dataset.setIndex(50, false);
        Scan scan(dataset);
        const SurveyResult partial = finish(scan, "late == 'x'");
        QVERIFY(!partial.complete && partial.filterError && !partial.matches);
        QCOMPARE(partial.scanned, 50U);
        dataset.setIndex(100, true);
        while (scan.step()) {
        }
        QVERIFY(scan.complete() && !scan.result().filterError);
        QCOMPARE(scan.result().matches->size(), 20U);
    }

    void finishesWithNothingToRead() {
        for (const std::uint64_t size : {0U, 40U}) {
            const MadeDataset dataset(size,
                                      [](std::uint64_t) -> Result<Fields> { return fail({.cause = "it is damaged"}); });
            Scan scan(dataset);
            const SurveyResult result = finish(scan, "damaged");
            QVERIFY(result.complete);
            QCOMPARE(result.matches->size(), size);
        }
    }

    void talliesStayExactAtAnyScale() {
        std::mt19937 random(3);
        for (int round = 0; round < 60; ++round) {
            const double scale = std::pow(10.0, static_cast<double>(random() % 500) - 250);
            const double centre = round % 3 == 0 ? scale * 1e14 : 0;
            Tally tally(64);
            std::vector<double> values(1 + random() % 300);
            for (double& value : values)
                tally.add(value =
                              centre + scale * std::pow(std::cauchy_distribution<>()(random), round % 2 == 0 ? 1 : 5));
            const std::vector<Bin> bins = tally.evenBins(16);
            QVERIFY(bins.size() <= 20);
            std::uint64_t total = 0;
            for (const Bin& bin : bins) {
                const auto inside = std::ranges::count_if(
                    values, [&](double value) { return value == bin.low || (value > bin.low && value < bin.high); });
                QCOMPARE(bin.counts.all, static_cast<std::uint64_t>(inside));
                total += bin.counts.all;
            }
            QCOMPARE(total, values.size());
        }
    }

    void sampleSetsAgreeWithAList() {
        std::mt19937 random(4);
        SampleSet set;
        Indices list;
        for (std::uint64_t index = 3000; list.size() < 2000; index += random() % 50 == 0 ? 5000 : 1 + random() % 3)
            set.append(list.emplace_back(index));
        for (std::uint64_t position = 0; position < list.size(); ++position) {
            QCOMPARE(set.at(position), list[position]);
            QCOMPARE(set.countBelow(list[position]), position);
            QCOMPARE(set.countBelow(list[position] + 1), position + 1);
            QCOMPARE(set.contains(list[position] + 1), std::ranges::binary_search(list, list[position] + 1));
        }
        QCOMPARE(set.countBelow(UINT64_MAX), set.size());
    }

    void runsInTheBackgroundUnlessPaused() {
        const auto dataset = std::make_shared<MadeDataset>(500);
        dataset->setIndex(100, false);
        Survey survey(dataset);
        QTRY_COMPARE(survey.result()->scanned, 100U);
        survey.setPaused(true);
        QTRY_VERIFY(!survey.busy());
        dataset->setIndex(500, true);
        survey.setFilter("sample.index >= 490");
        QTRY_VERIFY(!survey.busy());
        QCOMPARE(survey.result()->scanned, 100U);
        survey.setPaused(false);
        QTRY_VERIFY(!survey.busy());
        QVERIFY(survey.result()->complete);
        QCOMPARE(survey.result()->matches->size(), 10U);
    }
};

LOADERSCOPE_TEST(ScanTest)

}  // namespace loaderscope::test

#include "scan_test.moc"
