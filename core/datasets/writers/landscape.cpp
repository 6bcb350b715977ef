#include "core/datasets/writers/landscape.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace loaderscope::inline datasets {
namespace {

struct Paint {
    float red = 0;
    float green = 0;
    float blue = 0;
};

/// The hue is in degrees, and the others from 0 to 1.
Paint paintFromHsl(float hue, float saturation, float lightness) {
    const auto channel = [&](float phase) {
        const float sector = std::fmod(phase + hue / 30 + 12, 12.0F);
        const float slope = std::clamp(std::min(sector - 3, 9 - sector), -1.0F, 1.0F);
        return 255 * (lightness - saturation * std::min(lightness, 1 - lightness) * slope);
    };
    return {channel(0), channel(8), channel(4)};
}

Paint mixPaint(const Paint& from, const Paint& to, float share) {
    return {from.red + (to.red - from.red) * share, from.green + (to.green - from.green) * share,
            from.blue + (to.blue - from.blue) * share};
}

class LandscapePainter {
public:
    LandscapePainter(int height, int width, std::uint32_t seed)
        : image_{height, width, 3, Bytes(static_cast<std::size_t>(height) * width * 3)},
          height_(static_cast<float>(height)), width_(static_cast<float>(width)), random_(seed) {}

    Image paint(float baseHue) {
        const float hue = baseHue + between(-10, 10);
        const Paint horizon = paintFromHsl(hue + 28, 0.68F, between(0.76F, 0.84F));
        paintSky(paintFromHsl(hue - 8, 0.48F, between(0.46F, 0.6F)), horizon);
        paintSun(paintFromHsl(hue + 35, 0.9F, 0.94F));
        constexpr int ridges = 3;
        for (int ridge = 0; ridge < ridges; ++ridge) {
            const float nearness = static_cast<float>(ridge) / (ridges - 1);
            const Paint crest = paintFromHsl(hue + 4, 0.3F + 0.12F * nearness, 0.56F - 0.33F * nearness);
            // Haze lies in the valleys behind the nearest ridge.
            paintRidge(0.55F + 0.26F * nearness, 0.15F - 0.06F * nearness, crest,
                       mixPaint(crest, horizon, 0.5F * (1 - nearness)));
        }
        return std::move(image_);
    }

private:
    float between(float low, float high) { return low + (high - low) * static_cast<float>(random_() % 4096) / 4096; }

    std::uint8_t* pixelAt(int y, int x) {
        return reinterpret_cast<std::uint8_t*>(image_.pixels.data()) +
               (static_cast<std::size_t>(y) * image_.width + x) * 3;
    }

    void blend(int y, int x, const Paint& paint, float coverage) {
        std::uint8_t* pixel = pixelAt(y, x);
        const Paint mixed =
            mixPaint({static_cast<float>(pixel[0]), static_cast<float>(pixel[1]), static_cast<float>(pixel[2])}, paint,
                     coverage);
        pixel[0] = static_cast<std::uint8_t>(mixed.red);
        pixel[1] = static_cast<std::uint8_t>(mixed.green);
        pixel[2] = static_cast<std::uint8_t>(mixed.blue);
    }

    void fillRow(int y, const Paint& paint) {
        blend(y, 0, paint, 1);
        for (int done = 1; done < image_.width; done *= 2)
            std::memcpy(pixelAt(y, done), pixelAt(y, 0),
                        static_cast<std::size_t>(std::min(done, image_.width - done)) * 3);
    }

    void paintSky(const Paint& zenith, const Paint& horizon) {
        for (int y = 0; y < image_.height; ++y)
            fillRow(y, mixPaint(zenith, horizon, std::min(static_cast<float>(y) / height_ / 0.62F, 1.0F)));
    }

    void paintSun(const Paint& light) {
        const float centreX = width_ * between(0.18F, 0.82F);
        const float centreY = height_ * between(0.2F, 0.4F);
        const float radius = height_ * between(0.07F, 0.11F);
        const float glowRadius = radius * 2.6F;
        const int right = std::min(static_cast<int>(centreX + glowRadius) + 1, image_.width);
        const int bottom = std::min(static_cast<int>(centreY + glowRadius) + 1, image_.height);
        for (int y = std::max(static_cast<int>(centreY - glowRadius), 0); y < bottom; ++y) {
            for (int x = std::max(static_cast<int>(centreX - glowRadius), 0); x < right; ++x) {
                const float across = static_cast<float>(x) - centreX;
                const float down = static_cast<float>(y) - centreY;
                const float distance = std::sqrt(across * across + down * down);
                const float glow = 1 - distance / glowRadius;
                if (glow > 0) blend(y, x, light, std::clamp(radius - distance + 0.5F, 0.8F * glow * glow, 1.0F));
            }
        }
    }

    /// The level and the relief are fractions of the height.
    void paintRidge(float level, float relief, const Paint& crest, const Paint& foot) {
        std::vector<float> skyline(image_.width, level * height_);
        float amplitude = 0.62F * relief * height_;
        float frequency = between(4, 7.5F) / width_;
        for (int octave = 0; octave < 3; ++octave, amplitude *= 0.42F, frequency *= 2.3F) {
            const float phase = between(0, 6.3F);
            for (int x = 0; x < image_.width; ++x)
                skyline[x] += amplitude * std::sin(static_cast<float>(x) * frequency + phase);
        }
        const auto [peak, valley] = std::ranges::minmax(skyline);
        for (int y = static_cast<int>(peak); y < image_.height; ++y) {
            const auto row = static_cast<float>(y);
            const Paint paint = mixPaint(crest, foot, std::clamp((row - peak) / (0.45F * height_), 0.0F, 1.0F));
            if (row >= valley) {
                fillRow(y, paint);
                continue;
            }
            for (int x = 0; x < image_.width; ++x)
                if (const float coverage = row + 1 - skyline[x]; coverage > 0)
                    blend(y, x, paint, std::min(coverage, 1.0F));
        }
    }

    Image image_;
    float height_;
    float width_;
    std::mt19937 random_;
};

}  // namespace

Image paintLandscape(int height, int width, int kind, std::uint32_t seed) {
    constexpr std::array<float, landscapeKinds> hues{355, 24, 128, 182, 218, 285};
    return LandscapePainter(height, width, seed).paint(hues.at(kind));
}

}  // namespace loaderscope::inline datasets
