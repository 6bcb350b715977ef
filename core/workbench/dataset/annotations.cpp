#include "core/workbench/dataset/annotations.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <set>

namespace loaderscope::inline workbench {
namespace {

constexpr std::int64_t mostMarks = 512;
constexpr std::int64_t smallestMaskSide = 8;

double numberAt(const Field& field, std::int64_t index) {
    return elementAsDouble(field.dtype, &field.data[static_cast<std::size_t>(index) * elementBytes(field.dtype)]);
}

std::int64_t classAt(const Field& field, std::int64_t index) {
    const double value = numberAt(field, index);
    return std::abs(value) < 1e9 ? std::llround(value) : 0;
}

std::int64_t countOf(const Field& field) {
    return isNumeric(field.dtype) ? static_cast<std::int64_t>(valueCount(field)) : 0;
}

bool mentions(std::string name, std::initializer_list<std::string_view> words) {
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

bool hasRole(const std::string& name, const FieldHints& hints, std::string_view role) {
    const auto found = hints.roles.find(name);
    return found != hints.roles.end() && found->second == role;
}

bool isCalledKeypoints(const std::string& name, const FieldHints& hints) {
    return hasRole(name, hints, "keypoints") || mentions(name, {"keypoint", "landmark", "joints"});
}

/// Its planes, rows and columns. A single channel may come last.
std::array<std::int64_t, 3> planesOf(const Field& field) {
    Shape shape = field.shape;
    if (shape.size() == 3 && shape.back() == 1) shape.pop_back();
    if (shape.size() == 2) shape.insert(shape.begin(), 1);
    return shape.size() == 3 && countOf(field) > 0 ? std::array{shape[0], shape[1], shape[2]}
                                                   : std::array<std::int64_t, 3>{};
}

/// Of the mask's pixel under one of a picture's. Where there is a plane for each object, the last that covers it.
std::int64_t classUnder(const Field& mask, const Picture& picture, int x, int y) {
    const auto [planes, rows, columns] = planesOf(mask);
    const std::int64_t pixel = (2 * y + 1) * rows / (std::int64_t{2} * picture.height) * columns +
                               (2 * x + 1) * columns / (std::int64_t{2} * picture.width);
    if (planes == 1) return classAt(mask, pixel);
    std::int64_t plane = std::min(planes, mostMarks);
    while (plane > 0 && classAt(mask, (plane - 1) * rows * columns + pixel) == 0) --plane;
    return plane;
}

void tintWithMask(Picture& picture, const Field& mask) {
    const auto [planes, rows, columns] = planesOf(mask);
    const double stretch = static_cast<double>(rows * picture.width) / static_cast<double>(columns * picture.height);
    if (std::min(rows, columns) < smallestMaskSide || std::abs(stretch - 1) > 0.15) return;
    for (int y = 0; y < picture.height; ++y) {
        for (int x = 0; x < picture.width; ++x) {
            std::uint32_t& pixel = picture.pixels[static_cast<std::size_t>(y) * picture.width + x];
            if (const std::int64_t number = classUnder(mask, picture, x, y); number != 0)
                pixel = 0xff000000U | ((pixel >> 1U & 0x7f7f7fU) + (classColour(number) >> 1U & 0x7f7f7fU));
        }
    }
}

/// Each colour of a stored picture is a class.
/// One number for each colour of an H×W×C mask.
Field classesOfColours(const Field& mask) {
    const std::size_t channels = mask.shape.size() > 2 ? mask.shape[2] : 1;
    std::vector<std::int32_t> classes(mask.data.size() / channels);
    for (std::size_t at = 0; at < classes.size(); ++at) {
        for (std::size_t channel = 0; channel < (channels < 3 ? 1 : 3); ++channel)
            classes[at] = classes[at] * 257 + std::to_integer<int>(mask.data[at * channels + channel]);
    }
    return numberField(mask.name, {mask.shape[0], mask.shape[1]}, classes);
}

std::optional<Field> decodedMask(const Field& encoded) {
    const Result<Field> mask = decodeClasses(encoded);
    if (!mask) return std::nullopt;
    return classesOfColours(*mask);
}

std::string labelAt(const Field& labels, std::size_t at, const FieldHints& hints) {
    if (labels.dtype == DType::String) return std::string(asText(labels.stringAt(at)).substr(0, 40));
    const std::int64_t number = classAt(labels, static_cast<std::int64_t>(at));
    return number >= 0 && number < std::ssize(hints.classes) ? hints.classes[number] : fmt::to_string(number);
}

void addBoxes(PictureMarks& marks, const Field& boxes, std::span<const Field> fields, const FieldHints& hints) {
    const std::int64_t columns = boxes.shape.back() <= 5 ? boxes.shape.back() : 4;
    const std::int64_t count = countOf(boxes) / columns;
    // In a list of objects, "objects.2.bbox" goes with "objects.2.category".
    const std::string_view parent = count == 1 ? std::string_view(boxes.name).substr(0, boxes.name.rfind('.') + 1) : "";
    const auto labels = std::ranges::find_if(fields, [&](const Field& field) {
        return &field != &boxes && field.name.starts_with(parent) && field.shape.size() <= 1 &&
               std::cmp_equal(valueCount(field), count) && field.dtype != DType::Bytes &&
               (mentions(field.name, {"label", "class", "categor"}) || field.name.ends_with(']'));
    });
    for (std::int64_t row = 0; row < std::min(count, mostMarks); ++row) {
        PictureMarks::Box box;
        for (std::int64_t at = 0; at < 4; ++at) box.numbers[at] = numberAt(boxes, row * columns + at);
        const bool isPadding = std::ranges::max(box.numbers) <= 0;
        if (isPadding || !std::ranges::all_of(box.numbers, [](double one) { return std::abs(one) < 1e6; })) continue;
        if (labels != fields.end()) box.label = labelAt(*labels, row, hints);
        marks.boxes.push_back(std::move(box));
    }
}

/// Four numbers can be many things. With no name to go by, they must be the corners of boxes in the picture.
bool holdsBoxes(const Field& field, const PictureMarks& marks, const FieldHints& hints) {
    if (countOf(field) < 4 || field.shape.size() > 2) return false;
    if (hasRole(field.name, hints, "boxes") || mentions(field.name, {"box"}))
        return field.shape.back() == 4 || field.shape.back() == 5 ||
               (field.shape.size() == 1 && countOf(field) % 4 == 0);
    if (field.shape.back() != 4 || !field.name.ends_with(']')) return false;
    PictureMarks tried = marks;
    addBoxes(tried, field, {}, {});
    return std::ranges::all_of(tried.boxes, [&](const PictureMarks::Box& box) {
        const auto [left, top, right, bottom] = box.numbers;
        return left >= 0 && top >= 0 && right > left + 2 && bottom > top + 2 && right <= marks.width &&
               bottom <= marks.height;
    });
}

/// A third number says whether the point is visible.
void addKeypoints(PictureMarks& marks, const Field& points) {
    const std::int64_t columns = points.shape.size() > 1 ? points.shape.back() : 0;
    if (columns != 2 && columns != 3) return;
    const bool areFractions = valueRangeOf(points).highest <= 1;
    for (std::int64_t at = 0; at < std::min(countOf(points), mostMarks * columns); at += columns) {
        const std::array point{numberAt(points, at) / (areFractions ? 1 : marks.width),
                               numberAt(points, at + 1) / (areFractions ? 1 : marks.height)};
        if ((columns == 2 || numberAt(points, at + 2) > 0) && std::abs(point[0]) < 2 && std::abs(point[1]) < 2)
            marks.points.push_back(point);
    }
}

}  // namespace

bool isClassMask(const Field& field) {
    constexpr std::int64_t pairs = 1021;
    const auto [planes, rows, columns] = planesOf(field);
    if (planes != 1 || std::min(rows, columns) < smallestMaskSide || isFloating(field.dtype)) return false;
    std::int64_t flat = 0;
    std::set<std::int64_t> classes;
    for (std::int64_t pair = 0; pair < pairs; ++pair) {
        const std::int64_t at = pair * (rows * columns - 1) / pairs;
        flat += classAt(field, at) == classAt(field, at + 1);
        classes.insert(classAt(field, at));
    }
    // A handwritten digit is mostly flat too, but has many greys.
    const bool mayBeGrey = field.dtype == DType::UInt8 && classes.size() > 8 && *std::next(classes.rbegin()) > 200;
    return 10 * flat >= 6 * pairs && classes.size() <= 160 && !mayBeGrey;
}

bool isCalledMask(const std::string& name, const FieldHints& hints) {
    return hasRole(name, hints, "mask") || mentions(name, {"mask", "seg", "annotation"});
}

bool isCalledAnnotation(const std::string& name, const FieldHints& hints) {
    return isCalledMask(name, hints) || isCalledKeypoints(name, hints) || mentions(name, {"box"});
}

std::uint32_t classColour(std::int64_t number) {
    constexpr std::array<std::uint32_t, 13> colours{0xe6d98a, 0x2aa597, 0xe5a83b, 0x4a90e2, 0xc9648f,
                                                    0x9b7be0, 0x7fcf5a, 0xc4622d, 0x8fd0ee, 0xf29fc0,
                                                    0x5a6fc4, 0xa6b33a, 0xe0524d};
    if (number == 0 || number == 255) return number == 0 ? 0xff202428U : 0xffe8e8e8U;
    return 0xff000000U | colours[static_cast<std::uint64_t>(number) % colours.size()];
}

Picture paletteOf(const Field& mask, int longestSide) {
    const auto [planes, rows, columns] = planesOf(mask);
    const std::int64_t step = (std::max(rows, columns) + longestSide - 1) / longestSide;
    if (step == 0) return {};
    Picture picture{static_cast<int>((columns + step - 1) / step), static_cast<int>((rows + step - 1) / step)};
    for (int y = 0; y < picture.height; ++y) {
        for (int x = 0; x < picture.width; ++x) picture.pixels.push_back(classColour(classUnder(mask, picture, x, y)));
    }
    return picture;
}

void annotate(Picture& picture, const Shape& extent, const Field& shown, std::span<const Field> fields,
              const FieldHints& hints) {
    if (picture.empty() || extent.size() != 2 || std::ranges::min(extent) <= 0) return;
    PictureMarks& marks = picture.marks;
    marks = {.width = static_cast<double>(extent[1]), .height = static_cast<double>(extent[0])};
    bool hasMask = false;
    std::string_view boxesKey;
    for (const Field& field : fields) {
        if (field.name == shown.name || mentions(field.name, {"pixel_mask", "attention"})) continue;
        const std::string_view key = std::string_view(field.name).substr(field.name.rfind('.') + 1);
        if ((boxesKey.empty() || key == boxesKey) && std::ssize(marks.boxes) < mostMarks &&
            holdsBoxes(field, marks, hints)) {
            boxesKey = key;
            addBoxes(marks, field, fields, hints);
        } else if (isCalledKeypoints(field.name, hints)) {
            addKeypoints(marks, field);
        } else if (!hasMask && (isClassMask(field) || isCalledMask(field.name, hints))) {
            std::optional<Field> decoded = isEncodedImage(field) ? decodedMask(field) : std::nullopt;
            if (field.dtype == DType::UInt8 && field.shape.size() == 3 && field.shape[2] <= 4 &&
                field.shape[0] == extent[0] && field.shape[1] == extent[1] && !field.data.empty())
                decoded = classesOfColours(field);
            hasMask = planesOf(decoded ? *decoded : field)[0] > 0;
            if (hasMask) tintWithMask(picture, decoded ? *decoded : field);
        }
    }
    if (hints.boxFormat)
        marks.format = *hints.boxFormat;
    else
        marks.guessFormat();
}

}  // namespace loaderscope::inline workbench
