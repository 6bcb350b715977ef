#include "core/engine/device/picture_kernel.h"

namespace loaderscope::inline engine {

void preparePicturesOnHost(const PictureCanvas& canvas, const PictureJob* jobs, std::size_t count) {
    for (std::size_t picture = 0; picture < count; ++picture) {
        for (std::int32_t row = 0; row < canvas.side; ++row) {
            for (std::int32_t column = 0; column < canvas.side; ++column)
                preparePixel(canvas, jobs[picture], picture, row, column);
        }
    }
}

}  // namespace loaderscope::inline engine
