#include "core/base/units.h"
#include "core/engine/device/gpu_monitor.h"
#include "tests/support/suite.h"

#include <dlfcn.h>

using namespace loaderscope;
using test::valueOf;

class GpuMonitorTest : public QObject {
    Q_OBJECT

    static GpuReading firstGpu() { return valueOf(GpuMonitor(FAKE_NVML_PATH).read()).at(0); }

private Q_SLOTS:
    void cleanup() {
        for (const char* name :
             {"GPUS", "USED_BYTES", "UTILISATION", "PROCESSES", "PROCESS_BYTES", "ENTRY_BYTES", "FAIL"}) {
            qunsetenv((std::string("FAKE_NVML_") + name).c_str());
        }
        qunsetenv("LOADERSCOPE_NVML_LIBRARY");
    }

    void readsEveryGpuLive() {
        qputenv("LOADERSCOPE_NVML_LIBRARY", FAKE_NVML_PATH);
        qputenv("FAKE_NVML_GPUS", "2");
        GpuMonitor monitor;
        const auto gpus = valueOf(monitor.read());
        QCOMPARE(gpus.size(), 2U);
        const GpuReading& gpu = gpus[1];
        QCOMPARE(gpu.index, 1U);
        QCOMPARE(gpu.name, "Test GPU 1");
        QCOMPARE(gpu.uuid, "GPU-00000000-0000-0000-0000-000000000001");
        QCOMPARE(gpu.totalBytes, 80 * GiB);
        QCOMPARE(gpu.usedBytes, 10 * GiB);
        QCOMPARE(gpu.freeBytes, 70 * GiB - 512 * MiB);
        QCOMPARE(gpu.utilisation, 0.37);
        QVERIFY(!gpu.problem);
        const GpuProcess& process = gpu.processes.value().at(1);
        QCOMPARE(process.pid, 4001U);
        QCOMPARE(process.name, "trainer-4001");
        QCOMPARE(process.usedBytes, GiB);

        qputenv("FAKE_NVML_USED_BYTES", "4096");
        QCOMPARE(valueOf(monitor.read())[0].usedBytes, 4096U);
    }

    void whatTheDriverDoesNotTellIsUnknown() {
        qputenv("FAKE_NVML_FAIL", "nvmlDeviceGetName=3,nvmlDeviceGetMemoryInfo_v2=4,nvmlDeviceGetMemoryInfo=4,"
                                  "nvmlDeviceGetUtilizationRates=3,nvmlDeviceGetComputeRunningProcesses_v3=4");
        const GpuReading gpu = firstGpu();
        QVERIFY(gpu.uuid && !gpu.name && !gpu.utilisation && !gpu.processes);
        QVERIFY(!gpu.totalBytes && !gpu.usedBytes && !gpu.freeBytes);
        VERIFY_CONTAINS(gpu.problem.value(), "permission is denied");
    }

    void aProcessMayHaveNoNameOrSize() {
        qputenv("FAKE_NVML_FAIL", "nvmlSystemGetProcessName=6");
        for (const char* bytes : {"-1", "0"}) {
            qputenv("FAKE_NVML_PROCESS_BYTES", bytes);
            const GpuProcess process = firstGpu().processes.value().at(0);
            QVERIFY(process.pid == 4000 && !process.name && !process.usedBytes);
        }
    }

    void readsTheProcessesOfEveryDriver() {
        const QByteArray noThird = "nvmlDeviceGetComputeRunningProcesses_v3=13";
        const std::pair<const char*, QByteArray> drivers[] = {
            {"32", ""}, {"16", ""}, {"24", noThird}, {"24", noThird + ",nvmlDeviceGetComputeRunningProcesses_v2=13"}};
        for (const auto& [entryBytes, failures] : drivers) {
            qputenv("FAKE_NVML_ENTRY_BYTES", entryBytes);
            qputenv("FAKE_NVML_FAIL", failures);
            for (const unsigned count : {1U, 2U, 16U}) {
                qputenv("FAKE_NVML_PROCESSES", QByteArray::number(count));
                qputenv("FAKE_NVML_PROCESS_BYTES", QByteArray::number(300ULL * MiB));
                const std::vector<GpuProcess> processes = firstGpu().processes.value();
                QCOMPARE(processes.size(), count);
                QCOMPARE(processes.back().pid, 3999 + count);
                QCOMPARE(processes.back().usedBytes, 300 * MiB);
            }
        }
    }

    void listsAnyNumberOfProcesses() {
        for (const unsigned count : {0U, 16U, 300U}) {
            qputenv("FAKE_NVML_PROCESSES", QByteArray::number(count));
            QCOMPARE(firstGpu().processes.value().size(), count);
        }
        qputenv("FAKE_NVML_FAIL", "nvmlDeviceGetComputeRunningProcesses_v3=7");
        QVERIFY(!firstGpu().processes);
    }

    void anOlderDriverGivesItsOlderFigure() {
        qputenv("FAKE_NVML_FAIL", "nvmlDeviceGetMemoryInfo_v2=13");
        QCOMPARE(firstGpu().usedBytes, 10 * GiB + 512 * MiB);
    }

    void aLostGpuIsListedWithTheReason() {
        qputenv("FAKE_NVML_FAIL", "nvmlDeviceGetHandleByIndex_v2=15");
        VERIFY_CONTAINS(firstGpu().problem.value(), "fallen off the bus");
    }

    void saysWhyThereIsNoNvml() {
        const test::Folder folder;
        VERIFY_FAILS(GpuMonitor(folder / "absent.so").read(), "absent.so");
        VERIFY_FAILS(GpuMonitor(folder.write("text.so", "no library")).read(), "cannot load NVML");
        VERIFY_FAILS(GpuMonitor("libm.so.6").read(), "lacks a function");
    }

    void recoversAndEndsEachSessionOnce() {
        {
            const std::unique_ptr<void, int (*)(void*)> library(::dlopen(FAKE_NVML_PATH, RTLD_NOW), ::dlclose);
            const auto openSessions = reinterpret_cast<int (*)()>(::dlsym(library.get(), "fakeNvmlOpenSessions"));
            auto monitor = std::make_unique<GpuMonitor>(FAKE_NVML_PATH);
            for (const char* failure : {"nvmlInit_v2=9", "nvmlDeviceGetCount_v2=9"}) {
                qputenv("FAKE_NVML_FAIL", failure);
                VERIFY_FAILS(monitor->read(), "driver is not loaded");
                QCOMPARE(openSessions(), 0);
            }
            qunsetenv("FAKE_NVML_FAIL");
            VERIFY_OK(monitor->read());
            VERIFY_OK(monitor->read());
            QCOMPARE(openSessions(), 1);
            monitor.reset();
            QCOMPARE(openSessions(), 0);
        }
        QVERIFY2(!::dlopen(FAKE_NVML_PATH, RTLD_NOW | RTLD_NOLOAD), "the library is still loaded");
    }
};

LOADERSCOPE_TEST(GpuMonitorTest)
#include "gpu_monitor_test.moc"
