#include "pictures/codecs/formats.hpp"
#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"

#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

namespace pixelmill {
namespace {

constexpr int default_webp_quality = 92;

class WebpReader final : public PictureReader {
public:
    WebpReader(std::string_view bytes, PictureReadOptions& options)
        : options_(options), data_{unsigned_bytes(bytes), bytes.size()} {
        WebPBitstreamFeatures features{};
        if (WebPGetFeatures(data_.bytes, data_.size, &features) == VP8_STATUS_OK)
            size_ = checked_size(features.width, features.height);
        WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
        const Handle<WebPDemuxer, WebPDemuxDelete> demuxer(WebPDemuxPartial(&data_, &state));
        if (state != WEBP_DEMUX_DONE || size_.area() == 0)
            throw Error("{}",
                        state == WEBP_DEMUX_PARSE_ERROR ? "its chunks are damaged" : "the file is cut short");

        alpha_ = features.has_alpha != 0;
        profile_ = chunk(*demuxer, "ICCP");
        info_.exif = without_exif_label(chunk(*demuxer, "EXIF"));
        info_.xmp = chunk(*demuxer, "XMP ");
        info_.lossless = is_lossless(features);
        if (features.has_animation)
            open_animation(*demuxer);
    }

    Frame read() override {
        Frame frame = make_interleaved(options_.pool, size_, alpha_ ? 4 : 3, 8);
        if (animation_)
            draw_next(frame);
        else if (!(alpha_ ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(data_.bytes, data_.size, row_of(frame, 0),
                                                                    packed_bytes(frame.format),
                                                                    frame.planes[0].stride))
            throw Error("its picture data is damaged");
        attach_profile(frame, profile_);
        return frame;
    }

private:
    static bool is_lossless(const WebPBitstreamFeatures& features) { return features.format == 2; }

    static std::string_view chunk(const WebPDemuxer& demuxer, const char* type) {
        WebPChunkIterator found{};
        return WebPDemuxGetChunk(&demuxer, type, 1, &found) ? byte_view(found.chunk.bytes, found.chunk.size)
                                                            : "";
    }

    void open_animation(const WebPDemuxer& demuxer) {
        info_.lossless = true;
        WebPIterator frame{};
        for (int found = WebPDemuxGetFrame(&demuxer, 1, &frame); found; found = WebPDemuxNextFrame(&frame)) {
            info_.durations.push_back(frame_duration(frame.duration / 1000.0));
            WebPBitstreamFeatures features{};
            WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features);
            info_.lossless = info_.lossless && is_lossless(features);
            // What no frame covers is transparent.
            alpha_ = alpha_ || frame.dispose_method == WEBP_MUX_DISPOSE_BACKGROUND ||
                     (frame.frame_num == 1 && Size{frame.width, frame.height} != size_);
        }
        info_.frames = info_.durations.size();
        info_.plays = static_cast<int>(WebPDemuxGetI(&demuxer, WEBP_FF_LOOP_COUNT));
        animation_.reset(WebPAnimDecoderNew(&data_, nullptr));
        if (!animation_ || info_.frames == 0)
            throw Error("its animation is damaged");
    }

    void draw_next(Frame& frame) {
        std::uint8_t* rgba = nullptr;
        if (int time = 0; !WebPAnimDecoderGetNext(animation_.get(), &rgba, &time))
            throw Error("its picture data is damaged");
        std::uint8_t* to = row_of(frame, 0);
        for (std::size_t pixel = 0; pixel < size_.area(); ++pixel)
            to = std::copy_n(rgba + 4 * pixel, alpha_ ? 4 : 3, to);
    }

    PictureReadOptions& options_;
    const WebPData data_;
    Size size_;
    bool alpha_ = false;
    std::string_view profile_;
    Handle<WebPAnimDecoder, WebPAnimDecoderDelete> animation_;
};

class WebpWriter final : public PictureWriter {
public:
    WebpWriter(const PictureWriteOptions& options, const Metadata& metadata)
        : animation_(options.animation), muxer_(WebPMuxNew()) {
        if (!muxer_ || !WebPConfigInit(&config_))
            throw Error("libwebp does not start");
        const PictureSettings& settings = options.settings;
        config_.lossless = settings.lossless;
        // In lossless mode, libwebp takes `quality` as the effort to spend on compression.
        config_.quality =
            static_cast<float>(settings.quality.value_or(settings.lossless ? 75 : default_webp_quality));
        config_.method = std::min(settings.compression_level.value_or(config_.method), 6);
        config_.exact = settings.lossless;
        config_.thread_level = options.threads > 1;

        set_chunk("EXIF", metadata.exif.bytes());
        set_chunk("XMP ", metadata.xmp);
        if (animation_) {
            const WebPMuxAnimParams parameters{.loop_count = options.original->plays};
            require(WebPMuxSetAnimationParams(muxer_.get(), &parameters));
        }
    }

    void add(const Frame& frame) override {
        set_chunk("ICCP", profile_to_store(frame.format));
        const std::string encoded = encode(frame);
        const WebPData data{unsigned_bytes(encoded), encoded.size()};
        if (!animation_)
            return require(WebPMuxSetImage(muxer_.get(), &data, 1));

        // Durations are whole milliseconds. Rounding the times keeps their errors from adding up.
        const auto rounded = [](Time time) {
            return std::chrono::round<std::chrono::milliseconds>(time).count();
        };
        const auto duration =
            rounded(frame.properties.time + frame.properties.duration) - rounded(frame.properties.time);
        const WebPMuxFrameInfo info{.bitstream = data,
                                    .duration =
                                        static_cast<int>(std::clamp<std::int64_t>(duration, 1, 0xFFFFFF)),
                                    .id = WEBP_CHUNK_ANMF,
                                    .dispose_method = WEBP_MUX_DISPOSE_NONE,
                                    .blend_method = WEBP_MUX_NO_BLEND};
        require(WebPMuxPushFrame(muxer_.get(), &info, 1));
    }

    std::string finish() override {
        WebPData file{};
        const Handle<WebPData, WebPDataClear> owner(&file);
        require(WebPMuxAssemble(muxer_.get(), &file));
        return std::string(byte_view(file.bytes, file.size));
    }

private:
    static void require(WebPMuxError result) {
        if (result != WEBP_MUX_OK)
            throw Error("libwebp cannot assemble the file (error {})", static_cast<int>(result));
    }

    void set_chunk(const char* type, const std::string& bytes) {
        const WebPData data{unsigned_bytes(bytes), bytes.size()};
        if (!bytes.empty())
            require(WebPMuxSetChunk(muxer_.get(), type, &data, 1));
    }

    [[nodiscard]] std::string encode(const Frame& frame) const {
        const Size size = frame.format.size;
        if (std::max(size.width, size.height) > WEBP_MAX_DIMENSION)
            throw Error("WebP holds at most {} pixels a side", WEBP_MAX_DIMENSION);
        std::string bytes;
        WebPPicture picture{};
        WebPPictureInit(&picture);
        const Handle<WebPPicture, WebPPictureFree> owner(&picture);
        picture.use_argb = config_.lossless;
        picture.width = size.width;
        picture.height = size.height;
        picture.custom_ptr = &bytes;
        picture.writer = [](const std::uint8_t* data, std::size_t count, const WebPPicture* from) {
            static_cast<std::string*>(from->custom_ptr)->append(byte_view(data, count));
            return 1;
        };
        const auto import = frame.format.pixels.has_alpha() ? WebPPictureImportRGBA : WebPPictureImportRGB;
        if (!import(&picture, row_of(frame, 0), frame.planes[0].stride) || !WebPEncode(&config_, &picture))
            throw Error("libwebp cannot encode the picture (error {})", static_cast<int>(picture.error_code));
        return bytes;
    }

    const bool animation_;
    const Handle<WebPMux, WebPMuxDelete> muxer_;
    WebPConfig config_{};
};

} // namespace

std::unique_ptr<PictureReader> open_webp_reader(std::string_view bytes, PictureReadOptions& options) {
    return std::make_unique<WebpReader>(bytes, options);
}

std::unique_ptr<PictureWriter> open_webp_writer(const PictureWriteOptions& options,
                                                const Metadata& metadata) {
    return std::make_unique<WebpWriter>(options, metadata);
}

} // namespace pixelmill
