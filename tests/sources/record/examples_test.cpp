#include "core/base/locations.h"
#include "core/sources/record/examples.h"
#include "tests/capture/recorded.h"

using namespace loaderscope;
using namespace loaderscope::test;

namespace {

Recorded runExample(std::string_view name, bool fixed) {
    const auto writer = valueOf(TraceWriter::createScratch());
    valueOf(recordExample(name, fixed, *writer));
    return Recorded(*writer);
}

/// On a busy machine any one sample can be held up, which is a note, and the loop can really wait for its loader.
std::vector<Finding> seriousFindings(const Recorded& run) {
    std::vector<Finding> findings = run.rules.verdict().findings;
    std::erase_if(findings,
                  [](const Finding& found) { return found.kind == "input-stall" || found.severity == Severity::Note; });
    return findings;
}

}  // namespace

class ExamplesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void eachHasItsOneFindingUntilItIsFixed() {
        const std::map<std::string_view, std::string> kinds{{"copied-dataset", "double-free"},
                                                            {"leaked-handle", "leak"},
                                                            {"batch-layouts", "retained-batches"},
                                                            {"missing-part", "missing-samples"},
                                                            {"shared-tensor", "dangling-alias"}};
        QCOMPARE(examples().size(), kinds.size());
        for (const ExampleInfo& example : examples()) {
            const Recorded faulty = runExample(example.name, false);
            const std::vector<Finding> findings = seriousFindings(faulty);
            QCOMPARE(findings.size(), 1U);
            QCOMPARE(findings[0].kind, kinds.at(example.name));
            const Catalog& catalog = faulty.rules.catalog();
            const std::string& blamed = catalog.site(findings[0].sites.at(0).at.stack)->file;
            QCOMPARE(blamed, std::string(catalog.attribute("main-source")));
            VERIFY_CONTAINS(catalog.sourceFiles.at(blamed), "#if FIXED");

            const Recorded fixed = runExample(example.name, true);
            QVERIFY(seriousFindings(fixed).empty());
            QCOMPARE(fixed.all<event::Freed>().size(), fixed.all<event::Allocated>().size());
            for (const NotMeasured& entry : fixed.rules.verdict().notMeasured)
                QVERIFY2(std::ranges::none_of(kinds, [&](const auto& shown) { return shown.second == entry.kind; }),
                         entry.kind.c_str());
        }
    }

    void theDatasetIsCopiedAsOftenAsInLibtorch() {
        const std::string program = installationFolder() / "libexec/loaderscope/examples/copied-dataset";
        for (const int workers : {0, 1, 3}) {
            const auto writer = valueOf(TraceWriter::createScratch());
            valueOf(recordProgram({.command = {program, std::to_string(workers)}}, *writer));
            const auto objects = Recorded(*writer).all<event::ObjectCreated>();
            QCOMPARE(std::ranges::count(objects, Origin::Copy, &event::ObjectCreated::origin),
                     workers == 0 ? 6 : 5 + 2 * workers);
        }
    }

    void aStoppedExampleIsCancelled() {
        std::stop_source stopper;
        stopper.request_stop();
        const Result<void> outcome =
            recordExample("missing-part", false, *valueOf(TraceWriter::createScratch()), stopper.get_token());
        QVERIFY(!outcome && outcome.error().kind == ErrorKind::Cancelled);
    }

    void anUnknownNameGetsTheList() {
        VERIFY_FAILS(findExample("../bin/loaderscope"), "one of copied-dataset, leaked-handle");
    }
};

LOADERSCOPE_TEST(ExamplesTest)
#include "examples_test.moc"
