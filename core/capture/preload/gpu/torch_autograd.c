/* A backward pass on a GPU runs on autograd's own threads, whose stacks do not say who asked for it. This logs which
 * threads those are, and who waits for them. */

#include "core/capture/log.h"
#include "core/capture/preload/gpu/devices.h"

/* A std::vector, which may be moved as bytes. */
struct gradients {
    void* words[3];
};

// NOLINTBEGIN(bugprone-reserved-identifier): mangled names

/* torch::autograd::Engine::execute. */
#define EXECUTE _ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_EEbbbS7_
EXPORTED struct gradients EXECUTE(void* engine, const void* roots, const void* inputs, bool keeps_graph,
                                  bool creates_graph, bool accumulates, const void* outputs) {
    const bool is_logged = is_any_device_announced() && is_gpu_recorded();
    if (is_logged) LOG_EVENT(backward_called, .is_beginning = true);
    const struct gradients result =
        NEXT_FOR_CALLER(EXECUTE)(engine, roots, inputs, keeps_graph, creates_graph, accumulates, outputs);
    if (is_logged) LOG_EVENT_AT(NULL, backward_called, .is_beginning = false);
    return result;
}

/* torch::autograd::Engine::thread_init. */
#define RUN_THREAD _ZN5torch8autograd6Engine11thread_initEiRKSt10shared_ptrINS0_10ReadyQueueEEb
EXPORTED void
RUN_THREAD(void* engine, int device, const void* queue, bool is_counted) {
    if (is_gpu_recorded()) LOG_EVENT_AT(NULL, autograd_thread_seen, 0);
    NEXT_FOR_CALLER(RUN_THREAD)(engine, device, queue, is_counted);
}

// NOLINTEND(bugprone-reserved-identifier)
