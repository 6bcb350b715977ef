#pragma once

#include "core/base/ids.h"
#include "core/base/wire/records.h"
#include "core/trace/events/fields.h"

#include <optional>
#include <string>
#include <vector>

namespace loaderscope::inline trace {

/// What a source looked for. Absence of an event proves nothing unless its kind of evidence was declared.
enum class Evidence : std::uint32_t {
    None = 0,
    Allocations = LS_EVIDENCE_ALLOCATIONS,
    GpuMemory = LS_EVIDENCE_GPU_MEMORY,
    Ownership = LS_EVIDENCE_OWNERSHIP,
    Batches = LS_EVIDENCE_BATCHES,
    Samples = LS_EVIDENCE_SAMPLES,  ///< Reads, failed reads and missing files.
    Timing = LS_EVIDENCE_TIMING,    ///< Stages and waits.
    Layouts = LS_EVIDENCE_LAYOUTS,
    CheckedMemory = LS_EVIDENCE_CHECKED_MEMORY,  ///< Stale frees are caught.
    FreeFamilies = LS_EVIDENCE_FREE_FAMILIES,    ///< Each release is compared with its allocation.
    Aliases = LS_EVIDENCE_ALIASES,               ///< Uses of freed memory are caught.
    Signals = LS_EVIDENCE_SIGNALS,               ///< Fatal signals, and how each process ended.
    Processes = LS_EVIDENCE_PROCESSES,           ///< The system's readings of each process.
    Generators = LS_EVIDENCE_GENERATORS,         ///< States of the random generators that samples draw from.
    Transfers = LS_EVIDENCE_TRANSFERS,           ///< Copies to a real GPU are timed.
    Values = LS_EVIDENCE_VALUES,                 ///< Batches are searched for NaN and infinity.
    Contents = LS_EVIDENCE_CONTENTS,             ///< Samples are hashed, where their indices do not tell them apart.
    Exceptions = LS_EVIDENCE_EXCEPTIONS,         ///< One that ends a Python program is traced to its batch.
    Model = LS_EVIDENCE_MODEL,                   ///< The model's calls, backward passes and checkpoints.
    DatasetState = LS_EVIDENCE_DATASET_STATE,    ///< What a Python dataset holds, in each process.
    Inputs = LS_EVIDENCE_INPUTS,                 ///< The tokens, pictures and sound that a Python loader gives.
};

constexpr Evidence operator|(Evidence left, Evidence right) {
    return static_cast<Evidence>(static_cast<std::uint32_t>(left) | static_cast<std::uint32_t>(right));
}
constexpr bool covers(Evidence measured, Evidence needed) {
    return (measured | needed) == measured;
}
constexpr bool overlap(Evidence left, Evidence right) {
    return (static_cast<std::uint32_t>(left) & static_cast<std::uint32_t>(right)) != 0;
}

/// How long an event stays within reach in a long trace.
enum class Retention : std::uint8_t {
    Detail,    ///< Thinning keeps it only if the state after the thinned stretch needs it.
    Overview,  ///< Likewise, but it is also in the history chunks from which a long trace opens.
    Always,    ///< It is in those chunks, and thinning keeps it. There must be few of these.
};

/// Which rules see an event. Nearly all of a recorded program's events are stages and blocks, which few rules need.
enum class SeenBy : std::uint8_t { AllRules, MemoryRules, NoRules };

/// All that is known about a kind of event besides its fields. Each kind has one, named `declaration`.
struct EventDeclaration {
    std::uint16_t number = 0;  ///< Stored in traces, so it never changes.
    Retention retention = Retention::Detail;
    /// A program annotates what it likes, so its first event of a kind is the only sign that this is measured.
    Evidence proves = Evidence::None;
    SeenBy seenBy = SeenBy::AllRules;
    /// What the window calls it, unless core/views/naming.cpp words it from its fields.
    std::string_view sentence = "Something is noted";
};

}  // namespace loaderscope::inline trace
