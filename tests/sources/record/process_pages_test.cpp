#include "core/base/wire/census.h"
#include "core/sources/record/census/process_pages.h"
#include "tests/support/suite.h"

#include <cstring>
#include <random>
#include <sys/mman.h>
#include <unistd.h>

namespace loaderscope::test {

class ProcessPagesTest : public QObject {
    Q_OBJECT

    static constexpr std::uint64_t pageBytes = 4096;

    static std::string mappingOf(std::uint64_t address, const std::string& states, std::uint64_t proportionalBytes) {
        const ls_mapping head{address, states.size() * pageBytes, proportionalBytes, pageBytes, states.size(), 0, 0};
        std::string bytes(sizeof head, '\0');
        std::memcpy(bytes.data(), &head, sizeof head);
        return bytes + states;
    }

private Q_SLOTS:
    void onlyPagesThatWereWrittenCount() {
        constexpr std::size_t bytes = 8 << 20;
        auto* memory =
            static_cast<char*>(::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        ::madvise(memory, bytes, MADV_NOHUGEPAGE);
        std::memset(memory, 1, bytes / 4);
        ProcessPages pages = ProcessPages::read(static_cast<std::uint32_t>(::getpid()), "/no such folder").value();
        const auto address = reinterpret_cast<std::uint64_t>(memory);
        MappedPages& mapping = pages.overlapping(address, bytes).front();
        QCOMPARE(mapping.take(address + bytes / 4, bytes / 2, bytes / 2).bytes, 0.0);
        QVERIFY(std::abs(mapping.take(address, bytes, bytes).bytes - static_cast<double>(bytes) / 4) < 0.01 * bytes);
        QCOMPARE(mapping.take(address, bytes, bytes).bytes, 0.0);
        ::munmap(memory, bytes);
        QVERIFY(!ProcessPages::read(1U << 23, ""));
    }

    void anyClaimsAndTheRestAddUpToTheKernelsFigure() {
        std::mt19937_64 random(7);
        for (int round = 0; round < 300; ++round) {
            std::string states(1 + random() % 40, LS_PAGE_EXCLUSIVE);
            for (std::size_t page = 1; page < states.size(); ++page) states[page] = static_cast<char>(random() % 3);
            const std::uint64_t proportionalBytes = random() % (states.size() * pageBytes);
            ProcessPages pages = ProcessPages::parse(mappingOf(1 << 20, states, proportionalBytes), "/logs").value();
            MappedPages& mapping = pages.mappings().front();
            PageShare total;
            for (std::uint64_t claims = random() % 20; claims > 0; --claims) {
                const std::uint64_t spanBytes = random() % (10 * pageBytes);
                total += mapping.take((1 << 20) - pageBytes + random() % (45 * pageBytes), spanBytes,
                                      random() % 2 == 0 ? spanBytes : spanBytes / 3);
            }
            total += mapping.takeRest();
            QVERIFY(std::abs(total.bytes - static_cast<double>(proportionalBytes)) < 1);
        }
    }

    void aPageIsACopyIfEitherProcessHasWrittenToIt() {
        const std::string shared(1, LS_PAGE_SHARED);
        const std::string own(1, LS_PAGE_EXCLUSIVE);
        const ProcessPages parent = ProcessPages::parse(mappingOf(0, shared + own + shared, 8192), "/logs").value();
        ProcessPages worker = ProcessPages::parse(mappingOf(0, shared + shared + own, 8192), "/logs").value();
        worker.markCopies(parent);
        std::vector<double> copied(3);
        for (std::uint64_t page = 0; page < copied.size(); ++page)
            copied[page] = worker.mappings().front().take(page * pageBytes, pageBytes, pageBytes).copiedBytes;
        QCOMPARE(copied, (std::vector<double>{0, 2048, 4096}));
    }

    void damagedPagesAreRefusedOrStayWithinTheirBounds() {
        const std::string sound = mappingOf(0, std::string(5, LS_PAGE_SHARED), 100) + mappingOf(1 << 20, "\2\2", 8192);
        std::mt19937_64 random(3);
        int refused = 0;
        for (int round = 0; round < 2000; ++round) {
            std::string damaged = sound.substr(0, sound.size() - random() % 3);
            damaged[random() % damaged.size()] = static_cast<char>(random());
            std::optional<ProcessPages> pages = ProcessPages::parse(damaged, "/logs");
            refused += pages ? 0 : 1;
            for (MappedPages& mapping : pages ? pages->mappings() : std::span<MappedPages>())
                QVERIFY(mapping.takeRest().bytes >= 0);
        }
        QVERIFY(refused > 1000);
    }
};

LOADERSCOPE_TEST(ProcessPagesTest)

}  // namespace loaderscope::test

#include "process_pages_test.moc"
