#include "core/base/checksum.h"
#include "core/trace/events/event.h"
#include "core/trace/file/trace_writer.h"
#include "tests/ui/driven_window.h"

#include <sys/stat.h>

namespace loaderscope::test {

/// Where the source on show comes from.
class SourceTest : public QObject {
    Q_OBJECT

    static constexpr std::string_view program = "key = \"secret\";\r\np = malloc(8);\r\n\r\nfree(p);\r\nfree(p);\r\n";

    /// Of a double free, as the recorder writes it by default.
    static std::filesystem::path writeTrace(const Folder& folder, const std::string& file) {
        const auto writer = valueOf(TraceWriter::create(folder / "run.lstrace"));
        const auto add = [&](auto what, std::uint32_t line = 0) {
            writer->append(Event({.timeNs = 1 + line, .stack = StackId{line}}, std::move(what)));
        };
        add(event::SourceDeclared{"recorded program", "train", Evidence::Allocations | Evidence::CheckedMemory});
        add(event::SpaceDeclared{SpaceId{1}, SpaceKind::Host, "Host"});
        add(event::SourceFileSeen{file, program.size(), crc32c(asBytes(program))});
        for (const std::uint32_t line : {2, 4, 5})
            add(event::StackDefined{StackId{line}, {{file, line, "main", true}}});
        add(event::Allocated{.block = NodeId{2}, .space = SpaceId{1}, .bytes = 8}, 2);
        add(event::Freed{NodeId{2}}, 4);
        add(event::Freed{NodeId{2}}, 5);
        add(event::SourceLineKept{file, 2, "p = malloc(8);"});
        add(event::SourceLineKept{file, 5, "free(p);"});
        valueOf(writer->finish());
        return folder / "run.lstrace";
    }

    static std::vector<std::string> firstExcerpt(const DrivenWindow& user) {
        for (const InspectionSection& section : user.run().inspection.sections) {
            if (section.source) return section.source->lines;
        }
        return {};
    }

private Q_SLOTS:
    void anUnchangedFileIsReadFromDiskAndIsNotSaved() {
        const Folder folder;
        const std::filesystem::path file = folder.write("src/train.c", program);
        DrivenWindow user;
        for (const std::string& recordedAs : {file.string(), std::string("/on/a/cluster/src/train.c")}) {
            const std::filesystem::path trace = writeTrace(folder, recordedAs);
            user.open(trace);
            VERIFY_CONTAINS(user.describe("Source"), "p = malloc(8);\n\nfree(p);\n");
            QCOMPARE(user.run().program.source->lines.at(0).text, "key = \"secret\";");
            QCOMPARE(firstExcerpt(user), (std::vector<std::string>{"", "free(p);", "free(p);"}));
            std::filesystem::remove(folder / "copy.lstrace");
            user.answerFileDialog(Qt::Key_S, Qt::ControlModifier, folder / "copy.lstrace");
            QVERIFY(valueOf(readWholeFile(folder / "copy.lstrace", MiB)) == valueOf(readWholeFile(trace, MiB)));
        }
    }

    void anyOtherShowsTheKeptLinesAndSaysWhy() {
        const Folder folder;
        const std::filesystem::path file = folder.write("train.c", std::string(program.size(), 'x'));
        const std::filesystem::path trace = writeTrace(folder, file);
        DrivenWindow user;
        user.open(trace);
        VERIFY_CONTAINS(user.describe("Source"), "train.c has changed since the run");
        VERIFY_CONTAINS(user.describe("Source"), "--keep-source.\np = malloc(8);\nfree(p);\n");
        QCOMPARE(firstExcerpt(user), std::vector<std::string>{"free(p);"});

        std::filesystem::remove(file);
        QCOMPARE(::mkfifo(file.c_str(), 0600), 0);
        user.open(trace);
        user.press(Qt::Key_3, Qt::ControlModifier);
        VERIFY_CONTAINS(user.run().inspection.sections.back().text, "train.c is not on this machine");
    }
};

LOADERSCOPE_TEST(SourceTest)

}  // namespace loaderscope::test

#include "source_test.moc"
