#include "core/base/locations.h"
#include "core/datasets/io/entry_sorter.h"
#include "core/datasets/io/sorted_listing.h"
#include "tests/support/suite.h"

#include <map>
#include <random>

namespace loaderscope::test {

class SortedListingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void runsOfAnySizeMergeIntoByteOrder() {
        std::mt19937 random(1);
        for (const std::size_t runBytes : {1, 50, 3000, 1'000'000}) {
            std::map<std::string, bool> expected;
            EntrySorter sorter(runBytes);
            while (expected.size() < 500) {
                std::string name(1 + random() % 12, ' ');
                for (char& letter : name) letter = static_cast<char>(1 + random() % 255);
                const bool isFolder = random() % 2 == 0;
                if (expected.emplace(name, isFolder).second) VERIFY_OK(sorter.add(name, isFolder));
            }
            std::vector<std::pair<const std::string, bool>> drained;
            VERIFY_OK(std::move(sorter).drain([&](std::string_view name, bool isFolder) {
                drained.emplace_back(name, isFolder);
                return true;
            }));
            QVERIFY(std::ranges::equal(drained, expected));
        }
    }

    void aListingSurvivesTheLossOfAnyCachedPage() {
        const Folder folder;
        std::vector<std::string> expected;
        for (int number = 10'000; number < 19'000; ++number)
            folder.write(expected.emplace_back(std::to_string(number) + std::string(240, 'x')), "");
        QTest::qSleep(2100);  // A folder that has only just changed is not cached.
        const auto listed = [&] {
            std::vector<std::string> names;
            valueOf(
                visitSortedFolder(folder.path(), {}, [&](std::string_view name, bool) { names.emplace_back(name); }));
            return names;
        };
        std::filesystem::remove_all(cacheFolder());
        QVERIFY(listed() == expected);
        std::vector<std::filesystem::path> pages;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(cacheFolder())) {
            if (entry.is_regular_file()) pages.push_back(entry.path());
        }
        QCOMPARE(pages.size(), 3);
        QVERIFY(listed() == expected);
        for (const std::filesystem::path& page : pages) {
            std::filesystem::remove(page);
            QVERIFY(listed() == expected);
        }
    }
};

LOADERSCOPE_TEST(SortedListingTest)

}  // namespace loaderscope::test

#include "sorted_listing_test.moc"
