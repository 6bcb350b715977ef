#include "core/engine/loader/transforms/transform.h"

namespace loaderscope::inline engine {

Transform pictureTransform(std::string stage, decltype(Transform::apply) apply, std::source_location where) {
    return {.stage = std::move(stage),
            .takes = [](const LoadingField& field, const LoadingSample&) { return field.isRgbPicture(); },
            .apply = std::move(apply),
            .needsPicture = true,
            .where = where};
}

std::vector<Transform> transformsFor(const LoaderSettings& settings, const DeclaredFields& declared, Pixels pixels) {
    std::vector<Transform> transforms;
    for (const std::optional<Transform>& transform :
         {decodeTransform(settings, declared, pixels), moveTargetsTransform(settings, declared),
          resizeTransform(settings, pixels), cropTransform(settings), flipTransform(settings),
          normaliseTransform(settings), castTransform(settings)}) {
        if (transform) transforms.push_back(*transform);
    }
    return transforms;
}

}  // namespace loaderscope::inline engine
