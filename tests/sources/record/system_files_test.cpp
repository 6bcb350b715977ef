#include "core/sources/record/processes/system_files.h"
#include "tests/support/suite.h"

namespace loaderscope::test {

class SystemFilesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aQuotaIsFoundHoweverVersionOneNamesItsControllers() {
        for (const std::string listed : {"cpu", "cpu,cpuacct", "cpuacct,cpu"}) {
            for (const std::string mounted : {"cpu", "cpu,cpuacct", "cpuacct,cpu"}) {
                const Folder root;
                root.write("proc/self/cgroup",
                           "0::/other\n12:cpuset:/\n11:memory:/job\n3:" + listed + ":/job/step:0\n");
                root.write("sys/fs/cgroup/cpuset/tasks", "");
                root.write("sys/fs/cgroup/" + mounted + "/job/cpu.cfs_quota_us", "50000\n");
                root.write("sys/fs/cgroup/" + mounted + "/job/cpu.cfs_period_us", "100000\n");
                root.write("sys/fs/cgroup/" + mounted + "/job/cpu.stat", "nr_throttled 2\nthrottled_time 77\n");
                root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4096\n");
                const event::MachineRead read = MachineReader(root / "").read();
                QCOMPARE(read.usableMillicores, 500U);
                QCOMPARE(read.throttledNs, 77U);
                QCOMPARE(read.memoryLimitBytes, 4096U);
            }
        }
    }

    void versionTwosTightestLimitsCount() {
        const Folder root;
        root.write("proc/self/cgroup", "0::/job/step\n");
        root.write("sys/fs/cgroup/cpu.max", "25000 100000\n");
        root.write("sys/fs/cgroup/job/cpu.max", "max 100000\n");
        root.write("sys/fs/cgroup/job/step/memory.max", "8192\n");
        const event::MachineRead read = MachineReader(root / "").read();
        QCOMPARE(read.usableMillicores, 250U);
        QCOMPARE(read.memoryLimitBytes, 8192U);
    }
};

LOADERSCOPE_TEST(SystemFilesTest)

}  // namespace loaderscope::test

#include "system_files_test.moc"
