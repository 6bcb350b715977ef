#include "core/findings/evidence/checkpoints.h"

#include "core/trace/events/event.h"

#include <algorithm>
#include <utility>

namespace loaderscope::inline findings {
namespace {

constexpr std::size_t maxSavedCheckpoints = 256;
constexpr std::size_t maxSamplesOfCheckpoints = 1U << 22;
constexpr std::size_t maxResumes = 64;

}  // namespace

std::span<const std::uint64_t> TrainedPass::firstBatches(std::size_t count) const {
    count = std::min(count, batches());
    return std::span(samples).first(count == 0 ? 0 : batchEnds[count - 1]);
}

void Checkpoints::apply(const Event& event, const State& state, const SampleLedger& ledger,
                        const LoaderGroups& loaders) {
    const std::uint32_t process = event.stamp.process;
    if (const auto* used = event.as<event::BatchUsed>(); used && used->isTraining) {
        const LoaderGroups::Member& loader = loaders[used->loader];
        if (const LedgerPass* pass = ledger.findPass(loader.group, used->loader, used->epoch))
            train(trainers_[process], *used, *pass, state.now, loader.declared);
    } else if (const auto* ended = event.as<event::EpochEnded>(); ended && trainers_.contains(process)) {
        TrainedPass* pass = trainers_[process].pass.get();
        if (!pass || pass->start.loader != ended->loader || pass->start.epoch != ended->epoch) return;
        pass->hasEnded = true;
        const LedgerPass* entered = ledger.findPass(loaders[ended->loader].group, ended->loader, ended->epoch);
        pass->isComplete = ended->complete && !(entered && entered->comingEnd);
    } else if (const auto* saved = event.as<event::CheckpointSaved>(); saved && trainers_.contains(process)) {
        save(saved->checkpoint, trainers_[process], state.now);
    } else if (const auto* resumed = event.as<event::TrainingResumed>()) {
        // The optimizer and the loader may each be given a state, of which only one is traced to its file.
        Trainer& trainer = trainers_[process];
        if (!trainer.resume || resumed->checkpoint != 0) trainer = {nullptr, Resume{resumed->checkpoint, state.now}};
    } else if (event.as<event::ProcessEnded>()) {
        trainers_.erase(process);
    }
}

void Checkpoints::train(Trainer& trainer, const event::BatchUsed& used, const LedgerPass& pass, const Moment& now,
                        const event::LoaderCreated& declared) {
    TrainedPass* before = trainer.pass.get();
    const bool isOfOtherLoader = before && before->start.loader != used.loader;
    // Of loaders that train side by side, only the first is followed.
    if (isOfOtherLoader && !before->hasEnded) return;
    if (!before || isOfOtherLoader || before->start.epoch != used.epoch) {
        auto begun = std::make_shared<TrainedPass>(TrainedPass{declared, pass.start});
        if (before) {
            before->isFollowed = true;
            begun->batchesOfPassBefore = before->batches();
        }
        if (std::optional<Resume> resume = std::exchange(trainer.resume, {})) {
            begun->resumedFrom = resume->checkpoint;
            resume->pass = begun;
            if (const Saved* saved = find(resume->checkpoint, declared.rank)) resume->saved = *saved;
            // One rank often saves for all, and then speaks for all.
            const bool isSavedByOther = !resume->saved && declared.rank > 0;
            if (resumes_.size() < maxResumes && !isSavedByOther) resumes_.push_back(*std::move(resume));
        }
        trainer.pass = std::move(begun);
    }
    TrainedPass& trained = *trainer.pass;
    const std::span<const LedgerEntry> entries = pass.entriesOf(used.batch);
    trained.isKnown &= !entries.empty();
    trained.hasEnded = pass.end || pass.comingEnd;
    trained.isComplete = pass.isComplete();
    if (!trained.isKnown) return;
    for (const LedgerEntry& entry : entries) {
        trained.samples.push_back(declared.isStream ? entry.contentHash : entry.identity());
        trained.isKnown &= !declared.isStream || entry.contentHash != 0;
    }
    trained.batchEnds.push_back(trained.samples.size());
    if (trained.resumedFrom) trained.batchMoments.push_back(now);
}

void Checkpoints::save(std::uint64_t checkpoint, const Trainer& trainer, const Moment& now) {
    if (!trainer.pass) return;
    Saved saved{checkpoint, trainer.pass, trainer.pass->batches(), now};
    if (const Saved* same = find(checkpoint, saved.pass->declared.rank))
        saved.isAmbiguous = same->isAmbiguous || same->batches != saved.batches;
    saved_.push_back(std::move(saved));

    std::size_t samples = 0;
    std::set<const TrainedPass*> passes;
    const auto isTooOld = [&](const Saved& one) {
        if (passes.insert(one.pass.get()).second) samples += one.pass->samples.size();
        return samples > maxSamplesOfCheckpoints;
    };
    saved_.erase(saved_.begin(), std::find_if(saved_.rbegin(), saved_.rend(), isTooOld).base());
    if (saved_.size() > maxSavedCheckpoints) saved_.pop_front();
}

const Checkpoints::Saved* Checkpoints::find(std::uint64_t checkpoint, std::uint32_t rank) const {
    const auto found = std::find_if(saved_.rbegin(), saved_.rend(), [&](const Saved& saved) {
        return saved.checkpoint == checkpoint && saved.pass->declared.rank == rank;
    });
    return found == saved_.rend() ? nullptr : &*found;
}

}  // namespace loaderscope::inline findings
