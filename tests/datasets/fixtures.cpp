#include "tests/datasets/fixtures.h"

#include "core/datasets/field_summary.h"
#include "core/datasets/writers/tfrecord_writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <numeric>
#include <random>
#include <spng.h>
#include <webp/encode.h>
#include <zlib.h>
#include <zstd.h>

namespace loaderscope::test {
namespace {

std::string varint(std::uint64_t value) {
    std::string bytes;
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    return bytes + static_cast<char>(value);
}

std::string deflated(std::string_view plain, int windowBits) {
    z_stream stream{};
    deflateInit2(&stream, 1, Z_DEFLATED, windowBits, 8, Z_DEFAULT_STRATEGY);
    std::string packed(deflateBound(&stream, plain.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(plain.data()));
    stream.avail_in = plain.size();
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = packed.size();
    deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

std::string archiveOf(const Members& members, int (*setFormat)(archive*), const char* options) {
    std::string file;
    const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(), archive_write_free);
    setFormat(writer.get());
    archive_write_set_options(writer.get(), options);
    archive_write_set_bytes_per_block(writer.get(), 0);
    const auto append = [](archive*, void* target, const void* bytes, std::size_t count) {
        static_cast<std::string*>(target)->append(static_cast<const char*>(bytes), count);
        return static_cast<la_ssize_t>(count);
    };
    archive_write_open(writer.get(), &file, nullptr, append, nullptr);
    for (const auto& [name, content] : members) {
        const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                                  archive_entry_free);
        archive_entry_set_pathname(entry.get(), name.c_str());
        archive_entry_set_filetype(entry.get(), AE_IFREG);
        archive_entry_set_size(entry.get(), std::ssize(content));
        archive_write_header(writer.get(), entry.get());
        archive_write_data(writer.get(), content.data(), content.size());
    }
    archive_write_close(writer.get());
    return file;
}

}  // namespace

std::string tarOf(const Members& members) {
    return archiveOf(members, archive_write_set_format_pax_restricted, "");
}

std::string zipOf(const Members& members, bool deflated) {
    return archiveOf(members, archive_write_set_format_zip, deflated ? "compression=deflate" : "compression=store");
}

std::string tarSamples(int first, int count) {
    Members members;
    for (int id = first; id < first + count; ++id) {
        members.emplace_back(fmt::format("{:04}.cls", id), std::string(1, static_cast<char>(id)));
        members.emplace_back(fmt::format("{:04}.txt", id), noise(20, id));
    }
    return tarOf(members);
}

std::string recordIoRecord(std::uint64_t id, float label, std::string_view payload) {
    const std::string magic = storedAs(0xCED7230AU);
    const std::string data = storedAs(0) + storedAs(label) + storedAs(id) + storedAs(0L) + std::string(payload);
    std::string record;
    std::size_t start = 0;
    const auto addPiece = [&](std::uint32_t flag, std::size_t end) {
        record += magic + storedAs<std::uint32_t>(flag << 29 | (end - start)) + data.substr(start, end - start);
        start = end + magic.size();
    };
    for (std::size_t at = 0; at < data.size(); at += 4)
        if (data.substr(at, 4) == magic) addPiece(start == 0 ? 1 : 2, at);
    addPiece(start == 0 ? 0 : 3, data.size());
    return record + std::string(-record.size() % 4, '\0');
}

std::string idxFile(const std::vector<std::uint32_t>& shape, std::string_view data, char type) {
    std::string file{0, 0, type, static_cast<char>(shape.size())};
    for (const std::uint32_t extent : shape) file += storedAs(__builtin_bswap32(extent));
    return file + std::string(data);
}

std::string cifarPickle(int samples) {
    using namespace std::string_literals;
    const auto text = [](const std::string& value) { return 'T' + storedAs<std::uint32_t>(value.size()) + value; };
    std::string labels;
    std::string names;
    for (int sample = 0; sample < samples; ++sample) {
        labels += {'K', static_cast<char>(sample)};
        names += text(fmt::format("{}.png", sample));
    }
    const std::string dtype = "cnumpy\ndtype\n" + text("u1") + "K\0K\1\x87R"s;
    const std::string array = "cnumpy.core.multiarray\n_reconstruct\n)R(K\1J" + storedAs(samples) + "M\0\x0C\x86"s +
                              dtype + '\x89' + text(noise(samples * 3072, 1)) + "tb";
    return "\x80\2}q\1(" + text("data") + array + text("labels") + "](" + labels + 'e' + text("filenames") + "](" +
           names + "eu.";
}

Bytes bytesOf(std::string_view text) {
    return {asBytes(text).begin(), asBytes(text).end()};
}

std::string noise(std::size_t size, unsigned seed) {
    std::minstd_rand random(seed + 1);
    std::string text(size, '\0');
    for (char& letter : text) letter = static_cast<char>('a' + random() % 26);
    return text;
}

std::string nested(int number, std::string_view content) {
    return varint(number << 3 | 2) + varint(content.size()) + std::string(content);
}

std::string featureEntry(std::string_view name, int kind, std::string_view values) {
    return nested(1, nested(1, name) + nested(2, nested(kind, values)));
}

std::string tfRecord(std::string_view payload) {
    Bytes record;
    appendTfRecord(record, asBytes(payload));
    return std::string(asText(record));
}

std::string ofRecord(std::string_view payload) {
    return storedAs(std::ssize(payload)) + std::string(payload);
}

std::string tfRecords(int first, int count, std::size_t textBytes) {
    std::string file;
    for (int id = first; id < first + count; ++id) {
        file += tfRecord(asText(valueOf(encodeExample({numberField("id", {1}, std::vector<std::int64_t>{id}),
                                                       bytesField("text", bytesOf(noise(textBytes, id)))}))));
    }
    return file;
}

std::string ofRecords(int first, int count) {
    std::string file;
    for (int id = first; id < first + count; ++id)
        file +=
            ofRecord(featureEntry("id", 4, nested(1, varint(id))) + featureEntry("text", 1, nested(1, noise(20, id))));
    return file;
}

std::string npyFile(std::string_view descr, std::string_view shape, std::string_view data, bool fortranOrder) {
    const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}   \n", descr,
                                           fortranOrder ? "True" : "False", shape);
    return "\x93NUMPY" + storedAs<std::uint16_t>(1) + storedAs<std::uint16_t>(header.size()) + header +
           std::string(data);
}

std::string zstdOf(std::string_view plain) {
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string packed(ZSTD_compressBound(plain.size()), '\0');
    packed.resize(ZSTD_compress2(context.get(), packed.data(), packed.size(), plain.data(), plain.size()));
    return packed;
}

std::string safetensorsOf(std::string_view header, std::string_view data) {
    return storedAs<std::uint64_t>(header.size()).append(header).append(data);
}

std::string gzipped(std::string_view plain) {
    return deflated(plain, MAX_WBITS + 16);
}

std::string zlibbed(std::string_view plain) {
    return deflated(plain, MAX_WBITS);
}

Image gradient(int height, int width, int channels) {
    Image image{height, width, channels};
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x)
            for (int channel = 0; channel < channels; ++channel)
                image.pixels.push_back(static_cast<std::byte>(1 + 60 * y / height + 60 * x / width + 40 * channel));
    return image;
}

std::string jpegOf(const Image& image) {
    return std::string(asText(valueOf(encodeJpeg(image, 95))));
}

std::string pngOf(const Image& image) {
    constexpr std::array<std::uint8_t, 4> colourTypes{SPNG_COLOR_TYPE_GRAYSCALE, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA,
                                                      SPNG_COLOR_TYPE_TRUECOLOR, SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
    spng_ihdr header{static_cast<std::uint32_t>(image.width), static_cast<std::uint32_t>(image.height), 8,
                     colourTypes.at(image.channels - 1)};
    spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_ihdr(context.get(), &header);
    spng_encode_image(context.get(), image.pixels.data(), image.pixels.size(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    std::size_t size = 0;
    int error = 0;
    const std::unique_ptr<void, void (*)(void*)> file(spng_get_png_buffer(context.get(), &size, &error), std::free);
    return {static_cast<const char*>(file.get()), size};
}

std::string webpOf(const Image& image) {
    std::uint8_t* output = nullptr;
    const std::size_t size = (image.channels == 4 ? WebPEncodeLosslessRGBA : WebPEncodeLosslessRGB)(
        reinterpret_cast<const std::uint8_t*>(image.pixels.data()), image.width, image.height,
        image.width * image.channels, &output);
    std::string file(reinterpret_cast<const char*>(output), size);
    WebPFree(output);
    return file;
}

std::string bmpOf(const Image& image) {
    std::string palette;
    for (int grey = 0; image.channels == 1 && grey < 256; ++grey)
        palette += std::string(3, static_cast<char>(grey)) + '\0';
    std::string rows;
    for (int y = image.height - 1; y >= 0; --y) {
        for (int x = 0; x < image.width; ++x)
            for (int channel = image.channels - 1; channel >= 0; --channel)
                rows += static_cast<char>(image.pixels[(y * image.width + x) * image.channels + channel]);
        rows.resize((rows.size() + 3) / 4 * 4);
    }
    const auto pixelOffset = static_cast<int>(54 + palette.size());
    return "BM" + storedAs<std::uint32_t>(pixelOffset + rows.size()) + storedAs(0) + storedAs(pixelOffset) +
           storedAs(40) + storedAs(image.width) + storedAs(image.height) + storedAs<std::uint16_t>(1) +
           storedAs<std::uint16_t>(8 * image.channels) + std::string(24, '\0') + palette + rows;
}

std::shared_ptr<const Dataset> openIndexed(const std::filesystem::path& path, const OpenOptions& options) {
    auto dataset = valueOf(openDataset(path, options));
    dataset->waitForIndex(std::numeric_limits<std::uint64_t>::max(), {});
    return dataset;
}

std::vector<int> idsOf(const Dataset& dataset) {
    std::vector<int> ids;
    for (std::uint64_t index = 0; index < dataset.progress().samples; ++index) {
        const auto sample = dataset.read(index);
        ids.push_back(
            sample ? static_cast<int>(elementAsDouble(sample->fields.at(0).dtype, &sample->fields[0].data.at(0))) : -1);
    }
    return ids;
}

std::vector<int> numbersBelow(int count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

std::string textOf(const std::vector<Field>& fields) {
    std::string text;
    for (const Field& field : fields)
        text +=
            fmt::format("{} {} {} = {}\n", field.name, nameOf(field.dtype), formatShape(field.shape), previewOf(field));
    return text;
}

Error onlyProblemOf(const Dataset& dataset) {
    const std::vector<Error> problems = dataset.problems();
    if (problems.size() != 1) throw std::runtime_error(fmt::format("there are {} problems", problems.size()));
    return problems[0];
}

}  // namespace loaderscope::test
