#include "core/findings/sure_findings.h"
#include "tests/findings/made_run.h"

namespace loaderscope::test {

class SureFindingsTest : public QObject {
    Q_OBJECT

    /// The seconds at which the finding is given, if it stands at those for which `stands` is true.
    static std::vector<int> secondsGiven(const Finding& finding, const std::function<bool(int)>& stands) {
        SureFindings findings;
        std::vector<int> seconds;
        for (int second = 0; second < 100; ++second) {
            const Verdict verdict{stands(second) ? std::vector{finding} : std::vector<Finding>()};
            if (!findings.look(verdict, second * 1000 * millisecondNs).empty()) seconds.push_back(second);
        }
        return seconds;
    }

private Q_SLOTS:
    void anIncidentIsGivenSoonAndOnlyOnce() {
        QCOMPARE(secondsGiven({.kind = "duplicate-samples"}, [](int second) { return second % 10 >= 5; }),
                 std::vector{6});
    }

    void aSlowStartIsNotGivenButALastingStallIs() {
        const Finding stall{.kind = "input-stall"};
        QVERIFY(secondsGiven(stall, [](int second) { return second % 25 < 20; }).empty());
        QCOMPARE(secondsGiven(stall, [](int second) { return second < 20 || second >= 40; }), std::vector{70});
    }

    void aNoteWaitsForTheEnd() {
        QVERIFY(secondsGiven({.kind = "bad-sample", .severity = Severity::Note}, [](int) { return true; }).empty());
    }
};

LOADERSCOPE_TEST(SureFindingsTest)

}  // namespace loaderscope::test

#include "sure_findings_test.moc"
