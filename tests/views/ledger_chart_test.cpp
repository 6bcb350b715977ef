#include "core/views/batches/ledger_chart.h"
#include "core/views/index/run_index.h"
#include "tests/trace/random_run.h"

#include <numeric>
#include <random>

namespace loaderscope::test {

class LedgerChartTest : public QObject {
    Q_OBJECT

    using Order = std::vector<std::uint64_t>;

    Folder folder_;
    std::vector<Event> events_;
    std::map<LoaderId, event::LoaderCreated> loaders_;
    std::uint64_t batches_ = 0;

    template <class Kind> void add(Kind what) {
        events_.emplace_back(Stamp{static_cast<std::int64_t>(events_.size() + 1) * 1000}, std::move(what));
    }

    LoaderId declare(event::LoaderCreated loader) {
        loader.loader = LoaderId{loaders_.size() + 1};
        add(loaders_[loader.loader] = loader);
        return loader.loader;
    }

    /// For a stream, `order` is of contents.
    void addEpoch(LoaderId id, std::uint32_t epoch, const Order& order, bool ends = true) {
        const event::LoaderCreated& loader = loaders_.at(id);
        add(event::EpochBegan{id, epoch, std::nullopt, loader.datasetSize});
        for (std::size_t first = 0; first < order.size(); first += loader.batchSize) {
            const BatchId batch{++batches_};
            add(event::BatchBegan{batch, id, epoch, batches_ - 1, static_cast<std::uint32_t>(batches_ % 2)});
            for (std::uint32_t slot = 0; slot < loader.batchSize && first + slot < order.size(); ++slot) {
                event::SampleRead read{batch, slot, loader.isStream ? first + slot : order[first + slot]};
                if (loader.isStream) read.contentHash = (order[first + slot] + 1) * 0x9e3779b97f4aU;
                add(read);
            }
            add(event::BatchDelivered{batch});
            add(event::BatchConsumed{batch});
        }
        if (ends) add(event::EpochEnded{id, epoch});
    }

    static Order counting(std::size_t count) {
        Order order(count);
        std::iota(order.begin(), order.end(), 0);
        return order;
    }

    static Order shuffled(std::size_t count, unsigned seed) {
        Order order = counting(count);
        std::shuffle(order.begin(), order.end(), std::mt19937(seed));
        return order;
    }

    /// At the batch's delivery, or else at the end.
    LedgerChart chartAt(std::optional<std::uint64_t> batchId = std::nullopt) {
        RunIndex run(valueOf(TraceReader::open(writeTrace(folder_ / "run.lstrace", events_))));
        run.catchUp();
        const BatchId batch{batchId.value_or(batches_)};
        run.moveTo(batchId ? run.history().batch(batch)->delivered->sequence : events_.size() - 1);
        return LedgerCharts().query(run, run.verdict(), batch);
    }

    /// "100 samples, 2 repeats!", where the mark is a finding's.
    static std::string summaryOf(const LedgerRow& row) {
        std::string text = row.count;
        for (const LedgerNote& note : row.notes) text += ", " + note.text + (note.isFault ? "!" : "");
        return text;
    }

private Q_SLOTS:
    void init() {
        events_.clear();
        loaders_.clear();
        batches_ = 0;
        add(event::SourceDeclared{"test", "made", Evidence::Batches | Evidence::Samples});
    }

    void anUnshuffledEpochIsADiagonal() {
        addEpoch(declare({.datasetSize = 40, .batchSize = 8}), 0, counting(40));
        const LedgerRow row = chartAt().rows.at(0);
        QCOMPARE(summaryOf(row), "40 samples, not shuffled");
        QCOMPARE(row.drawing->marks.size(), 40);
        for (const LedgerMark& mark : row.drawing->marks) QCOMPARE(mark.place, mark.position);
    }

    void equalOrdersGetEqualMarksEvenWhenThinned() {
        const LoaderId loader = declare({.datasetSize = 5000, .batchSize = 100, .shuffle = true});
        for (const std::uint32_t epoch : {0, 1, 2}) addEpoch(loader, epoch, shuffled(5000, 1));
        addEpoch(loader, 3, shuffled(5000, 2));
        const LedgerChart chart = chartAt();
        QCOMPARE(summaryOf(chart.rows.at(2)), "5,000 samples, same order as epoch 1!");
        QCOMPARE(summaryOf(chart.rows.at(3)), "5,000 samples");
        const std::vector<LedgerMark>& marks = chart.rows[0].drawing->marks;
        QVERIFY(marks.size() > 300 && marks.size() <= EpochDrawing::maxMarks);
        QVERIFY(std::ranges::equal(marks, chart.rows[1].drawing->marks, {}, &LedgerMark::place, &LedgerMark::place));
        const auto ofOneWorker = std::ranges::count(marks, 0U, &LedgerMark::worker);
        QVERIFY(3 * ofOneWorker > std::ssize(marks) && 3 * ofOneWorker < 2 * std::ssize(marks));
    }

    void foldingHidesNoRepeatAndNoGap() {
        Order order = shuffled(20'000, 1);
        *std::ranges::find(order, 12'345) = 777;
        addEpoch(declare({.datasetSize = 20'000, .batchSize = 500}), 0, order);
        const LedgerRow row = chartAt().rows.at(0);
        QCOMPARE(summaryOf(row), "20,000 samples, 1 repeat!, 1 left out");
        const EpochDrawing& epoch = *row.drawing;
        QVERIFY(epoch.bins.size() <= EpochDrawing::maxBins);
        QCOMPARE(epoch.bins[777 / epoch.placesPerBin].firstRepeat.value().sample, 777);
        QCOMPARE(epoch.bins[12'345 / epoch.placesPerBin].firstMissing, 12'345);
    }

    void anUnfinishedEpochHasNoGap() {
        const LoaderId loader = declare({.datasetSize = 100, .batchSize = 10, .shuffle = true});
        addEpoch(loader, 0, shuffled(90, 1));
        addEpoch(loader, 1, shuffled(50, 2), false);
        QCOMPARE(summaryOf(chartAt().rows.at(0)), "90 samples, 10 missing!");
        QCOMPARE(summaryOf(chartAt().rows.at(1)), "50 so far");
        const LedgerChart early = chartAt(3);
        QCOMPARE(summaryOf(early.rows.at(0)), "30 so far");
        QCOMPARE(early.currentPosition, 20);
        QVERIFY(early.rows.at(1).isAhead);

        add(event::EpochEnded{loader, 1, false});
        QCOMPARE(summaryOf(chartAt().rows.at(1)), "50 samples, not seen in full");
    }

    void aSamplersLengthNamesTheGapsOfADatasetWithNoSize() {
        const LoaderId loader = declare({.batchSize = 4, .sampler = "Own", .repetition = Repetition::Custom});
        loaders_[loader].datasetSize = 6;  // Only for the epoch's promise.
        addEpoch(loader, 0, {4, 0, 1, 3});
        const LedgerRow row = chartAt().rows.at(0);
        QCOMPARE(summaryOf(row), "4 samples, 2 missing!");
        QCOMPARE(row.drawing->bins.at(2).missing + row.drawing->bins.at(5).missing, 2);
    }

    void whatIsByDesignIsNoFault() {
        const LoaderId dropping = declare({.datasetSize = 25, .batchSize = 10, .dropLast = true});
        addEpoch(dropping, 0, shuffled(20, 1));
        QCOMPARE(summaryOf(chartAt().rows.at(0)), "20 samples, 5 left out");
        addEpoch(declare({.datasetSize = 4, .batchSize = 2, .repetition = Repetition::WithReplacement}), 0,
                 {3, 1, 3, 0});
        QCOMPARE(summaryOf(chartAt().rows.at(0)), "4 samples, 1 repeat, 1 left out");
    }

    void ranksShareARow() {
        for (const std::uint32_t rank : {0, 1})
            addEpoch(declare({.datasetSize = 40, .batchSize = 8, .rank = rank, .worldSize = 2}), 0, shuffled(40, rank));
        const LedgerChart chart = chartAt();
        QCOMPARE(chart.ranks, (std::vector<std::uint32_t>{0, 1}));
        QCOMPARE(chart.rows.size(), 1);
        QCOMPARE(summaryOf(chart.rows[0]), "80 samples, 40 repeats!");
        QCOMPARE(chart.rows[0].drawing->bins[0].firstRepeat.value().rank, 1);
    }

    void aStreamsSamplesAreKnownByContent() {
        Order twice;
        for (std::uint64_t sample = 0; sample < 60; ++sample) twice.push_back(sample / 2);
        const LoaderId loader = declare({.batchSize = 1, .workers = 2, .isStream = true});
        addEpoch(loader, 0, twice);
        addEpoch(loader, 1, {29, 0, 99});
        const LedgerChart chart = chartAt();
        QCOMPARE(chart.axis, LedgerAxis::FirstDelivery);
        QCOMPARE(summaryOf(chart.rows.at(0)), "60 samples, 30 repeats!");
        QVERIFY(std::ranges::equal(chart.rows.at(1).drawing->marks, Order{29, 0, 30}, {}, &LedgerMark::place));
    }

    void epochsThatTheRulesForgotCanStillBeSeen() {
        const LoaderId loader = declare({.datasetSize = 10, .batchSize = 10, .shuffle = true});
        for (std::uint32_t epoch = 0; epoch < 30; ++epoch) addEpoch(loader, epoch, shuffled(10, epoch));
        const LedgerChart chart = chartAt(2);
        QCOMPARE(chart.rows.size(), LedgerCharts::maxRows);
        QCOMPARE(chart.rows.front().drawing->marks.at(0).sample, shuffled(10, 0)[0]);
        QVERIFY(chart.hasOtherEpochs);
        QCOMPARE(chartAt().rows.back().drawing->number, 29);
    }

    void absurdSizesAndIndicesCostNothing() {
        addEpoch(declare({.datasetSize = UINT64_MAX - 1, .batchSize = 2}), 0, {UINT64_MAX, 0, UINT64_MAX});
        const LedgerRow row = chartAt().rows.at(0);
        QVERIFY(row.drawing->bins.size() <= EpochDrawing::maxBins);
        QCOMPARE(row.drawing->totalAt(neverSequence).repeats, 1);
    }
};

LOADERSCOPE_TEST(LedgerChartTest)

}  // namespace loaderscope::test

#include "ledger_chart_test.moc"
