#include "core/engine/loader/run_recipe.h"
#include "tests/support/suite.h"

using namespace loaderscope;

class SettingsTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aRecipeSurvivesItsAttributes() {
        const LoaderSettings settings{.batchSize = 7,
                                      .workers = 3,
                                      .prefetch = 5,
                                      .dropLast = true,
                                      .epochs = 9,
                                      .pinMemory = true,
                                      .shuffle = true,
                                      .seed = ~0ULL,
                                      .rank = 1,
                                      .worldSize = 2,
                                      .stream = true,
                                      .shuffleBuffer = 500,
                                      .decode = false,
                                      .resize = 256,
                                      .crop = 224,
                                      .flip = true,
                                      .normalize = true,
                                      .cast = DType::Float16,
                                      .collate = CollateMode::Pad,
                                      .contiguity = ContiguityMode::Noncontiguous,
                                      .stepMs = 10,
                                      .device = "cuda:1",
                                      .simulatedGpuBytes = MiB};
        const OpenOptions options{{4, "", -1}, "tokens", "test", DType::UInt16, 2048};
        const auto recipe = recipeFromAttributes(toAttributes(RunRecipe{"/data", options, "print", settings}));
        QVERIFY(recipe);
        QVERIFY(recipe->settings == settings);
        QCOMPARE(recipe->datasetPath.string(), "/data");
        QCOMPARE(recipe->fingerprint, "print");
        QVERIFY(recipe->openedWith == options);
        QVERIFY(settingsFromAttributes(toAttributes(LoaderSettings{})) == LoaderSettings{});
    }

    void otherSourcesHaveNoRecipe() { QVERIFY(!recipeFromAttributes({{"command", "train.py"}})); }

    void unreadableValuesAreRefused() {
        VERIFY_FAILS(settingsFromAttributes({{"workers", "-1"}}), "\"workers\"");
        VERIFY_FAILS(settingsFromAttributes({{"collate", "zip"}}), "\"collate\"");
        VERIFY_FAILS(settingsFromAttributes({{"batch-size", "0"}}), "batch size is 0");
    }

    void settingsOutOfRangeAreNamed() {
        VERIFY_FAILS(validate(LoaderSettings{.workers = 100'000}), "workers is 100,000");
        VERIFY_FAILS(validate(LoaderSettings{.prefetch = 0}), "prefetch");
        VERIFY_FAILS(validate(LoaderSettings{.rank = 2, .worldSize = 2}), "rank is 2");
        VERIFY_FAILS(validate(LoaderSettings{.shuffleBuffer = 0}), "shuffle buffer is 0");
        VERIFY_FAILS(validate(LoaderSettings{.crop = 0}), "crop");
        VERIFY_FAILS(validate(LoaderSettings{.cast = DType::String}), "string");
    }
};

LOADERSCOPE_TEST(SettingsTest)
#include "settings_test.moc"
