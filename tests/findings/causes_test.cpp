#include "core/analysis/findings/causes.h"
#include "tests/findings/made_run.h"

namespace loaderscope::test {

class CausesTest : public QObject {
    Q_OBJECT

    static constexpr LoaderId training = MadeRun::loader;
    static constexpr LoaderId validation{4};

    static Finding stallOf(LoaderId loader) {
        return {.kind = "input-stall", .loader = loader, .possibleCauses = {"oversubscription", "straggler"}};
    }

    /// "straggler 3, input-stall 3 from straggler"
    static std::string ordered(std::vector<Finding> findings) {
        MadeRun run;
        run.add(event::LoaderCreated{validation});
        std::string text;
        for (const Finding& finding : causesFirst(std::move(findings), run.rules.loaders())) {
            text += (text.empty() ? "" : ", ") + finding.kind + " " +
                    std::to_string(static_cast<std::uint64_t>(finding.loader)) +
                    (finding.cause.empty() ? "" : " from " + finding.cause);
        }
        return text;
    }

private Q_SLOTS:
    void oneLoadersFindingDoesNotExplainAnothers() {
        Finding doubtful = stallOf(training);
        doubtful.onlyIfUnexplained = true;
        QCOMPARE(ordered({doubtful, {.kind = "straggler", .loader = validation}}), "input-stall 3, straggler 4");
        QCOMPARE(ordered({doubtful, {.kind = "straggler", .loader = training}}), "straggler 3");
    }

    void anEffectFollowsTheCauseInItsOwnLoader() {
        QCOMPARE(ordered({stallOf(validation),
                          stallOf(training),
                          {.kind = "straggler", .loader = training},
                          {.kind = "straggler", .loader = validation}}),
                 "straggler 3, input-stall 3 from straggler, straggler 4, input-stall 4 from straggler");
    }

    void aFindingAboutTheMachineExplainsAnyLoaders() {
        QCOMPARE(ordered({stallOf(training), {.kind = "oversubscription"}}),
                 "oversubscription 0, input-stall 3 from oversubscription");
    }

    void findingsThatBlameEachOtherAreBothKept() {
        QCOMPARE(ordered({{.kind = "a", .possibleCauses = {"b"}}, {.kind = "b", .possibleCauses = {"a"}}}),
                 "a 0, b 0 from a");
    }
};

LOADERSCOPE_TEST(CausesTest)

}  // namespace loaderscope::test

#include "causes_test.moc"
