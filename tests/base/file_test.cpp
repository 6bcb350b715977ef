#include "core/base/atomic_file.h"
#include "tests/support/suite.h"

#include <sys/stat.h>

using namespace loaderscope;
using test::valueOf;

class FileTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aFileThatShrinksGivesAnError() {
        const test::Folder folder;
        const auto path = folder.write("data", "0123456789");
        const File file = valueOf(File::openForReading(path));
        std::filesystem::resize_file(path, 6);
        Bytes bytes(4);
        VERIFY_FAILS(file.readExactly(4, bytes), "data, byte 4: only 2 of the 4 bytes");
    }

    void aPipeIsRefusedWithoutBlocking() {
        const test::Folder folder;
        QCOMPARE(::mkfifo((folder / "pipe").c_str(), 0600), 0);
        VERIFY_FAILS(File::openForReading(folder / "pipe"), "pipe, socket or device");
        VERIFY_FAILS(AtomicFile::create(folder / "pipe"), "pipe or device");
    }

    void aLargeFileIsRefused() {
        const test::Folder folder;
        VERIFY_FAILS(readWholeFile(folder.write("data", "0123456789"), 9), "over the limit of 9 B");
    }

    void anAbandonedWriteLeavesTheOldFileAndNothingElse() {
        const test::Folder folder;
        const auto path = folder.write("out", "old");
        VERIFY_OK(valueOf(AtomicFile::create(path)).append(asBytes("half")));
        QCOMPARE(asText(valueOf(readWholeFile(path, 99))), "old");
        QCOMPARE(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
        VERIFY_OK(writeFileAtomically(path, asBytes("new")));
        QCOMPARE(asText(valueOf(readWholeFile(path, 99))), "new");
    }
};

LOADERSCOPE_TEST(FileTest)
#include "file_test.moc"
