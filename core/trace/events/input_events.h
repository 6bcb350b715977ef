#pragma once

#include "core/base/shape.h"
#include "core/trace/events/declaration.h"

#include <bit>

namespace loaderscope::inline trace {

/// A picture as one stage has left it. Its numbers are the bits of a float.
struct StageValues {
    double lowest() const { return std::bit_cast<float>(lowestBits); }
    double highest() const { return std::bit_cast<float>(highestBits); }
    double deviation() const { return std::bit_cast<float>(deviationBits); }
    double normalMean() const { return std::bit_cast<float>(normalMeanBits); }
    double normalReach() const { return std::bit_cast<float>(normalReachBits); }
    bool isFloating() const { return dtype.find("float") != std::string::npos; }

    std::string stage;
    std::string dtype;
    Shape shape;
    std::uint32_t lowestBits = 0;
    std::uint32_t highestBits = 0;
    std::uint32_t deviationBits = 0;
    /// Where the stage normalises: the mean that it expects of its input, and that plus two deviations.
    std::uint32_t normalMeanBits = 0;
    std::uint32_t normalReachBits = 0;
    LOADERSCOPE_FIELDS(stage, dtype, shape, lowestBits, highestBits, deviationBits, normalMeanBits, normalReachBits)
};

enum class PictureMove : std::uint8_t { None, Flip, Crop, Resize, Warp };

/// What has become of a clip that was read from a file.
enum class ClipFate : std::uint8_t {
    Changed,     ///< Its values were not found in the sample.
    AsRead,      ///< They were, perhaps cut or at another gain.
    RatePassed,  ///< The sample holds its rate.
};

enum class TextTask : std::uint8_t {
    Other,           ///< Such as masked language modelling, or classifying tokens.
    Causal,          ///< The labels are the ids, in line or one place ahead.
    EncoderDecoder,  ///< The labels are another text.
};

}  // namespace loaderscope::inline trace

/// Events about the pictures, sound and tokens that a model is fed. They hold counts and ranges, never contents.
namespace loaderscope::inline trace::event {

/// One picture's way through the transforms. The first entry is what they were given. The stack is their caller.
struct PictureProbed {
    static constexpr EventDeclaration declaration{.number = 160, .sentence = "An image's ranges are measured"};
    LoaderId loader{};
    BatchId batch{};
    std::optional<std::uint64_t> sample;
    std::vector<StageValues> stages;
    bool isLargestOfSample = false;  ///< Its last entry is the largest picture that the dataset gave out.
    LOADERSCOPE_FIELDS(loader, batch, sample, stages, isLargestOfSample)
};

/// A stage has moved a sample's picture. The stack is the caller of the transforms.
struct TargetChecked {
    static constexpr EventDeclaration declaration{.number = 161, .sentence = "A target is compared with its image"};
    LoaderId loader{};
    BatchId batch{};
    std::uint64_t sample = 0;
    std::string field;
    bool isBoxes = false;  ///< Otherwise it is a mask.
    std::string stage;
    PictureMove move = PictureMove::None;
    bool isUnmoved = false;
    bool isInferred = false;  ///< The target was not seen before the stage, but it fits the picture as that was.
    LOADERSCOPE_FIELDS(loader, batch, sample, field, isBoxes, stage, move, isUnmoved, isInferred)
};

/// A sample has a mask of classes. The stack is the caller of the transforms.
struct MaskChecked {
    static constexpr EventDeclaration declaration{.number = 162, .sentence = "A mask's classes are counted"};
    LoaderId loader{};
    BatchId batch{};
    std::uint64_t sample = 0;
    std::string field;
    std::string stage;  ///< That blended them; empty if none did.
    std::uint64_t classes = 0;
    std::uint64_t addedClasses = 0;
    LOADERSCOPE_FIELDS(loader, batch, sample, field, stage, classes, addedClasses)
};

/// The stack is where it was read.
struct ClipRead {
    static constexpr EventDeclaration declaration{.number = 163, .sentence = "A clip of sound is read"};
    LoaderId loader{};
    BatchId batch{};
    std::uint64_t sample = 0;
    std::uint64_t rate = 0;
    std::uint64_t frames = 0;
    std::uint64_t deliveredValues = 0;  ///< In the sample's largest array.
    ClipFate fate = ClipFate::Changed;
    bool isChecked = false;  ///< Otherwise its fate is taken to be that of the last checked clip of its rate.
    LOADERSCOPE_FIELDS(loader, batch, sample, rate, frames, deliveredValues, fate, isChecked)
};

/// Of one sequence of a delivered batch. Its lists are of rows, which are slots unless rows and samples differ.
struct TokensCounted {
    static constexpr EventDeclaration declaration{.number = 164, .sentence = "A batch's tokens are counted"};
    LoaderId loader{};
    BatchId batch{};
    std::uint64_t rows = 0;
    TextTask task = TextTask::Other;
    bool doesModelTakeLabels = false;  ///< A model of transformers' works out the loss from these very labels.
    bool hasTokenizer = false;
    std::uint64_t longest = 0;  ///< The most tokens that any of the loader's rows has had.
    std::vector<std::uint64_t> untrained;
    std::uint64_t cutUntrained = 0;  ///< Of those, how many are as long as the longest.
    std::uint64_t wholeRows = 0;     ///< That train something and are not cut.
    std::vector<std::uint64_t> unstopped;
    std::uint64_t maskedStops = 0;  ///< Of those, how many have a stop token that carries no loss,
    std::uint64_t ownEndings = 0;   ///< and how many end like all others, in a token that is no full stop.
    std::vector<std::uint64_t> doubledStarts;
    std::vector<std::uint64_t> shifted;
    std::vector<std::uint64_t> trainingPadding;
    std::uint64_t labels = 0;
    std::uint64_t labelsOnPadding = 0;
    LOADERSCOPE_FIELDS(loader, batch, rows, task, doesModelTakeLabels, hasTokenizer, longest, untrained, cutUntrained,
                       wholeRows, unstopped, maskedStops, ownEndings, doubledStarts, shifted, trainingPadding, labels,
                       labelsOnPadding)
};

/// An embedding or a loss is given a number that it has no place for. The stack is that call.
struct IndexRefused {
    static constexpr EventDeclaration declaration{.number = 165, .sentence = "An index is out of range"};
    LoaderId loader{};
    BatchId batch{};
    std::string field;
    std::uint64_t rows = 0;
    std::vector<std::uint64_t> badRows;
    Shape indices;  ///< The lowest and the highest that are out of range.
    std::uint64_t limit = 0;
    bool isClass = false;
    bool isInferred = false;  ///< A GPU has asserted, and the limit is taken from the model's layers.
    LOADERSCOPE_FIELDS(loader, batch, field, rows, badRows, indices, limit, isClass, isInferred)
};

}  // namespace loaderscope::inline trace::event
