// The interface of the module in codecs/, which holds all code that needs a picture library.
// It is loaded at its first use, so that work on video does not wait for those libraries.
#pragma once

#include "core/frame_pool.hpp"
#include "pictures/picture_format.hpp"
#include "pictures/picture_info.hpp"

namespace pixelmill {

/// Takes a warning, which does not name the file.
using Warn = std::function<void(const std::string&)>;

struct PictureReadOptions {
    /// Whether frames come with the file's ICC profile. Otherwise their colours are converted to sRGB.
    bool keep_profile = false;
    int threads = 1;
    FramePool pool;
    Warn warn;
};

/// Decodes one file. Failures throw an Error that gives the cause, but not the file's name.
class PictureReader {
public:
    virtual ~PictureReader() = default;

    /// Complete only after the first frame has been read.
    [[nodiscard]] const PictureInfo& info() const { return info_; }
    /// Whether the file ended within the latest frame, the rest of which is blank.
    [[nodiscard]] bool cut_short() const { return cut_short_; }

    /// The next of `info().frames`. A size past the limit is refused before anything is decoded.
    virtual Frame read() = 0;

protected:
    PictureInfo info_;
    bool cut_short_ = false;
};

/// What `-x KEY=VALUE` sets. Each format takes the ones that apply to it.
struct PictureSettings {
    enum class Chroma { yuv420, yuv422, yuv444 };
    enum class TiffCompression { packbits, raw, lzw, deflate };

    std::optional<int> quality; ///< 0 to 100.
    bool lossless = false;
    std::optional<Chroma> chroma;
    std::optional<int> compression_level;
    TiffCompression tiff_compression = TiffCompression::packbits;
};

struct PictureWriteOptions {
    PictureFormat format = PictureFormat::png;
    PictureSettings settings;
    std::shared_ptr<const PictureInfo> original; ///< Whose metadata is kept, or null.
    bool masked = false;                         ///< A filter hides areas, which no metadata may show.
    bool animation = false;                      ///< For PNG and WebP: more than one frame may come.
    int threads = 1;
    Warn warn;
};

/// Encodes one file, in memory. Failures throw Error with the cause alone.
class PictureWriter {
public:
    virtual ~PictureWriter() = default;

    /// Adds a frame or page, in a format from `fit_picture`.
    virtual void add(const Frame& frame) = 0;
    /// The file's bytes.
    virtual std::string finish() = 0;
};

/// Thread-safe; each reader and writer is for one thread at a time.
class PictureCodecs {
public:
    virtual ~PictureCodecs() = default;

    /// Null for a kind of JPEG that only libav decodes: lossless, JPEG-LS, or of 12 bits.
    [[nodiscard]] virtual std::unique_ptr<PictureReader> open_reader(PictureFormat format, std::string bytes,
                                                                     PictureReadOptions options) const = 0;
    /// `first` is the format of the first frame.
    [[nodiscard]] virtual std::unique_ptr<PictureWriter> open_writer(const PictureWriteOptions& options,
                                                                     const VideoFormat& first) const = 0;
};

/// Loads the module, once. Throws Error if it is not installed.
const PictureCodecs& picture_codecs();

/// Pixels of 1 to 4 interleaved channels: grey, grey and alpha, RGB, or RGBA.
constexpr PixelFormat interleaved_pixels(int channels, int depth) {
    PixelFormat format{.model = channels < 3 ? PixelFormat::Model::grey : PixelFormat::Model::rgb,
                       .depth = depth};
    for (int channel = 0; channel < channels; ++channel)
        format.channels.at(channels == 2 && channel == 1 ? 3 : channel) = {.step = channels,
                                                                           .offset = channel};
    return format;
}

} // namespace pixelmill
