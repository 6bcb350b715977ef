#include "core/base/units.h"
#include "core/engine/loader/training_run.h"
#include "tests/engine/device/cuda_stand_in.h"
#include "tests/engine/loader/fixtures.h"
#include "tests/support/suite.h"

#include <driver_types.h>
#include <thread>

using namespace loaderscope;
using test::CudaStandIn;
using test::valueOf;

class CudaDeviceTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void describesItsGpu() {
        const CudaStandIn runtime(GiB);
        const auto gpu = valueOf(openDevice("cuda:1", 0));
        QCOMPARE(gpu->info().name, "GPU 1");
        QCOMPARE(gpu->info().model, "Stand-in");
        QCOMPARE(gpu->info().uuid, "GPU-e0e1e2e3-e4e5-e6e7-e8e9-eaebecedeeef");
        QCOMPARE(gpu->info().capacityBytes, GiB);
        QVERIFY(gpu->info().locksPages());
        const auto mapping = valueOf(gpu->map(2 * MiB));
        QCOMPARE(valueOf(gpu->usage()).usedBytes, 2 * MiB);
        QCOMPARE(valueOf(openDevice("auto", GiB))->info().name, "GPU 0");
        VERIFY_FAILS(openDevice("cuda:2", 0), "there is no GPU 2: CUDA sees 2 GPUs");
    }

    void anyErrorAtTheStartMeansNoGpu() {
        CudaStandIn runtime(GiB);
        runtime.failure = cudaErrorSystemDriverMismatch;
        for (const char* call : {"cudaGetDeviceCount", "cudaGetDeviceProperties", "cudaSetDevice"}) {
            runtime.failingCall = call;
            VERIFY_FAILS(openDevice("cuda", GiB), "cudaErrorSystemDriverMismatch");
            QCOMPARE(valueOf(openDevice("auto", GiB))->info().kind, DeviceKind::SimulatedGpu);
        }
    }

    void anOldDriverIsToldWithBothVersions() {
        CudaStandIn runtime(GiB);
        runtime.failingCall = "cudaGetDeviceCount";
        runtime.failure = cudaErrorInsufficientDriver;
        VERIFY_FAILS(openDevice("cuda", GiB), "the driver serves CUDA 11.4, and this build needs CUDA 1");
    }

    void aGpuWithNoKernelCodeLeavesPicturesToTheCpu() {
        CudaStandIn runtime(GiB);
        runtime.failingCall = "findPictureKernel";
        runtime.failure = cudaErrorNoKernelImageForDevice;
        const auto dataset = std::make_shared<test::MadeDataset>(4, [](std::uint64_t /*index*/) {
            return test::Fields{test::numbers("image", {4, 4, 3}, std::vector<std::uint8_t>(48))};
        });
        LoaderSettings settings{.crop = 2, .normalize = true, .device = "cuda:1"};
        test::Recording run;
        valueOf(valueOf(TrainingRun::start(dataset, settings, *run.sink, {}))->wait());
        VERIFY_CONTAINS(run.all<event::NoticeGiven>().at(0).text, "on the CPU, since this build, made with CUDA 1");
        const auto stages = run.all<event::StageEnded>();
        QCOMPARE(std::ranges::count(stages, "GPU kernel", &event::StageEnded::stage), 0);
        QCOMPARE(std::ranges::count(stages, "Crop", &event::StageEnded::stage), 4);
        settings.transformOn = "gpu";
        VERIFY_FAILS(TrainingRun::start(dataset, settings, *run.sink, {}), "cudaErrorNoKernelImageForDevice");
    }

    void eachResourceIsFreedOnceFromAnyThread() {
        CudaStandIn runtime(GiB);
        const auto gpu = valueOf(openCudaDevice(CudaStandIn::gpuIndex));
        const auto stream = valueOf(gpu->createStream());
        std::vector<std::shared_ptr<void>> resources{valueOf(gpu->map(1)), valueOf(gpu->mapPinned(1)),
                                                     valueOf(gpu->createStream()), valueOf(stream->mark())};
        QCOMPARE(runtime.created, 5);
        while (!resources.empty()) {
            std::thread([&] { resources.pop_back(); }).join();
            QCOMPARE(runtime.liveResources.size(), resources.size() + 1);
        }
        QCOMPARE(runtime.misuses, 0);
    }

    void anEventThatCannotBeRecordedIsStillFreed() {
        CudaStandIn runtime(GiB);
        const auto stream = valueOf(valueOf(openCudaDevice(CudaStandIn::gpuIndex))->createStream());
        runtime.failingCall = "cudaEventRecord";
        runtime.failure = cudaErrorLaunchFailure;
        const auto fence = stream->mark();
        runtime.failingCall.clear();
        VERIFY_FAILS(fence, "cudaErrorLaunchFailure");
        QCOMPARE(fence.error().kind, ErrorKind::System);
        QCOMPARE(runtime.created, 2);
        QCOMPARE(runtime.liveResources.size(), 1U);
    }
};

LOADERSCOPE_TEST(CudaDeviceTest)
#include "cuda_device_test.moc"
