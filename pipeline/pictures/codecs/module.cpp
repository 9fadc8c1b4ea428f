// The module's entry point, and what is done alike for every format.
#include "pictures/codecs/formats.hpp"
#include "pictures/codecs/profiles.hpp"

namespace pixelmill {
namespace {

struct Codec {
    OpenReader* open_reader;
    OpenWriter* open_writer;
    bool uses_exif_orientation; ///< The others state the orientation themselves, and EXIF only repeats it.
};

const Codec& codec_of(PictureFormat format) {
    static const std::map<PictureFormat, Codec> codecs{
        {PictureFormat::jpeg, {open_jpeg_reader, open_jpeg_writer, true}},
        {PictureFormat::png, {open_png_reader, open_png_writer, true}},
        {PictureFormat::webp, {open_webp_reader, open_webp_writer, true}},
        {PictureFormat::tiff, {open_tiff_reader, open_tiff_writer, false}},
        {PictureFormat::heic, {open_heif_reader, open_heif_writer, false}},
        {PictureFormat::avif, {open_heif_reader, open_heif_writer, false}},
        {PictureFormat::exr, {open_exr_reader, open_exr_writer, false}}};
    return codecs.at(format);
}

/// Owns a file's bytes, and completes what the reader of its format gives.
class FileReader final : public PictureReader {
public:
    FileReader(const Codec& codec, std::string bytes, PictureReadOptions options)
        : codec_(codec), bytes_(std::move(bytes)), options_(std::move(options)),
          reader_(codec.open_reader(bytes_, options_)) {
        if (reader_)
            info_ = reader_->info();
    }

    [[nodiscard]] bool supported() const { return reader_ != nullptr; }

    Frame read() override {
        Frame frame = reader_->read();
        cut_short_ = reader_->cut_short();
        if (!orientation_)
            complete_info(frame);
        if (codec_.uses_exif_orientation)
            frame.format.orientation = orientation_.value_or(Orientation{});
        if (!options_.keep_profile)
            convert_to_srgb(frame);

        // Equal profiles share one pointer. Formats are compared by that pointer, so otherwise each frame
        // would need a new plan.
        auto& profile = frame.format.colour.icc_profile;
        if (profile && profile_ && *profile == *profile_)
            profile = profile_;
        profile_ = profile;
        return frame;
    }

private:
    void complete_info(const Frame& first) {
        info_ = reader_->info();
        note_extra_pictures(info_.xmp, info_);
        const Exif exif(info_.exif);
        const double code = std::min(exif.number(Exif::orientation).value_or(0), 9.0);
        orientation_ = codec_.uses_exif_orientation
                           ? exif_orientation(static_cast<int>(code)).value_or(Orientation{})
                           : first.format.orientation;
        if (!info_.resolution)
            info_.resolution = resolution_in(exif);
        if (info_.resolution && orientation_->transpose)
            std::swap(info_.resolution->x, info_.resolution->y);
    }

    const Codec& codec_;
    const std::string bytes_;
    PictureReadOptions options_;
    const std::unique_ptr<PictureReader> reader_;
    std::optional<Orientation> orientation_; ///< Known once a frame has been read.
    std::shared_ptr<const std::string> profile_;
};

class Codecs final : public PictureCodecs {
public:
    [[nodiscard]] std::unique_ptr<PictureReader> open_reader(PictureFormat format, std::string bytes,
                                                             PictureReadOptions options) const override {
        auto reader = std::make_unique<FileReader>(codec_of(format), std::move(bytes), std::move(options));
        return reader->supported() ? std::move(reader) : nullptr;
    }

    [[nodiscard]] std::unique_ptr<PictureWriter> open_writer(const PictureWriteOptions& options,
                                                             const VideoFormat& first) const override {
        return codec_of(options.format).open_writer(options, metadata_to_write(options, first.size));
    }
};

} // namespace

extern "C" [[gnu::visibility("default")]] const PictureCodecs* pixelmill_picture_codecs() {
    static const Codecs codecs;
    return &codecs;
}

} // namespace pixelmill
