#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"
#include "pictures/codecs/tiff_file.hpp"

#include <half.h>

#include <cstring>

namespace pixelmill {
namespace {

/// How a page of grey, RGB or CMYK stores its samples.
struct TiffSamples {
    explicit TiffSamples(const TiffFile& file)
        : bits(file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
          kind(file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT)),
          per_pixel(file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
          planar(file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
        const bool usable = kind == SAMPLEFORMAT_IEEEFP
                                ? bits == 16 || bits == 32 || bits == 64
                                : kind <= SAMPLEFORMAT_VOID && (bits <= 32 || bits == 64);
        if (!usable || bits == 0)
            throw Error("its {}-bit samples of format {} are not supported", bits, kind);
    }

    [[nodiscard]] int depth() const { return bits > 8 ? 16 : 8; }
    [[nodiscard]] bool plain() const { return bits == depth() && kind != SAMPLEFORMAT_IEEEFP; }

    /// Sample number `index` of a row, in 16 bits. Signed ones count as unsigned, as in libtiff's tools.
    [[nodiscard]] std::uint16_t at(const std::uint8_t* row, std::size_t index) const {
        if (kind == SAMPLEFORMAT_IEEEFP)
            return to_16_bits(bits == 16
                                  ? imath_half_to_float(reinterpret_cast<const std::uint16_t*>(row)[index])
                              : bits == 32 ? reinterpret_cast<const float*>(row)[index]
                                           : reinterpret_cast<const double*>(row)[index]);
        std::uint64_t value = 0;
        if (bits % 8 == 0) // libtiff has put whole bytes in the host's order.
            std::memcpy(&value, row + index * (bits / 8), bits / 8);
        else
            for (std::size_t bit = index * bits; bit < (index + 1) * bits; ++bit)
                value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
        return bits >= 16 ? value >> (bits - 16) : value * 0xFFFF / ((1U << bits) - 1);
    }

    int bits;
    int kind;
    int per_pixel;
    bool planar;
};

/// Decodes the first `channels` samples of each pixel, strip by strip or tile by tile, and interleaves them.
class TiffUnpacker {
public:
    TiffUnpacker(const TiffFile& file, const TiffSamples& samples, Size size, int channels)
        : file_(file), samples_(samples), size_(size), channels_(channels), tiled_(TIFFIsTiled(file.get())) {
        const std::int64_t strip_rows = file.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP);
        block_ = tiled_ ? checked_size(file.field<std::uint32_t>(TIFFTAG_TILEWIDTH),
                                       file.field<std::uint32_t>(TIFFTAG_TILELENGTH))
                        : checked_size(size.width, std::min<std::int64_t>(strip_rows, size.height));
        row_bytes_ = tiled_ ? TIFFTileRowSize64(file.get()) : TIFFScanlineSize64(file.get());
        const std::size_t needed_bits =
            std::size_t{1} * block_.width * (samples.planar ? 1 : samples.per_pixel) * samples.bits;
        constexpr std::size_t max_block_bytes = std::size_t{2} << 30;
        if (row_bytes_ * 8 < needed_bits || row_bytes_ * block_.height > max_block_bytes)
            throw Error("its strips or tiles have an impossible size");
        buffer_.resize(row_bytes_ * block_.height);
    }

    template <typename Sample>
    void unpack(Sample* picture) {
        for (int plane = 0; plane < (samples_.planar ? channels_ : 1); ++plane)
            for (int top = 0; top < size_.height; top += block_.height)
                for (int left = 0; left < size_.width; left += block_.width) {
                    decode(left, top, plane);
                    for (int y = 0; y < std::min(block_.height, size_.height - top); ++y)
                        unpack_row(buffer_.data() + y * row_bytes_,
                                   std::min(block_.width, size_.width - left), plane,
                                   picture + (std::ptrdiff_t{top + y} * size_.width + left) * channels_);
                }
    }

private:
    void decode(int x, int y, int plane) {
        TIFF* tiff = file_.get();
        const auto bytes = static_cast<tmsize_t>(buffer_.size());
        file_.require(
            (tiled_
                 ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), buffer_.data(), bytes)
                 : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), buffer_.data(), bytes)) > 0);
    }

    template <typename Sample>
    void unpack_row(const std::uint8_t* row, std::size_t width, int plane, Sample* to) const {
        const int stored = samples_.planar ? 1 : samples_.per_pixel;
        if (samples_.plain() && stored == channels_) {
            std::memcpy(to, row, width * channels_ * sizeof(Sample));
            return;
        }
        for (std::size_t x = 0; x < width; ++x)
            for (int channel = 0; channel < std::min(stored, channels_); ++channel)
                to[x * channels_ + plane + channel] =
                    samples_.at(row, x * stored + channel) >> (16 - samples_.depth());
    }

    const TiffFile& file_;
    const TiffSamples samples_;
    const Size size_;
    const int channels_;
    const bool tiled_;
    Size block_;
    std::size_t row_bytes_ = 0;
    std::vector<std::uint8_t> buffer_;
};

class TiffReader final : public PictureReader {
public:
    TiffReader(std::string_view bytes, PictureReadOptions& options) : options_(options), file_(bytes) {
        if (std::uint8_t* version = nullptr; TIFFGetField(file_.get(), TIFFTAG_DNGVERSION, &version))
            throw Error("it is a camera's raw file (DNG), which must be developed first");
        info_.exif = Exif(bytes).bytes();
        if (TIFFIsBigTIFF(file_.get()) && file_.field<std::uint64_t>(TIFFTAG_EXIFIFD) != 0)
            info_.left_out.insert("the EXIF of a BigTIFF");
        info_.xmp = file_.bytes_field(TIFFTAG_XMLPACKET);
        if (const auto unit = file_.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT); unit != RESUNIT_NONE)
            info_.resolution = make_resolution(file_.field<float>(TIFFTAG_XRESOLUTION),
                                               file_.field<float>(TIFFTAG_YRESOLUTION),
                                               unit == RESUNIT_CENTIMETER ? 2.54 : 1);
        if (!file_.bytes_field(TIFFTAG_IMAGESOURCEDATA).empty())
            info_.left_out.insert("Photoshop's layers");
        find_pages();
    }

    Frame read() override {
        file_.require(next_ < pages_.size() && TIFFSetSubDirectory(file_.get(), pages_[next_]));
        ++next_;
        const Size size = checked_size(file_.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                       file_.field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
        Frame frame = read_page(size);
        frame.format.orientation =
            exif_orientation(file_.field<std::uint16_t>(TIFFTAG_ORIENTATION)).value_or(Orientation{});
        return frame;
    }

private:
    /// Skips thumbnails, the smaller levels of a pyramid, and masks.
    void find_pages() {
        const std::uint64_t first = TIFFCurrentDirOffset(file_.get());
        bool whole = true;
        do {
            if (!(file_.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)))
                pages_.push_back(TIFFCurrentDirOffset(file_.get()));
        } while (!TIFFLastDirectory(file_.get()) && (whole = TIFFReadDirectory(file_.get())));
        if (pages_.empty())
            pages_.push_back(first);
        info_.frames = pages_.size();
        if (!whole)
            info_.left_out.insert(
                fmt::format("what follows page {}, which is damaged or missing", pages_.size()));
    }

    Frame read_page(Size size) {
        auto photometric = file_.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        if (photometric == PHOTOMETRIC_YCBCR &&
            file_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
            file_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
            file_.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
            photometric = PHOTOMETRIC_RGB;
        }
        const int colours = photometric == PHOTOMETRIC_SEPARATED    ? 4
                            : photometric == PHOTOMETRIC_RGB        ? 3
                            : photometric <= PHOTOMETRIC_MINISBLACK ? 1
                                                                    : 0;
        Frame frame = colours == 0 ? read_converted(size) : read_samples(size, colours);
        if (photometric == PHOTOMETRIC_MINISWHITE)
            invert_grey(frame);
        if (colours != 4)
            attach_profile(frame, file_.bytes_field(TIFFTAG_ICCPROFILE));
        return frame;
    }

    /// What the first sample after the colours is.
    [[nodiscard]] int extra_sample() const {
        std::uint16_t count = 0;
        std::uint16_t* kinds = nullptr;
        return TIFFGetField(file_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds) && count > 0
                   ? kinds[0]
                   : EXTRASAMPLE_UNSPECIFIED;
    }

    Frame read_samples(Size size, int colours) {
        const TiffSamples samples(file_);
        if (samples.per_pixel < colours)
            throw Error("it has {} samples a pixel, but needs {}", samples.per_pixel, colours);
        const bool alpha = samples.per_pixel > colours && extra_sample() != EXTRASAMPLE_UNSPECIFIED;
        const int channels = colours + (alpha ? 1 : 0);
        if (samples.per_pixel > channels)
            info_.left_out.insert("channels other than colour and alpha");
        const auto unpack = [&](std::uint8_t* to) {
            with_sample_type(samples.depth(), [&]<typename Sample>(Sample) {
                TiffUnpacker(file_, samples, size, channels).unpack(reinterpret_cast<Sample*>(to));
            });
        };

        if (colours == 4) {
            std::vector<std::uint8_t> inks(size.area() * channels * samples.depth() / 8);
            unpack(inks.data());
            return cmyk_to_srgb({.size = size,
                                 .depth = samples.depth(),
                                 .alpha = alpha,
                                 .samples = inks,
                                 .profile = file_.bytes_field(TIFFTAG_ICCPROFILE)},
                                options_.pool);
        }
        Frame frame = make_interleaved(options_.pool, size, channels, samples.depth());
        unpack(row_of(frame, 0));
        if (extra_sample() == EXTRASAMPLE_ASSOCALPHA)
            unpremultiply(frame);
        return frame;
    }

    /// libtiff converts palettes, YCbCr, Lab and LogLuv to 8-bit RGBA.
    Frame read_converted(Size size) {
        const int bits = file_.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
        if (bits > 8 && file_.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE)
            throw Error("its {}-bit palette is not supported", bits);
        if (std::array<char, 1024> reason{}; !TIFFRGBAImageOK(file_.get(), reason.data()))
            throw Error("{}", reason.data());
        std::vector<std::uint32_t> rgba(size.area());
        // Asking for the page's own orientation leaves its rows as they are stored.
        file_.require(TIFFReadRGBAImageOriented(file_.get(), size.width, size.height, rgba.data(),
                                                file_.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1));
        Frame frame = make_interleaved(options_.pool, size, 3, 8);
        std::uint8_t* to = row_of(frame, 0);
        for (const std::uint32_t pixel : rgba)
            for (const std::uint32_t sample : {TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel)})
                *to++ = sample;
        return frame;
    }

    static void invert_grey(Frame& frame) {
        with_sample_type(frame.format.pixels.depth, [&]<typename Sample>(Sample) {
            Sample* sample = row_of<Sample>(frame, 0);
            const int step = channel_count(frame.format.pixels);
            for (std::size_t pixel = 0; pixel < frame.format.size.area(); ++pixel, sample += step)
                *sample = ~*sample;
        });
    }

    PictureReadOptions& options_;
    TiffFile file_;
    std::vector<std::uint64_t> pages_; ///< The offsets of their directories.
    std::size_t next_ = 0;
};

} // namespace

std::unique_ptr<PictureReader> open_tiff_reader(std::string_view bytes, PictureReadOptions& options) {
    return std::make_unique<TiffReader>(bytes, options);
}

} // namespace pixelmill
