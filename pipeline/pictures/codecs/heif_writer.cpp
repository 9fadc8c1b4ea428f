#include "pictures/codecs/heif.hpp"
#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"

namespace pixelmill {
namespace {

// The two encoders have different scales.
constexpr int default_heic_quality = 60;
constexpr int default_avif_quality = 80;

class HeifWriter final : public PictureWriter {
public:
    HeifWriter(const PictureWriteOptions& options, Metadata metadata)
        : avif_(options.format == PictureFormat::avif), metadata_(std::move(metadata)),
          context_(heif::make_context()) {
        const heif_compression_format codec = avif_ ? heif_compression_AV1 : heif_compression_HEVC;
        if (!heif_have_encoder_for_format(codec))
            throw Error("libheif has no encoder for {}; install its plugin for {}", name_of(options.format),
                        avif_ ? "libaom" : "x265");
        encoder_ = heif::make<Encoder>(heif_context_get_encoder_for_format, context_.get(), codec);
        heif::require(heif_encoder_set_lossy_quality(
            encoder_.get(),
            options.settings.quality.value_or(avif_ ? default_avif_quality : default_heic_quality)));
        heif::require(heif_encoder_set_lossless(encoder_.get(), options.settings.lossless));

        // The defaults take many times as long. Each encoder knows only some of these parameters, so errors
        // are ignored.
        heif_encoder_set_parameter(encoder_.get(), "preset", "veryfast");
        heif_encoder_set_parameter_integer(encoder_.get(), "speed", 8);
        heif_encoder_set_parameter_integer(encoder_.get(), "threads", std::min(options.threads, 16));
    }

    void add(const Frame& frame) override {
        const PixelFormat& pixels = frame.format.pixels;
        heif_encoder_set_parameter(encoder_.get(), "chroma",
                                   pixels.chroma_shift_y   ? "420"
                                   : pixels.chroma_shift_x ? "422"
                                                           : "444");
        const heif::ColourTags tags = tags_of(frame.format.colour);
        // Before 1.15.2, libheif gives 10-bit AV1 the profile of 12 bits, at which libaom aborts.
        const bool needs_12_bits = avif_ && pixels.depth > 8 && heif_get_version_number() < 0x010F0200;
        const heif::Image image = image_of(needs_12_bits ? with_depth(frame, 12) : frame);
        heif::require(heif_image_set_nclx_color_profile(image.get(), tags.get()));
        if (frame.format.colour.icc_profile)
            if (const std::string profile = profile_to_store(frame.format); !profile.empty())
                heif::require(
                    heif_image_set_raw_color_profile(image.get(), "prof", profile.data(), profile.size()));

        // Without these, libheif leaves the tags out, and readers must guess the matrix and the range.
        const Handle<heif_encoding_options, heif_encoding_options_free> options(
            heif_encoding_options_alloc());
        options->output_nclx_profile = tags.get();
        options->save_two_colr_boxes_when_ICC_and_nclx_available = 1;
        options->macOS_compatibility_workaround_no_nclx_profile = 0;
        const auto handle = heif::make<heif::ImageHandle>(heif_context_encode_image, context_.get(),
                                                          image.get(), encoder_.get(), options.get());
        add_metadata(*handle, std::exchange(metadata_, {}));
    }

    std::string finish() override {
        std::string bytes;
        heif_writer writer{.writer_api_version = 1};
        writer.write = [](heif_context*, const void* data, std::size_t size, void* to) {
            static_cast<std::string*>(to)->append(byte_view(data, size));
            return heif_error{heif_error_Ok, heif_suberror_Unspecified, ""};
        };
        heif::require(heif_context_write(context_.get(), &writer, &bytes));
        return bytes;
    }

private:
    using Encoder = Handle<heif_encoder, heif_encoder_release>;

    /// Colour tags that are unspecified stay so if there is an ICC profile. Otherwise they are set to sRGB.
    static heif::ColourTags tags_of(const Colour& colour) {
        const bool srgb = !colour.icc_profile;
        const Primaries primaries =
            srgb && colour.primaries == Primaries::unspecified ? Primaries::bt709 : colour.primaries;
        const Transfer transfer =
            srgb && colour.transfer == Transfer::unspecified ? Transfer::srgb : colour.transfer;
        heif::ColourTags tags(heif_nclx_color_profile_alloc());
        heif_nclx_color_profile_set_color_primaries(tags.get(), static_cast<std::uint16_t>(primaries));
        heif_nclx_color_profile_set_transfer_characteristics(tags.get(),
                                                             static_cast<std::uint16_t>(transfer));
        heif_nclx_color_profile_set_matrix_coefficients(tags.get(),
                                                        static_cast<std::uint16_t>(colour.matrix));
        tags->full_range_flag = colour.full_range;
        return tags;
    }

    /// Planar RGB is passed as YUV with the identity matrix.
    static heif::Image image_of(const Frame& frame) {
        const auto& [size, pixels] = std::tie(frame.format.size, frame.format.pixels);
        auto image =
            heif::make<heif::Image>(heif_image_create, size.width, size.height, heif_colorspace_YCbCr,
                                    pixels.chroma_shift_y   ? heif_chroma_420
                                    : pixels.chroma_shift_x ? heif_chroma_422
                                                            : heif_chroma_444);
        for (int plane = 0; plane < pixels.plane_count(); ++plane) {
            const heif_channel channel = heif::yuv_planes.at(plane);
            heif::require(heif_image_add_plane(image.get(), channel,
                                               pixels.row_bytes(plane, size.width) / pixels.sample_bytes(),
                                               pixels.rows(plane, size.height), pixels.depth));
            int stride = 0;
            std::uint8_t* samples = heif_image_get_plane(image.get(), channel, &stride);
            copy_rows(frame, plane, frame.planes[plane].data, frame.planes[plane].stride, samples, stride);
        }
        return image;
    }

    void add_metadata(const heif_image_handle& handle, const Metadata& metadata) {
        if (const std::string exif = metadata.exif.bytes(); !exif.empty())
            heif::require(heif_context_add_exif_metadata(context_.get(), &handle, exif.data(),
                                                         static_cast<int>(exif.size())));
        if (const std::string& xmp = metadata.xmp; !xmp.empty())
            heif::require(heif_context_add_XMP_metadata(context_.get(), &handle, xmp.data(),
                                                        static_cast<int>(xmp.size())));
    }

    const bool avif_;
    Metadata metadata_;
    const heif::Context context_;
    Encoder encoder_;
};

} // namespace

std::unique_ptr<PictureWriter> open_heif_writer(const PictureWriteOptions& options,
                                                const Metadata& metadata) {
    return std::make_unique<HeifWriter>(options, metadata);
}

} // namespace pixelmill
