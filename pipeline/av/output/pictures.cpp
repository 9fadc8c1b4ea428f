#include "av/output/pictures.hpp"

#include "av/location.hpp"
#include "av/output/destination.hpp"
#include "av/output/encoding_sink.hpp"
#include "av/output/muxer.hpp"
#include "core/error.hpp"
#include "core/machine.hpp"
#include "pictures/picture_settings.hpp"
#include "pictures/picture_sink.hpp"

#include <spdlog/spdlog.h>

#include <fstream>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

/// A muxer that writes its packets unchanged. Each of them is a picture file.
const AVOutputFormat& picture_container() {
    return *av_guess_format("image2pipe", nullptr, nullptr);
}

/// A file, a pipe or a URL.
class SinglePictureStore final : public PictureStore {
public:
    SinglePictureStore(const OutputOptions& options, const SourceInfo& source)
        : destination_(options, source), muxer_({.format = &picture_container(),
                                                 .url = destination_.url(),
                                                 .name = destination_.name(),
                                                 .tls_options = destination_.tls_options()}) {}

    [[nodiscard]] bool numbered() const override { return false; }

    void add(std::string_view file) override {
        // The muxer only passes the bytes on, but it needs a track of some codec and size.
        const auto codec = make_codec_parameters();
        codec->codec_type = AVMEDIA_TYPE_VIDEO;
        codec->codec_id = AV_CODEC_ID_PNG;
        codec->width = codec->height = 1;
        muxer_.add({.codec = codec});
        muxer_.start();

        constexpr std::size_t piece = 1 << 20;
        for (std::size_t start = 0; start < file.size(); start += piece) {
            OwnedPacket packet = with_bytes(*make_packet(), file.substr(start, piece));
            packet->pts = packet->dts = 0;
            packet->time_base = {1, 1};
            muxer_.write(0, std::move(packet));
        }
        muxer_.finish();
    }

    void commit() override { destination_.commit(); }

private:
    Destination destination_;
    Muxer muxer_;
};

/// The pictures are written to a hidden folder. Once all are there they get their names, numbered from 1.
class NumberedPictureStore final : public PictureStore {
public:
    NumberedPictureStore(const OutputOptions& options, NumberedName name, const SourceInfo& source)
        : name_(std::move(name)), source_(source), overwrite_(options.overwrite),
          waiting_(fs::path(options.location).parent_path()) {
        std::error_code absent;
        if (source.container_info && weakly_canonical(source.container_info->file, absent) ==
                                         fs::weakly_canonical(options.location, absent))
            throw Error("{} is the input, which is never overwritten", options.location);
    }

    [[nodiscard]] bool numbered() const override { return true; }

    void add(std::string_view bytes) override {
        const std::string name = name_.with(++count_);
        require_replaceable(name, source_, overwrite_);
        std::ofstream file(waiting_.path() / std::to_string(count_), std::ios::binary);
        if (!(file << bytes).flush())
            throw Error("cannot write {}: {}", name, errno_text());
    }

    void commit() override {
        for (long number = 1; number <= count_; ++number)
            if (std::rename((waiting_.path() / std::to_string(number)).c_str(), name_.with(number).c_str()) !=
                0)
                throw Error("cannot create {}: {}", name_.with(number), errno_text());
    }

private:
    const NumberedName name_;
    const SourceInfo source_;
    const bool overwrite_;
    const TemporaryFolder waiting_;
    long count_ = 0;
};

std::optional<NumberedName> numbered_name(const OutputOptions& options) {
    return options.literal ? std::nullopt : NumberedName::parse(options.location);
}

std::unique_ptr<PictureStore> open_store(const OutputOptions& options, const SourceInfo& source) {
    auto name = numbered_name(options);
    if (!name)
        return std::make_unique<SinglePictureStore>(options, source);
    if (!url_scheme(options.location).empty())
        throw UsageError("numbered pictures go into a folder, not to {}", shown_location(options.location));
    return std::make_unique<NumberedPictureStore>(options, std::move(*name), source);
}

/// Pictures from one of libav's encoders: for formats such as BMP, and where the user asks for that encoder.
class LibavPictures final : public EncodingSink {
public:
    LibavPictures(const OutputOptions& options, const SourceInfo& source, bool numbered)
        : EncodingSink(std::make_shared<OutputEncoding>(options, picture_container(), source, !numbered),
                       numbered ? options.encoder_threads : 1),
          store_(open_store(options, source)) {}

    [[nodiscard]] bool full() const override { return started_ && !store_->numbered(); }

private:
    void start(const Track& /*video*/) override { started_ = true; }
    void complete() override { store_->commit(); }

    void take(Packets packets) override {
        for (const OwnedPacket& packet : packets)
            if (!std::exchange(stored_, true) || store_->numbered())
                store_->add(bytes_of(*packet));
    }

    const std::unique_ptr<PictureStore> store_;
    bool started_ = false;
    bool stored_ = false;
};

std::string picture_extension(const OutputOptions& options) {
    const bool by_format = !options.format.empty() && options.format != "image2";
    return by_format ? "." + options.format : fs::path(options.location).extension().string();
}

/// The format that the pictures layer writes for these options. Nothing if they ask for an encoder of
/// libav's.
std::optional<PictureFormat> picture_format_of(const OutputOptions& options) {
    const auto format = picture_format_for_extension(picture_extension(options));
    const auto other = std::ranges::find_if(
        options.encoder_options, [](const auto& option) { return !is_picture_setting(option.first); });
    if (options.codec.empty() && other == options.encoder_options.end())
        return format;
    if (format == PictureFormat::heic)
        throw UsageError("HEIC takes no --codec, and no options but quality, lossless and chroma");
    return std::nullopt;
}

std::string libav_picture_encoder(const OutputOptions& options) {
    const std::string extension = picture_extension(options);
    std::string usual =
        picture_format_for_extension(extension) == PictureFormat::webp
            ? "libwebp"
            : avcodec_get_name(av_guess_codec(&picture_container(), nullptr, ("name" + extension).c_str(),
                                              nullptr, AVMEDIA_TYPE_VIDEO));
    if (options.codec.empty())
        return usual;
    if (const AVCodecDescriptor* named = avcodec_descriptor_get_by_name(usual.c_str());
        options.format.empty() && named &&
        named->id != Encoding::choose(options.codec, {}, picture_container()).codec->id)
        throw UsageError("{} is named like a {} picture, which {} does not make",
                         shown_location(options.location), usual, options.codec);
    return options.codec;
}

bool is_moving(const SourceInfo& source) {
    if (source.picture)
        return source.picture->animated();
    if (source.duration)
        return to_seconds(*source.duration) * source.frame_rate.value() > 1.5;
    // libav states no duration for a picture that it knows by its contents.
    return source.live || !source.container_info ||
           !codec_is(source.container_info->video.codec->codec_id, AV_CODEC_PROP_INTRA_ONLY);
}

/// libav's muxers for AVIF and WebP make animations of videos. The pictures layer writes no animated AVIF.
bool is_video_output(const OutputOptions& options, const AVOutputFormat& container,
                     const SourceInfo& source) {
    if (one_of(container.name, {"image2"}))
        return false;
    const auto format = picture_format_of(options);
    if (format == PictureFormat::avif)
        return !numbered_name(options) && is_moving(source);
    return !format || !source.picture;
}

/// Such a file is named like a picture, but libav reads it as a video.
bool is_heif_sequence(const SourceInfo& source) {
    const auto named = picture_format_for_extension(fs::path(source.name).extension().string());
    return !source.picture && is_moving(source) &&
           (named == PictureFormat::heic || named == PictureFormat::avif);
}

} // namespace

bool holds_single_pictures(const AVOutputFormat& container) {
    return one_of(container.name, {"image2", "avif"});
}

OutputOptions with_quality_for_av1(OutputOptions options) {
    if (const auto quality = options.encoder_options.extract("quality")) {
        const int wanted = parse_picture_settings({{quality.key(), quality.mapped()}}).quality.value_or(0);
        options.encoder_options["crf"] = std::to_string(((100 - wanted) * 63 + 50) / 100);
    }
    return options;
}

bool holds_icc_profile(const OutputOptions& options) {
    const auto format = picture_format_of(options);
    return options.location == "null" || (format && format != PictureFormat::exr);
}

std::unique_ptr<Sink> open_pictures(const OutputOptions& options, const AVOutputFormat& container,
                                    const SourceInfo& source) {
    if (is_video_output(options, container, source))
        return nullptr;
    const std::string name = shown_location(options.location);
    if (!numbered_name(options) && is_heif_sequence(source))
        spdlog::warn("{}: writing only the first picture of the sequence in {}", name, source.name);
    if (const auto format = picture_format_of(options))
        return open_picture_sink(
            {.name = name,
             .format = *format,
             .settings = parse_picture_settings(options.encoder_options),
             .masked = options.masked,
             .threads = options.encoder_threads > 0 ? options.encoder_threads : usable_cores()},
            source, open_store(options, source));

    OutputOptions with_codec = options;
    with_codec.codec = libav_picture_encoder(options);
    auto sink = std::make_unique<LibavPictures>(with_codec, source, numbered_name(options).has_value());
    if (source.picture && !(source.picture->exif.empty() && source.picture->xmp.empty()))
        spdlog::warn("{}: FFmpeg's {} encoder leaves out the EXIF and XMP", name, with_codec.codec);
    if (source.picture && source.picture->frames > 1 && !numbered_name(options))
        spdlog::warn("{}: FFmpeg's {} encoder writes only the first of the {} pictures", name,
                     with_codec.codec, source.picture->frames);
    return sink;
}

} // namespace pixelmill
