#include "core/loader/transforms/transform.h"

namespace loaderscope {

Transform pictureTransform(std::string stage, decltype(Transform::apply) apply, std::source_location where) {
    return {.stage = std::move(stage),
            .takes = [](const LoadingField& field, const LoadingSample&) { return field.isRgbPicture(); },
            .apply = std::move(apply),
            .needsPicture = true,
            .where = where};
}

std::vector<Transform> transformsFor(const LoaderSettings& settings) {
    std::vector<Transform> transforms;
    for (const auto make :
         {decodeTransform, resizeTransform, cropTransform, flipTransform, normaliseTransform, castTransform}) {
        if (auto transform = make(settings)) transforms.push_back(std::move(*transform));
    }
    return transforms;
}

}  // namespace loaderscope
