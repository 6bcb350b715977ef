#include "core/findings/causes.h"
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

    void oneCauseIsOneWarningAlsoAfterItsVerdictWasKept() {
        std::vector<Finding> findings{{.kind = "died", .severity = Severity::Error, .possibleCauses = {"descriptors"}},
                                      {.kind = "descriptors", .possibleCauses = {"retained"}},
                                      {.kind = "retained"}};
        for (int round = 0; round < 2; ++round) {
            findings = causesFirst(std::move(findings), {});
            std::string text;
            for (const Finding& finding : findings)
                text += std::string(nameOf(finding.severity)) + ' ' + finding.kind + '(' + finding.cause + ')';
            QCOMPARE(text, "warning retained()note descriptors(retained)error died(descriptors)");
        }
    }

    void linesAndGpusThatGrowTogetherAreOneWarning() {
        MadeRun run;
        constexpr SpaceId second{9};
        run.add(event::SpaceDeclared{second, SpaceKind::Gpu, "GPU 1", GiB});
        const StackId lines[] = {run.at(1), run.at(2), run.at(3)};
        for (int step = 0; step < 60; ++step) {
            run.step();
            for (std::uint64_t line = 0; line < 3; ++line) run.allocate((1 + line) * MiB, lines[line]);
            for (const SpaceId space : {MadeRun::gpu, second}) run.allocate(2 * MiB, lines[0], space);
        }
        QCOMPARE(run.kinds(), "warning leak, warning gpu-growth");
        const std::vector<Finding> findings = run.rules.verdict().findings;
        QCOMPARE(run.linesOf(findings[0]), "Allocated 3, Allocated 2, Allocated 1");
        QCOMPARE(findings[1].figures.back().value, "GPU 1 memory grows by 2 MiB per batch");
    }

    void generatorsThatRepeatAlikeAreOneWarning() {
        MadeRun run({.workers = 2});
        run.add(event::EpochBegan{MadeRun::loader});
        for (const char* name : {"numpy", "random", "torch"}) {
            for (std::uint32_t draw = 0; draw < 8; ++draw)
                run.add(event::GeneratorSeen{name, MadeRun::loader, 0, draw % 2, draw / 2});
        }
        QCOMPARE(run.kinds(), "warning repeated-randomness");
        QCOMPARE(run.onlyFinding().figures.back().value, "torch");
    }

    void aStallThatWouldOutlastItsStragglerStaysAWarning() {
        for (const std::int64_t usualMs : {1, 20}) {
            MadeRun run;
            for (std::uint64_t step = 0; step < 200; ++step) {
                const std::int64_t loadNs = (step % 20 == 9 ? 400 : usualMs) * millisecondNs;
                run.step({.samples = {{.index = step % 20, .durationNs = loadNs}}, .waitNs = loadNs});
            }
            QCOMPARE(run.kinds(),
                     usualMs == 1 ? "warning straggler, note input-stall" : "warning straggler, warning input-stall");
        }
    }

    void findingsThatBlameEachOtherAreBothKept() {
        QCOMPARE(ordered({{.kind = "a", .possibleCauses = {"b"}}, {.kind = "b", .possibleCauses = {"a"}}}),
                 "a 0, b 0 from a");
    }
};

LOADERSCOPE_TEST(CausesTest)

}  // namespace loaderscope::test

#include "causes_test.moc"
