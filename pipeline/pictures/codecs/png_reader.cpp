#include "pictures/codecs/png_chunks.hpp"
#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"

#include <cstring>

namespace pixelmill {
namespace {

/// Decodes one plain PNG.
class PngDecoder {
public:
    explicit PngDecoder(std::string_view bytes)
        : rest_(bytes),
          png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, png::throw_error, png::ignore_warning)),
          header_(png_create_info_struct(png_)) {
        if (!header_)
            throw std::bad_alloc();
        png_set_read_fn(png_, &rest_, [](png_structp png, png_bytep to, std::size_t count) {
            auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
            if (rest.size() < count)
                throw Error("the file is cut short");
            std::memcpy(to, rest.data(), count);
            rest.remove_prefix(count);
        });
        // Lifts libpng's limit, so that `checked_size` refuses a large picture with a clear message.
        png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_set_option(png_, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
#ifdef PNG_IGNORE_ADLER32 // Later libpngs have it only if they were built with it.
        png_set_option(png_, PNG_IGNORE_ADLER32, PNG_OPTION_ON); // The chunks have checksums too.
#endif
    }
    PngDecoder(const PngDecoder&) = delete;
    PngDecoder& operator=(const PngDecoder&) = delete;
    ~PngDecoder() {
        png_destroy_read_struct(&png_, &header_, nullptr);
    }

    Size read_header() {
        png_read_info(png_, header_);
        return checked_size(png_get_image_width(png_, header_), png_get_image_height(png_, header_));
    }

    /// After `read_header`.
    Frame read_pixels(Size size, FramePool& pool, bool add_alpha) {
        png_set_expand(png_);
        png_set_swap(png_);
        if (add_alpha)
            png_set_add_alpha(png_, 0xFFFF, PNG_FILLER_AFTER);
        const int passes = png_set_interlace_handling(png_);
        png_read_update_info(png_, header_);
        Frame frame =
            make_interleaved(pool, size, png_get_channels(png_, header_), png_get_bit_depth(png_, header_));
        for (int pass = 0; pass < passes; ++pass)
            for (int y = 0; y < size.height; ++y)
                png_read_row(png_, row_of(frame, y), nullptr);
        return frame;
    }

    /// Reads the chunks that follow the pixels. Errors are ignored, since the picture is complete by then.
    void read_end() {
        try {
            png_read_end(png_, header_);
        } catch (const Error&) {
            return;
        }
    }

    void describe(PictureInfo& info, Rational& sample_aspect) const {
        png_textp texts = nullptr;
        const int count = png_get_text(png_, header_, &texts, nullptr);
        for (const png_text& text : std::span(texts, count))
            if (std::string_view(text.key) == png::xmp_keyword)
                info.xmp = text.text;

        png_uint_32 x = 0, y = 0;
        int unit = 0;
        png_get_pHYs(png_, header_, &x, &y, &unit);
        // PNG stores whole pixels per metre, so rounding is needed to get back the intended pixels per inch.
        const auto per_inch = [](double per_metre) {
            return std::round(per_metre * png::metres_per_inch * 10) / 10;
        };
        if (unit == PNG_RESOLUTION_METER)
            info.resolution = make_resolution(per_inch(x), per_inch(y));
        else
            sample_aspect = stated_aspect(x, y);
    }

    [[nodiscard]] std::string embedded_profile() const {
        png_charp name = nullptr;
        png_bytep profile = nullptr;
        png_uint_32 size = 0;
        int compression = 0;
        png_get_iCCP(png_, header_, &name, &compression, &profile, &size);
        return std::string(byte_view(profile, size));
    }

    /// A profile that is equivalent to the older gAMA and cHRM chunks. Empty for sRGB.
    [[nodiscard]] std::string implied_profile() const {
        double inverse_gamma = 0;
        if (png_get_valid(png_, header_, PNG_INFO_sRGB) || !png_get_gAMA(png_, header_, &inverse_gamma))
            return {};
        Chromaticities points = srgb_chromaticities;
        auto& [red, green, blue, white] = points;
        png_get_cHRM(png_, header_, &white[0], &white[1], &red[0], &red[1], &green[0], &green[1], &blue[0],
                     &blue[1]);
        // Programs write 2.2 for sRGB, and FFmpeg 1.96 for video that is shown as sRGB.
        const double gamma = 1 / inverse_gamma;
        const std::string profile =
            make_rgb_profile(points, gamma > 1.9 && gamma < 2.3 ? std::nullopt : std::optional(gamma));
        return differs_from_srgb(profile) ? profile : "";
    }

private:
    std::string_view rest_;
    png_structp png_;
    png_infop header_;
};

/// A frame of an animation: a rectangle that is drawn on what the earlier ones have left.
struct AnimationFrame {
    enum class Disposal { keep, clear, restore };

    Size size;
    int x = 0;
    int y = 0;
    Disposal disposal = Disposal::keep;
    bool blend = false; ///< Otherwise it replaces the rectangle, alpha included.
    std::vector<std::string_view> data;
};

template <typename Sample>
void blend_row(const Sample* above, Sample* below, int width, int channels) {
    constexpr double opaque = std::numeric_limits<Sample>::max();
    for (const int last = channels - 1; width-- > 0; above += channels, below += channels) {
        if (above[last] == 0)
            continue;
        const double top = above[last] / opaque;
        const double bottom = below[last] / opaque * (1 - top);
        for (int channel = 0; channel < last; ++channel)
            below[channel] = std::lrint((above[channel] * top + below[channel] * bottom) / (top + bottom));
        below[last] = std::lrint((top + bottom) * opaque);
    }
}

class PngReader final : public PictureReader {
public:
    PngReader(std::string_view bytes, PictureReadOptions& options)
        : options_(options), decoder_(bytes), size_(decoder_.read_header()) {
        for (const png::Chunk& chunk : png::chunks_of(bytes))
            take_chunk(chunk);
        std::erase_if(frames_, [](const AnimationFrame& frame) { return frame.data.empty(); });
        // If frames are missing, count one more than there are, so that reading it reports the damage.
        info_.frames = frames_.empty() ? 1 : frames_.size() + (frames_.size() < stated_frames_ ? 1 : 0);
        info_.durations.resize(frames_.empty() ? 0 : info_.frames, frame_duration(0));

        profile_ = decoder_.embedded_profile();
        // Pictures that hold data for a kernel often state a gamma of 1, and must keep their values. So a
        // gamma is passed on as a profile, but is never a reason to convert to sRGB.
        if (profile_.empty() && options.keep_profile && colour_.transfer == Transfer::unspecified)
            profile_ = decoder_.implied_profile();
    }

    Frame read() override {
        Frame frame = frames_.empty() ? decoder_.read_pixels(size_, options_.pool, false) : draw_next();
        if (frames_.empty())
            decoder_.read_end();
        decoder_.describe(info_, frame.format.sample_aspect);
        frame.format.colour = colour_;
        if (!colour_.hdr())
            attach_profile(frame, profile_);
        return frame;
    }

private:
    void take_chunk(const png::Chunk& chunk) {
        const auto& [type, data] = chunk;
        if (type == "IHDR") {
            header_ = data;
        } else if (type == "PLTE" || type == "tRNS") {
            png::append_chunk(palette_, chunk);
        } else if (type == "eXIf") {
            info_.exif = without_exif_label(data);
        } else if (type == "cICP" && data.size() == 4) {
            colour_.primaries = static_cast<Primaries>(unsigned_bytes(data)[0]);
            colour_.transfer = static_cast<Transfer>(unsigned_bytes(data)[1]);
        } else if (type == "acTL" && data.size() == 8) {
            stated_frames_ = big_endian_number(data.substr(0, 4));
            info_.plays = static_cast<int>(std::min(big_endian_number(data.substr(4)), 0xFFFFU));
        } else if (type == "fcTL" && data.size() == 26 && stated_frames_ > 0) {
            add_frame(data);
        } else if ((type == "IDAT" || (type == "fdAT" && data.size() > 4)) && !frames_.empty()) {
            frames_.back().data.push_back(data.substr(type == "fdAT" ? 4 : 0));
        }
    }

    void add_frame(std::string_view control) {
        const auto field = [&](int offset, int size) -> std::int64_t {
            return big_endian_number(control.substr(offset, size));
        };
        const Size size = checked_size(field(4, 4), field(8, 4));
        if (field(12, 4) + size.width > size_.width || field(16, 4) + size.height > size_.height)
            throw Error("frame {} lies outside the picture", frames_.size() + 1);
        frames_.push_back({.size = size,
                           .x = static_cast<int>(field(12, 4)),
                           .y = static_cast<int>(field(16, 4)),
                           .disposal = static_cast<AnimationFrame::Disposal>(field(24, 1)),
                           .blend = field(25, 1) != 0});
        const std::int64_t per_second = field(22, 2) != 0 ? field(22, 2) : 100;
        info_.durations.push_back(
            frame_duration(static_cast<double>(field(20, 2)) / static_cast<double>(per_second)));

        // A rectangle that is cleared is transparent, whatever the pixels hold.
        const auto disposal = frames_.back().disposal;
        needs_alpha_ = needs_alpha_ || disposal == AnimationFrame::Disposal::clear ||
                       (frames_.size() == 1 && (size != size_ || disposal != AnimationFrame::Disposal::keep));
    }

    Frame decode(const AnimationFrame& frame) {
        std::string file(png::signature);
        png::append_chunk(file,
                          {"IHDR", big_endian_bytes(frame.size.width) + big_endian_bytes(frame.size.height) +
                                       std::string(header_.substr(8))});
        file += palette_;
        for (const std::string_view data : frame.data)
            png::append_chunk(file, {"IDAT", data});
        png::append_chunk(file, {"IEND"});
        PngDecoder decoder(file);
        return decoder.read_pixels(decoder.read_header(), scratch_, needs_alpha_);
    }

    Frame draw_next() {
        if (next_ == frames_.size())
            throw Error("the file is cut short");
        const AnimationFrame& next = frames_[next_++];
        const Frame patch = decode(next);
        const PixelFormat& pixels = patch.format.pixels;
        Frame frame = options_.pool.make({.size = size_, .pixels = pixels});
        canvas_.resize(packed_bytes(frame.format));
        std::memcpy(row_of(frame, 0), canvas_.data(), canvas_.size());

        const int left = pixels.row_bytes(0, next.x), bytes = pixels.row_bytes(0, next.size.width);
        for (int y = 0; y < next.size.height; ++y) {
            std::uint8_t* shown = row_of(frame, next.y + y) + left;
            if (next.blend && pixels.has_alpha())
                with_sample_type(pixels.depth, [&]<typename Sample>(Sample) {
                    blend_row(row_of<Sample>(patch, y), reinterpret_cast<Sample*>(shown), next.size.width,
                              channel_count(pixels));
                });
            else
                std::memcpy(shown, row_of(patch, y), bytes);

            std::uint8_t* kept = canvas_.data() + (shown - row_of(frame, 0));
            if (next.disposal == AnimationFrame::Disposal::keep)
                std::memcpy(kept, shown, bytes);
            else if (next.disposal == AnimationFrame::Disposal::clear)
                std::memset(kept, 0, bytes);
        }
        return frame;
    }

    PictureReadOptions& options_;
    PngDecoder decoder_;
    const Size size_;
    Colour colour_;
    std::string profile_;

    // For an animation.
    std::string_view header_;
    std::string palette_; ///< Whole chunks.
    std::size_t stated_frames_ = 0;
    std::vector<AnimationFrame> frames_;
    bool needs_alpha_ = false;
    std::size_t next_ = 0;
    std::vector<std::uint8_t> canvas_; ///< What the next frame is drawn on.
    FramePool scratch_;
};

} // namespace

std::unique_ptr<PictureReader> open_png_reader(std::string_view bytes, PictureReadOptions& options) {
    return std::make_unique<PngReader>(bytes, options);
}

} // namespace pixelmill
