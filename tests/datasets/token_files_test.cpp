#include "core/datasets/check/checker.h"
#include "tests/datasets/fixtures.h"

#include <random>

namespace loaderscope::test {

/// Megatron's pair of files.
class TokenFilesTest : public QObject {
    Q_OBJECT

    static constexpr int sequences = 6;

    /// Sequence N has N + 1 tokens, each of them N.
    static std::pair<std::string, std::string> indexAndTokens() {
        std::string lengths;
        std::string offsets;
        std::string tokens;
        for (std::uint16_t number = 0; number < sequences; ++number) {
            lengths += storedAs<std::int32_t>(number + 1);
            offsets += storedAs<std::uint64_t>(tokens.size());
            for (int token = 0; token <= number; ++token) tokens += storedAs(number);
        }
        const std::string header = std::string("MMIDIDX\0\0", 9) + storedAs<std::uint64_t>(1) + '\x08' +
                                   storedAs<std::uint64_t>(sequences) + storedAs<std::uint64_t>(0);
        return {header + lengths + offsets, tokens};
    }

private Q_SLOTS:
    void eitherFileOrTheirFolderOpensThePair() {
        const Folder folder;
        const auto [index, tokens] = indexAndTokens();
        for (const auto& path : {folder.write("a.idx", index), folder.write("a.bin", tokens), folder.path()}) {
            const auto dataset = openIndexed(path);
            QCOMPARE(idsOf(*dataset), numbersBelow(sequences));
            QCOMPARE(textOf(valueOf(dataset->read(2)).fields), "tokens uint16 [3] = [2, 2, 2]\n");
            QVERIFY(dataset->problems().empty() && dataset->info().notes.empty());
        }
        QCOMPARE(openIndexed(folder.path(), {.tokenDtype = DType::UInt16, .sequenceLength = 7})->progress().samples,
                 3U);
    }

    void cutTokensKeepTheirWholeSequences() {
        const Folder folder;
        const auto [index, tokens] = indexAndTokens();
        folder.write("a.idx", index);
        const auto dataset = openIndexed(folder.write("a.bin", tokens.substr(0, 15)));
        QCOMPARE(idsOf(*dataset), numbersBelow(3));
        VERIFY_CONTAINS(onlyProblemOf(*dataset).cause, "3 of its 6 sequences");
    }

    void aFlippedByteOfTheIndexIsAlwaysReported() {
        const Folder folder;
        const auto [index, tokens] = indexAndTokens();
        const auto path = folder.write("a.bin", tokens);
        std::mt19937 random(1);
        for (std::size_t at = 0; at < index.size(); ++at) {
            const bool countsDocuments = at >= 26 && at < 34;
            std::string changed = index;
            changed[at] = static_cast<char>(changed[at] ^ (1 + random() % 255));
            folder.write("a.idx", changed);
            const auto dataset = openDataset(path);
            QVERIFY2(countsDocuments || !dataset || !checkDataset(**dataset).problems.empty(),
                     std::to_string(at).c_str());
        }
    }
};

LOADERSCOPE_TEST(TokenFilesTest)

}  // namespace loaderscope::test

#include "token_files_test.moc"
