#pragma once

#include "core/trace/events/declaration.h"

/// Events about what a program's dataset holds and gives. A path is the way to it in the program: "dataset.cache".
namespace loaderscope::inline trace::event {

/// A hash of each sample's values, by slot. It is 0 for one that cannot be read, or is too small to be told by them.
struct BatchHashed {
    static constexpr EventDeclaration declaration{.number = 150, .sentence = "A batch's samples are hashed"};
    BatchId batch{};
    std::vector<std::uint64_t> hashes;  ///< Of 32 bits.
    LOADERSCOPE_FIELDS(batch, hashes)
};

/// How well a field of whole numbers is mixed, over a loader's batches so far. The means are in hundredths.
struct ClassesCounted {
    static constexpr EventDeclaration declaration{.number = 151, .sentence = "The classes in batches are counted"};
    LoaderId loader{};
    std::string field;
    std::uint64_t batches = 0;
    std::uint64_t classes = 0;
    std::uint64_t meanInBatch = 0;
    std::uint64_t meanIfShuffled = 0;
    std::uint64_t continuingBatches = 0;  ///< Whose first class was also in one of the batches just before.
    LOADERSCOPE_FIELDS(loader, field, batches, classes, meanInBatch, meanIfShuffled, continuingBatches)
};

/// As an epoch begins, something that loading reads differs from the copy that persistent workers were given.
struct DatasetChanged {
    static constexpr EventDeclaration declaration{.number = 152,
                                                  .sentence = "The dataset differs from its workers' copies"};
    LoaderId loader{};
    std::uint32_t epoch = 0;
    std::string path;
    LOADERSCOPE_FIELDS(loader, epoch, path)
};

/// A container fills in a worker that ends with the epoch. The stack is the line that stores into it.
struct CacheFilled {
    static constexpr EventDeclaration declaration{.number = 153, .sentence = "A cache fills in a worker"};
    LoaderId loader{};
    std::uint32_t epoch = 0;
    std::string path;
    std::uint64_t items = 0;
    std::uint64_t samples = 0;  ///< That the worker loaded meanwhile.
    LOADERSCOPE_FIELDS(loader, epoch, path, items, samples)
};

/// What the dataset keeps of a sample has changed in two passes running.
struct SampleDrifted {
    static constexpr EventDeclaration declaration{.number = 154, .sentence = "The dataset's own sample is changed"};
    LoaderId loader{};
    std::uint64_t sample = 0;
    std::string path;
    bool isInLoading = false;  ///< Otherwise it changes after the dataset has given it out.
    LOADERSCOPE_FIELDS(loader, sample, path, isInLoading)
};

/// A sample is loaded into the memory of an earlier one of its batch.
struct SampleOverwritten {
    static constexpr EventDeclaration declaration{.number = 155, .sentence = "A sample overwrites an earlier one"};
    LoaderId loader{};
    std::uint64_t sample = 0;
    std::uint64_t earlier = 0;
    LOADERSCOPE_FIELDS(loader, sample, earlier)
};

/// What is pickled to start one worker.
struct DatasetPickled {
    static constexpr EventDeclaration declaration{.number = 156, .sentence = "The dataset is pickled for a worker"};
    LoaderId loader{};
    std::uint64_t bytes = 0;
    std::string path;  ///< Of its largest array or container, where one was found.
    std::string type;
    LOADERSCOPE_FIELDS(loader, bytes, path, type)
};

/// Forked workers move the offset of a file that was open before they were. The stack is where it was opened.
struct FileOffsetMoved {
    static constexpr EventDeclaration declaration{.number = 157, .sentence = "Workers move a shared file's offset"};
    LoaderId loader{};
    std::uint32_t descriptor = 0;
    std::string file;
    bool isSure = false;  ///< Nothing in their parent can have moved it, or the dataset holds it.
    LOADERSCOPE_FIELDS(loader, descriptor, file, isSure)
};

/// While the sample was loaded, its file could not be opened, or the same line went on to another. The stack is the
/// call's.
struct SampleFileMissed {
    static constexpr EventDeclaration declaration{.number = 158, .sentence = "A sample's file is not read"};
    BatchId batch{};
    std::uint64_t sample = 0;
    std::string file;
    std::uint32_t error = 0;  ///< Linux's errno, or 0 if it did open.
    LOADERSCOPE_FIELDS(batch, sample, file, error)
};

}  // namespace loaderscope::inline trace::event
