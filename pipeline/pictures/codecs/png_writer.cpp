#include "pictures/codecs/png_chunks.hpp"
#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"

namespace pixelmill {
namespace {

/// Higher levels take several times as long, for files that are about a tenth smaller.
constexpr int default_png_level = 3;

/// Encodes one plain PNG.
class PngEncoder {
public:
    PngEncoder()
        : png_(
              png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, png::throw_error, png::ignore_warning)),
          header_(png_create_info_struct(png_)) {
        if (!header_)
            throw std::bad_alloc();
        const auto append = [](png_structp png, png_bytep data, std::size_t size) {
            static_cast<std::string*>(png_get_io_ptr(png))->append(byte_view(data, size));
        };
        png_set_write_fn(png_, &bytes_, append, [](png_structp) {});
        png_set_benign_errors(png_, 1); // It objects to some profiles that are in wide use.
        png_set_option(png_, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    }
    PngEncoder(const PngEncoder&) = delete;
    PngEncoder& operator=(const PngEncoder&) = delete;
    ~PngEncoder() { png_destroy_write_struct(&png_, &header_); }

    std::string encode(const Frame& frame, int level, const Metadata& metadata) {
        const auto& [size, pixels] = std::tie(frame.format.size, frame.format.pixels);
        png_set_IHDR(png_, header_, size.width, size.height, pixels.depth,
                     (pixels.model == PixelFormat::Model::rgb ? PNG_COLOR_MASK_COLOR : 0) |
                         (pixels.has_alpha() ? PNG_COLOR_MASK_ALPHA : 0),
                     PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        png_set_compression_level(png_, level);
        png_set_compression_buffer_size(png_, 1 << 18);
        png_set_filter(png_, PNG_FILTER_TYPE_BASE,
                       level > default_png_level ? PNG_ALL_FILTERS : PNG_FILTER_UP);
        describe(frame.format, metadata);
        png_write_info(png_, header_);
        if (const std::string exif = metadata.exif.bytes(); !exif.empty())
            png_write_chunk(png_, unsigned_bytes("eXIf"), unsigned_bytes(exif), exif.size());

        png_set_swap(png_);
        for (int y = 0; y < size.height; ++y)
            png_write_row(png_, row_of(frame, y));
        png_write_end(png_, nullptr);
        return std::move(bytes_);
    }

private:
    void describe(const VideoFormat& format, const Metadata& metadata) {
        if (const std::string profile = profile_to_store(format); !profile.empty())
            png_set_iCCP(png_, header_, "ICC profile", PNG_COMPRESSION_TYPE_BASE, unsigned_bytes(profile),
                         profile.size());
        if (const auto& resolution = metadata.resolution)
            png_set_pHYs(png_, header_, std::lround(resolution->x / png::metres_per_inch),
                         std::lround(resolution->y / png::metres_per_inch), PNG_RESOLUTION_METER);
        else if (format.sample_aspect.num != format.sample_aspect.den)
            png_set_pHYs(png_, header_, format.sample_aspect.num, format.sample_aspect.den,
                         PNG_RESOLUTION_UNKNOWN);
        if (!metadata.xmp.empty()) {
            std::string keyword = png::xmp_keyword, xmp = metadata.xmp;
            const png_text text{
                .compression = PNG_ITXT_COMPRESSION_NONE, .key = keyword.data(), .text = xmp.data()};
            png_set_text(png_, header_, &text, 1);
        }
    }

    std::string bytes_;
    png_structp png_;
    png_infop header_;
};

/// The numerator and the denominator of a frame's delay in seconds, two bytes each.
std::string delay_bytes(Time duration) {
    for (const long per_second : {60'000, 1000, 1}) {
        const long ticks = std::max(1L, std::lround(to_seconds(duration) * static_cast<double>(per_second)));
        if (const long common = std::gcd(ticks, per_second); ticks / common <= 0xFFFF)
            return big_endian_bytes(ticks / common, 2) + big_endian_bytes(per_second / common, 2);
    }
    return big_endian_bytes(0xFFFF, 2) + big_endian_bytes(1, 2);
}

class PngWriter final : public PictureWriter {
public:
    PngWriter(const PictureWriteOptions& options, Metadata metadata)
        : options_(options), metadata_(std::move(metadata)) {}

    void add(const Frame& frame) override {
        std::string plain =
            PngEncoder().encode(frame, options_.settings.compression_level.value_or(default_png_level),
                                std::exchange(metadata_, {}));
        if (options_.animation)
            add_to_animation(frame, plain);
        else
            file_ = std::move(plain);
    }

    std::string finish() override {
        if (options_.animation) {
            png::append_chunk(
                file_, {"acTL", big_endian_bytes(frames_) + big_endian_bytes(options_.original->plays)});
            png::append_chunk(file_ += frame_chunks_, {"IEND"});
        }
        return std::move(file_);
    }

private:
    /// Each frame replaces the whole picture.
    void add_to_animation(const Frame& frame, std::string_view plain) {
        const Size size = frame.format.size;
        png::append_chunk(frame_chunks_,
                          {"fcTL", big_endian_bytes(sequence_++) + big_endian_bytes(size.width) +
                                       big_endian_bytes(size.height) + std::string(8, '\0') +
                                       delay_bytes(frame.properties.duration) + std::string(2, '\0')});
        for (const png::Chunk& chunk : png::chunks_of(plain)) {
            if (frames_ == 0)
                png::append_chunk(chunk.type == "IDAT" ? frame_chunks_ : file_, chunk);
            else if (chunk.type == "IDAT")
                png::append_chunk(frame_chunks_, {"fdAT", big_endian_bytes(sequence_++).append(chunk.data)});
        }
        ++frames_;
    }

    const PictureWriteOptions options_;
    Metadata metadata_;
    std::string file_{png::signature};
    std::string frame_chunks_; ///< They follow the count of frames, which is known last.
    std::uint32_t frames_ = 0;
    std::uint32_t sequence_ = 0;
};

} // namespace

std::unique_ptr<PictureWriter> open_png_writer(const PictureWriteOptions& options, const Metadata& metadata) {
    return std::make_unique<PngWriter>(options, metadata);
}

} // namespace pixelmill
