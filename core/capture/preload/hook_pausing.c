/* The pause control and batches' values, for the Python hook to call through ctypes. It is no public interface. */

#include "core/capture/batch_values.h"
#include "core/capture/pause_control.h"
#include "core/capture/system.h"

EXPORTED void ls_hook_pause_add_loader(ls_id loader, uint32_t rank) {
    pause_add_loader(loader, rank);
}

EXPORTED bool ls_hook_pause_arrive(ls_id loader, ls_id batch, int64_t number) {
    return pause_arrive(loader, batch, number);
}

EXPORTED bool ls_hook_pause_holds(void) {
    return pause_holds();
}

EXPORTED void ls_hook_pause_note_ranks(uint64_t ranks, uint64_t collective_timeout_ns) {
    if (!ls_is_recording()) return;
    STORE_SHARED(log_control->pausing.collective_timeout_ns, collective_timeout_ns);
    STORE_SHARED(log_control->pausing.ranks, ranks);
}

EXPORTED bool ls_hook_is_watched(void) {
    return ls_is_recording() && LOAD_SHARED(log_control->pausing.is_watched);
}

EXPORTED bool ls_hook_are_values_wanted(bool is_held) {
    return are_values_wanted(is_held);
}

EXPORTED int ls_hook_how_much_are_stages_wanted(uint64_t number) {
    return how_much_are_stages_wanted(number);
}

EXPORTED void ls_hook_hand_over_values(const struct batch_values* values) {
    hand_over_values(values);
}
