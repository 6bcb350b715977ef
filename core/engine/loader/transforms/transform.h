#pragma once

#include "core/datasets/dataset.h"
#include "core/engine/loader/loading_sample.h"
#include "core/engine/loader/settings.h"

namespace loaderscope::inline engine {

/// A step that `map` applies to some of a sample's fields. Its result may depend only on the sample,
/// the epoch and the settings that made it. Workers call it at the same time.
struct Transform {
    std::string stage;
    std::function<bool(const LoadingField&, const LoadingSample&)> takes;
    std::function<Result<void>(LoadingField&, const LoadingSample&, const LoadContext&)> apply;
    bool needsPicture = false;  ///< A sample with no field that it takes is an error, and is not just passed on.
    std::source_location where = std::source_location::current();
};

inline constexpr std::string_view moveTargetsStage = "Targets";

/// A transform of every RGB picture.
Transform pictureTransform(std::string stage, decltype(Transform::apply) apply,
                           std::source_location where = std::source_location::current());

/// Whether the stages before a crop make the pixels that it will drop. The batch is the same either way.
enum class Pixels { All, OnlyThoseKept };

// Each is absent unless the settings ask for it.
std::optional<Transform> decodeTransform(const LoaderSettings& settings, const DeclaredFields& declared, Pixels pixels);
/// Puts a dataset's boxes and mask where resize, crop and flip are about to put its picture.
std::optional<Transform> moveTargetsTransform(const LoaderSettings& settings, const DeclaredFields& declared);
std::optional<Transform> resizeTransform(const LoaderSettings& settings, Pixels pixels);
std::optional<Transform> cropTransform(const LoaderSettings& settings);
std::optional<Transform> flipTransform(const LoaderSettings& settings);
std::optional<Transform> normaliseTransform(const LoaderSettings& settings);
std::optional<Transform> castTransform(const LoaderSettings& settings);

/// Those that the settings ask for, in order.
std::vector<Transform> transformsFor(const LoaderSettings& settings, const DeclaredFields& declared = {},
                                     Pixels pixels = Pixels::All);

}  // namespace loaderscope::inline engine
