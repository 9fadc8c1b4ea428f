// EXR holds linear light, multiplied by its alpha. Filters get it as 16-bit sRGB, like any other deep
// picture.
#include "pictures/codecs/formats.hpp"
#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"

#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfIO.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <ImfVersion.h>

namespace pixelmill {
namespace {

/// A function of every 16-bit number, worked out once.
template <typename Result>
std::vector<Result> table_of(Result (*function)(std::uint16_t)) {
    std::vector<Result> table(1 << 16);
    for (std::size_t i = 0; i < table.size(); ++i)
        table[i] = function(i);
    return table;
}

std::uint16_t srgb_of_light(half light) {
    static const auto table = table_of<std::uint16_t>([](std::uint16_t bits) {
        const double value = imath_half_to_float(bits);
        return to_16_bits(value > 0.0031308 ? 1.055 * std::pow(value, 1 / 2.4) - 0.055 : 12.92 * value);
    });
    return table[light.bits()];
}

float light_of_srgb(std::uint16_t sample) {
    static const auto table = table_of<float>([](std::uint16_t level) {
        const double value = level / 65535.0;
        return static_cast<float>(value > 0.04045 ? std::pow((value + 0.055) / 1.055, 2.4) : value / 12.92);
    });
    return table[sample];
}

class ExrBytes final : public Imf::IStream {
public:
    explicit ExrBytes(std::string_view bytes) : Imf::IStream("EXR"), bytes_(bytes) {}

    bool read(char* to, int count) override {
        cut_short_ =
            position_ > bytes_.size() || bytes_.copy(to, count, position_) != static_cast<std::size_t>(count);
        if (cut_short_)
            throw Iex::InputExc("The file is cut short.");
        position_ += count;
        return position_ < bytes_.size();
    }
    std::uint64_t tellg() override { return position_; }
    void seekg(std::uint64_t position) override { position_ = position; }

    /// Whether the last read went past the end.
    [[nodiscard]] bool cut_short() const { return cut_short_; }

private:
    std::string_view bytes_;
    std::uint64_t position_ = 0;
    bool cut_short_ = false;
};

Size size_of_window(const Imath::Box2i& window) {
    return checked_size(std::int64_t{window.max.x} - window.min.x + 1,
                        std::int64_t{window.max.y} - window.min.y + 1);
}

/// Reads only the first header. Its size must be checked before the file is opened, because opening allocates
/// memory for as many rows as the header states.
Imf::Header first_header(std::string_view bytes, int& version) {
    ExrBytes stream(bytes);
    stream.seekg(4);
    stream.read(reinterpret_cast<char*>(&version), sizeof version);
    Imf::Header header;
    header.readFrom(stream, version);
    return header;
}

class ExrReader final : public PictureReader {
public:
    ExrReader(std::string_view bytes, PictureReadOptions& options) : options_(options), stream_(bytes) {
        int version = 0;
        const Imf::Header header = first_header(bytes, version);
        size_ = size_of_window(header.displayWindow());
        size_of_window(header.dataWindow());
        if (Imf::isNonImage(version))
            throw Error("it holds deep data, which must be flattened first");
        if (Imf::isMultiPart(version))
            info_.left_out.insert("the parts after the first");
        check_channels(header.channels());

        if (Imf::hasChromaticities(header) && Imf::chromaticities(header) != Imf::Chromaticities()) {
            const auto& [red, green, blue, white] = Imf::chromaticities(header);
            to_srgb_ =
                matrix_to_srgb({{{red.x, red.y}, {green.x, green.y}, {blue.x, blue.y}, {white.x, white.y}}});
        }
        aspect_ = stated_aspect(std::lround(std::min(header.pixelAspectRatio(), 60.0F) * 1000), 1000);
    }

    /// The picture is the display window. Where the data window does not cover it, it is empty.
    Frame read() override try {
        Imf::RgbaInputFile file(stream_, 0);
        const Imath::Box2i data = file.dataWindow(), display = file.displayWindow();
        const int channels = file.channels() & Imf::WRITE_A ? 4 : 3;
        Frame frame = make_interleaved(options_.pool, size_, channels, 16);
        frame.format.colour = {.transfer = Transfer::srgb, .primaries = Primaries::bt709};
        frame.format.sample_aspect = aspect_;
        std::fill_n(row_of(frame, 0), packed_bytes(frame.format), 0);

        std::vector<Imf::Rgba> row(size_of_window(data).width);
        file.setFrameBuffer(row.data() - data.min.x, 1, 0);
        for (int y = std::max(data.min.y, display.min.y); y <= std::min(data.max.y, display.max.y); ++y) {
            file.readPixels(y);
            for (int x = std::max(data.min.x, display.min.x); x <= std::min(data.max.x, display.max.x); ++x)
                convert(row[x - data.min.x],
                        row_of<std::uint16_t>(frame, y - display.min.y) + (x - display.min.x) * channels,
                        channels);
        }
        if (clipped_)
            info_.left_out.insert("light that is brighter than white");
        return frame;
    } catch (const Iex::BaseExc&) {
        if (stream_.cut_short()) // Later versions of OpenEXR leave that cause out of their exception.
            throw Error("the file is cut short");
        throw;
    }

private:
    void check_channels(const Imf::ChannelList& channels) {
        bool colour = false;
        for (auto channel = channels.begin(); channel != channels.end(); ++channel) {
            const std::string_view name = channel.name();
            if (name == "R" || name == "G" || name == "B" || name == "Y")
                colour = true;
            else if (name != "A" && name != "RY" && name != "BY")
                info_.left_out.insert("channels other than colour and alpha");
        }
        if (!colour)
            throw Error("it has no channel named R, G, B or Y");
    }

    void convert(const Imf::Rgba& pixel, std::uint16_t* to, int channels) {
        std::array<float, 3> light{pixel.r, pixel.g, pixel.b};
        if (to_srgb_)
            std::ranges::transform(*to_srgb_, light.begin(), [&](const auto& weights) {
                return weights[0] * pixel.r + weights[1] * pixel.g + weights[2] * pixel.b;
            });
        const float alpha = pixel.a > 0 && pixel.a < 1 ? static_cast<float>(pixel.a) : 1;
        for (const float value : light) {
            clipped_ = clipped_ || value > 1.01F * alpha;
            *to++ = srgb_of_light(value / alpha);
        }
        if (channels == 4)
            *to = to_16_bits(pixel.a);
    }

    PictureReadOptions& options_;
    ExrBytes stream_;
    Size size_;
    Rational aspect_;
    std::optional<std::array<std::array<float, 3>, 3>> to_srgb_;
    bool clipped_ = false;
};

class ExrWriter final : public PictureWriter {
public:
    void add(const Frame& frame) override {
        const auto& [size, pixels] = std::tie(frame.format.size, frame.format.pixels);
        Imf::Header header(size.width, size.height, static_cast<float>(frame.format.sample_aspect.value()));
        Imf::RgbaOutputFile file(stream_, header, pixels.has_alpha() ? Imf::WRITE_RGBA : Imf::WRITE_RGB, 0);
        std::vector<Imf::Rgba> row(size.width);
        file.setFrameBuffer(row.data(), 1, 0);
        for (int y = 0; y < size.height; ++y) {
            const std::uint16_t* from = row_of<std::uint16_t>(frame, y);
            for (Imf::Rgba& pixel : row) {
                const float alpha = pixels.has_alpha() ? static_cast<float>(from[3]) / 65535 : 1;
                pixel = {light_of_srgb(from[0]) * alpha, light_of_srgb(from[1]) * alpha,
                         light_of_srgb(from[2]) * alpha, alpha};
                from += channel_count(pixels);
            }
            file.writePixels();
        }
    }

    std::string finish() override { return stream_.str(); }

private:
    Imf::StdOSStream stream_;
};

} // namespace

std::unique_ptr<PictureReader> open_exr_reader(std::string_view bytes, PictureReadOptions& options) {
    return std::make_unique<ExrReader>(bytes, options);
}

std::unique_ptr<PictureWriter> open_exr_writer(const PictureWriteOptions& /*options*/,
                                               const Metadata& /*metadata*/) {
    return std::make_unique<ExrWriter>();
}

} // namespace pixelmill
