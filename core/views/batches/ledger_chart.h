#pragma once

#include "core/views/batches/epoch_drawing.h"

#include <memory>

namespace loaderscope::inline views {

struct LedgerNote {
    enum class About { Repeats, Gaps, Order, Extent };

    std::string text;  ///< "12 missing"
    About about = About::Extent;
    bool isFault = false;  ///< A finding says so.
};

struct LedgerRow {
    std::shared_ptr<const EpochDrawing> drawing;
    bool isAhead = false;  ///< It begins after the cursor, and is described as it will end.
    std::string count;     ///< "200 samples", "48 so far"
    std::vector<LedgerNote> notes;
};

/// One loader's samples against its epochs, on all ranks. What has a sequence after `cursor` is yet to happen.
struct LedgerChart {
    std::string loader;
    Sequence cursor = 0;
    LedgerAxis axis = LedgerAxis::Index;
    std::uint64_t places = 1;
    std::uint64_t positions = 1;
    std::vector<LedgerRow> rows;
    std::uint32_t currentEpoch = 0;
    std::optional<std::uint64_t> currentPosition;  ///< Where the batch on show begins.
    bool hasOtherEpochs = false;
    std::vector<std::uint32_t> ranks;
    std::uint32_t workers = 0;
    /// Whether a finding is about them. If not they are by design, as with replacement or drop_last.
    bool repeatsAreFaults = false;
    bool gapsAreFaults = false;
};

/// Draws each epoch once, so that moving the cursor costs only what is on show.
class LedgerCharts {
public:
    static constexpr std::uint32_t maxRows = 8;

    /// The epochs around the batch's, of its loader or else of `loader`.
    LedgerChart query(const RunIndex& run, const Verdict& verdict, BatchId batch, LoaderId loader = {});

private:
    /// Changes whenever the drawing would, apart from new entries.
    using Version = std::tuple<std::size_t, bool, bool, std::uint64_t, std::optional<std::uint64_t>>;
    struct Drawn {
        std::shared_ptr<const EpochDrawing> drawing;
        Version version;
        std::uint64_t entries = 0;
        std::uint64_t entriesLastAsked = 0;
    };
    struct Reference {
        SamplePlaces places;
        std::uint32_t epoch = 0;
        std::uint64_t entries = 0;
        std::uint64_t revision = 0;
    };

    const Reference& referenceOf(const RunIndex& run, LoaderId group);
    std::shared_ptr<const EpochDrawing> drawingOf(const RunIndex& run, const LedgerEpoch& epoch,
                                                  const Reference& reference);

    std::map<LoaderId, Reference> references_;
    std::map<SampleLedger::Key, Drawn> drawn_;
};

}  // namespace loaderscope::inline views
