#include "core/engine/loader/transforms/geometry.h"
#include "core/engine/loader/transforms/transform.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline engine {
namespace {

/// What resize, crop and flip do along one axis of a picture.
struct AxisMove {
    std::int64_t stored = 0;
    std::int64_t resized = 0;
    std::int64_t cropStart = 0;
    std::int64_t length = 0;
    bool isMirrored = false;

    float moved(float place) const {
        const auto scale = static_cast<float>(static_cast<double>(resized) / static_cast<double>(stored));
        const float inside =
            std::clamp(place * scale - static_cast<float>(cropStart), 0.0F, static_cast<float>(length));
        return isMirrored ? static_cast<float>(length) - inside : inside;
    }

    /// As torchvision's nearest neighbour has it. Negative in the padding.
    std::int64_t sourceOf(std::int64_t pixel) const {
        const std::int64_t at = (isMirrored ? length - 1 - pixel : pixel) + cropStart;
        if (at < 0 || at >= resized) return -1;
        const float scale = static_cast<float>(stored) / static_cast<float>(resized);
        return std::min(static_cast<std::int64_t>(static_cast<float>(at) * scale), stored - 1);
    }
};

/// As in torchvision, a box is cut to the picture, and one that leaves it stays, with no area.
void moveBoxes(LoadingField& boxes, const AxisMove& down, const AxisMove& across) {
    using Corners = std::array<float, 4>;
    for (std::size_t at = 0; at + sizeof(Corners) <= boxes.bytes().size(); at += sizeof(Corners)) {
        const auto [left, top, right, bottom] = loadUnaligned<Corners>(&boxes.bytes()[at]);
        Corners moved{across.moved(left), down.moved(top), across.moved(right), down.moved(bottom)};
        if (across.isMirrored) std::swap(moved[0], moved[2]);
        std::memcpy(&boxes.bytes()[at], moved.data(), sizeof moved);
    }
}

Result<void> moveMask(LoadingField& mask, const AxisMove& down, const AxisMove& across, const LoadContext& context) {
    Shape shape = mask.shape();
    if (shape[0] != down.stored || shape[1] != across.stored) {
        return fail({.cause = fmt::format("the mask is {}, but its image is {}", formatExtent({shape[0], shape[1]}),
                                          formatExtent({down.stored, across.stored})),
                     .fix = "give the mask its image's size, or remove the sample",
                     .kind = ErrorKind::Damaged});
    }
    const std::int64_t pixelBytes = std::ssize(mask.bytes()) / (shape[0] * shape[1]);
    shape[0] = down.length;
    shape[1] = across.length;
    LS_ASSIGN(LoadingField moved, mask.successor(context, mask.dtype(), shape, ""));
    std::byte* target = moved.bytes().data();
    const std::byte* source = mask.bytes().data();
    for (std::int64_t y = 0; y < down.length; ++y) {
        const std::int64_t row = down.sourceOf(y);
        for (std::int64_t x = 0; x < across.length; ++x) {
            const std::int64_t column = across.sourceOf(x);
            target = row < 0 || column < 0
                         ? std::fill_n(target, pixelBytes, std::byte{0})
                         : std::copy_n(source + (row * across.stored + column) * pixelBytes, pixelBytes, target);
        }
    }
    mask = std::move(moved);
    return {};
}

const LoadingField* pictureIn(const LoadingSample& sample) {
    const auto found = std::ranges::find_if(sample.fields, &LoadingField::isRgbPicture);
    return found == sample.fields.end() ? nullptr : &*found;
}

}  // namespace

std::optional<Transform> moveTargetsTransform(const LoaderSettings& settings, const DeclaredFields& declared) {
    if ((!settings.resize && !settings.crop && !settings.flip) || !declared.hasTargets()) return std::nullopt;
    const auto takes = [declared](const LoadingField& field, const LoadingSample& sample) {
        return (field.name() == declared.boxes || field.name() == declared.mask) && isNumeric(field.dtype()) &&
               pictureIn(sample);
    };
    const auto apply = [settings, boxes = declared.boxes](LoadingField& field, const LoadingSample& sample,
                                                          const LoadContext& context) -> Result<void> {
        const Shape stored = pictureIn(sample)->part().whole;
        LS_ASSIGN(const Shape resized, settings.resize ? resizedShape(stored, *settings.resize) : stored);
        const auto along = [&](std::size_t axis, bool mirrors) {
            const std::int64_t length = settings.crop ? *settings.crop : resized[axis];
            return AxisMove{stored[axis], resized[axis], cropStart(resized[axis], length), length, mirrors};
        };
        const AxisMove across = along(1, settings.flip && isMirrored(settings.seed, context.epoch, sample.index));
        if (field.name() != boxes) return moveMask(field, along(0, false), across, context);
        moveBoxes(field, along(0, false), across);
        return {};
    };
    return Transform{.stage = std::string(moveTargetsStage), .takes = takes, .apply = apply};
}

}  // namespace loaderscope::inline engine
