#include "pictures/codecs/heif.hpp"
#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"

namespace pixelmill {
namespace {

/// From 1.21 on, libheif converts to sRGB unless it is told otherwise. `tags` are the container's, or null.
void keep_colours([[maybe_unused]] auto& options, [[maybe_unused]] heif_color_profile_nclx* tags) {
    if constexpr (requires { options.output_image_nclx_profile_passthrough; })
        options.output_image_nclx_profile_passthrough = 1;
    else if constexpr (requires { options.output_image_nclx_profile; })
        options.output_image_nclx_profile = tags;
}

/// Null if the container has none.
heif::ColourTags container_tags(const heif_image_handle& handle) {
    heif_color_profile_nclx* found = nullptr;
    const bool has_tags = heif_image_handle_get_nclx_color_profile(&handle, &found).code == heif_error_Ok;
    return heif::ColourTags(has_tags ? found : nullptr);
}

/// libheif joins the tiles, and applies the crop, the turn and the mirror.
class HeifReader final : public PictureReader {
public:
    HeifReader(std::string_view bytes, PictureReadOptions& options)
        : options_(options), context_(heif::make_context()) {
        heif_context_set_max_decoding_threads(context_.get(), options.threads > 1 ? options.threads : 0);
        heif::require(
            heif_context_read_from_memory_without_copy(context_.get(), bytes.data(), bytes.size(), nullptr));

        ids_.resize(heif_context_get_number_of_top_level_images(context_.get()));
        heif_context_get_list_of_top_level_image_IDs(context_.get(), ids_.data(),
                                                     static_cast<int>(ids_.size()));
        heif_item_id primary = 0;
        heif::require(heif_context_get_primary_image_ID(context_.get(), &primary));
        // The primary picture comes first, unless it is only a thumbnail of another.
        std::stable_partition(ids_.begin(), ids_.end(), [&](heif_item_id id) { return id == primary; });
        if (ids_.empty())
            throw Error("it holds no picture");
        // A gain map by ISO 21496 has this brand, and libheif may list it as a picture.
        if (bytes.substr(0, picture_signature_bytes).find("tmap") != std::string::npos) {
            info_.left_out.insert("a gain map");
            ids_.resize(1);
        }
        info_.frames = ids_.size();
        if (bytes.find("mpvd") != std::string::npos)
            note_extra_pictures(bytes.substr(bytes.find("mpvd"), picture_signature_bytes), info_);

        const heif::ImageHandle handle = handle_of(ids_.front());
        read_metadata(*handle);
        note_auxiliary_pictures(*handle);
    }

    Frame read() override {
        const heif::ImageHandle handle = handle_of(ids_.at(next_++));
        checked_size(heif_image_handle_get_width(handle.get()), heif_image_handle_get_height(handle.get()));
        checked_size(heif_image_handle_get_ispe_width(handle.get()),
                     heif_image_handle_get_ispe_height(handle.get()));
        // This limit also covers its tiles and its alpha, whose sizes were not checked above.
        heif_context_set_maximum_image_size_limit(context_.get(), max_frame_side + 1);

        std::string profile(heif_image_handle_get_raw_color_profile_size(handle.get()), '\0');
        if (!profile.empty())
            heif::require(heif_image_handle_get_raw_color_profile(handle.get(), profile.data()));

        const bool premultiplied = heif_image_handle_is_premultiplied_alpha(handle.get());
        const bool changed_here = premultiplied || (!options_.keep_profile && differs_from_srgb(profile));
        std::optional<Frame> frame = changed_here ? std::nullopt : read_planes(*handle);
        if (!frame)
            frame = read_interleaved(*handle);
        if (premultiplied)
            unpremultiply(*frame);

        if (Colour& colour = frame->format.colour; !profile.empty() && !colour.hdr()) {
            colour.primaries = Primaries::unspecified;
            colour.transfer = Transfer::unspecified;
            attach_profile(*frame, profile);
        }
        return *frame;
    }

private:
    [[nodiscard]] heif::ImageHandle handle_of(heif_item_id id) const {
        return heif::make<heif::ImageHandle>(heif_context_get_image_handle, context_.get(), id);
    }

    void read_metadata(const heif_image_handle& handle) {
        std::vector<heif_item_id> blocks(heif_image_handle_get_number_of_metadata_blocks(&handle, nullptr));
        heif_image_handle_get_list_of_metadata_block_IDs(&handle, nullptr, blocks.data(),
                                                         static_cast<int>(blocks.size()));
        for (const heif_item_id block : blocks) {
            std::string data(heif_image_handle_get_metadata_size(&handle, block), '\0');
            if (data.size() < 4 ||
                heif_image_handle_get_metadata(&handle, block, data.data()).code != heif_error_Ok)
                continue;
            // EXIF begins with the distance to its TIFF header.
            const std::size_t header = std::size_t{4} + big_endian_number(data.substr(0, 4));
            if (heif_image_handle_get_metadata_type(&handle, block) == std::string_view("Exif") &&
                header < data.size())
                info_.exif = without_exif_label(std::string_view(data).substr(header));
            else if (heif_image_handle_get_metadata_content_type(&handle, block) ==
                     std::string_view("application/rdf+xml"))
                info_.xmp = std::move(data);
        }
    }

    void note_auxiliary_pictures(const heif_image_handle& handle) {
        if (heif_image_handle_has_depth_image(&handle))
            info_.left_out.insert("a depth map");
        constexpr int others = LIBHEIF_AUX_IMAGE_FILTER_OMIT_ALPHA | LIBHEIF_AUX_IMAGE_FILTER_OMIT_DEPTH;
        std::vector<heif_item_id> ids(heif_image_handle_get_number_of_auxiliary_images(&handle, others));
        heif_image_handle_get_list_of_auxiliary_image_IDs(&handle, others, ids.data(),
                                                          static_cast<int>(ids.size()));
        for (const heif_item_id id : ids) {
            const auto auxiliary =
                heif::make<heif::ImageHandle>(heif_image_handle_get_auxiliary_image_handle, &handle, id);
            const char* type = nullptr;
            heif::require(heif_image_handle_get_auxiliary_type(auxiliary.get(), &type));
            PictureInfo known;
            note_extra_pictures(type, known);
            std::free(const_cast<char*>(type)); // libheif's function for this has changed its name.
            if (known.left_out.empty())
                info_.left_out.insert("auxiliary pictures, such as mattes");
            info_.left_out.merge(known.left_out);
        }
    }

    /// The container's tags, or else the bitstream's.
    static Colour colour_of(const heif_image_handle& handle, const heif_image& image) {
        heif::ColourTags tags = container_tags(handle);
        if (heif_color_profile_nclx* found = nullptr;
            !tags && heif_image_get_nclx_color_profile(&image, &found).code == heif_error_Ok)
            tags.reset(found);
        if (!tags)
            return {.matrix = Matrix::bt601};
        const bool stated = tags->matrix_coefficients != heif_matrix_coefficients_unspecified;
        return {.matrix = stated ? static_cast<Matrix>(tags->matrix_coefficients) : Matrix::bt601,
                .full_range = tags->full_range_flag != 0,
                .transfer = static_cast<Transfer>(tags->transfer_characteristics),
                .primaries = static_cast<Primaries>(tags->color_primaries)};
    }

    /// The decoder's own planes, which the device converts faster and more exactly than libheif. Nothing if
    /// the device cannot.
    std::optional<Frame> read_planes(const heif_image_handle& handle) {
        const heif::Image image = decode(handle, heif_colorspace_undefined, heif_chroma_undefined);
        VideoFormat format{.size = size_of(*image), .colour = colour_of(handle, *image)};
        std::vector<heif_channel> planes(heif::yuv_planes.begin(), heif::yuv_planes.begin() + 3);
        const heif_chroma chroma = heif_image_get_chroma_format(image.get());
        if (heif_image_get_colorspace(image.get()) == heif_colorspace_RGB) {
            planes = {heif_channel_G, heif_channel_B, heif_channel_R};
            format.colour.matrix = Matrix::rgb;
            format.colour.full_range = true;
        }

        const int depth = heif_image_get_bits_per_pixel_range(image.get(), planes[0]);
        if (chroma == heif_chroma_monochrome) {
            planes.resize(1);
            format.pixels = interleaved_pixels(1, depth);
        } else if (format.colour.matrix == Matrix::rgb) {
            format.pixels = pixels::planar_rgb(depth);
        } else {
            format.pixels = pixels::planar_yuv(depth, chroma != heif_chroma_444, chroma == heif_chroma_420);
            format.chroma_siting = ChromaSiting::centre;
        }
        if (heif_image_has_channel(image.get(), heif_channel_Alpha)) {
            format.pixels.channels[3] = {.plane = static_cast<int>(planes.size()), .step = 1};
            planes.push_back(heif_channel_Alpha);
        }
        if (depth < 8 || depth > 16 || format.colour.matrix > Matrix::bt2020 ||
            (format.colour.matrix == Matrix::rgb && !format.colour.full_range))
            return std::nullopt;
        return copy_planes(*image, format, planes);
    }

    Frame read_interleaved(const heif_image_handle& handle) {
        const bool deep = heif_image_handle_get_luma_bits_per_pixel(&handle) > 8;
        const bool alpha = heif_image_handle_has_alpha_channel(&handle);
        const heif::Image image =
            decode(handle, heif_colorspace_RGB,
                   deep ? (alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE)
                        : (alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB));
        const int depth = heif_image_get_bits_per_pixel_range(image.get(), heif_channel_interleaved);
        const Colour tags = colour_of(handle, *image);
        std::optional<Frame> frame =
            copy_planes(*image,
                        {.size = size_of(*image),
                         .pixels = interleaved_pixels(alpha ? 4 : 3, depth),
                         .colour = {.transfer = tags.transfer, .primaries = tags.primaries}},
                        {heif_channel_interleaved});
        if (!frame || deep != (depth > 8) || depth > 16)
            throw Error("libheif cannot convert its pixels to RGB");
        if (deep)
            frame = with_depth(*frame, 16);
        return *frame;
    }

    static heif::Image decode(const heif_image_handle& handle, heif_colorspace space, heif_chroma chroma) {
        const heif::ColourTags tags = container_tags(handle);
        const Handle<heif_decoding_options, heif_decoding_options_free> defaults(
            heif_decoding_options_alloc());
        heif_decoding_options options = *defaults;
        keep_colours(options, tags.get());
        heif_image* decoded = nullptr;
        const heif_error error = heif_decode_image(&handle, &decoded, space, chroma, &options);
        heif::Image image(decoded);
        heif::require(error);
        return image;
    }

    static Size size_of(const heif_image& image) {
        return checked_size(heif_image_get_primary_width(&image), heif_image_get_primary_height(&image));
    }

    /// Nothing unless each plane has the depth and the size that `format` needs.
    std::optional<Frame> copy_planes(const heif_image& image, const VideoFormat& format,
                                     const std::vector<heif_channel>& channels) {
        Frame frame = options_.pool.make(format);
        for (int plane = 0; plane < static_cast<int>(channels.size()); ++plane) {
            const heif_channel channel = channels[plane];
            int stride = 0;
            const std::uint8_t* samples = heif_image_get_plane_readonly(&image, channel, &stride);
            const int row_bytes =
                heif_image_get_width(&image, channel) * heif_image_get_bits_per_pixel(&image, channel) / 8;
            if (!samples || heif_image_get_bits_per_pixel_range(&image, channel) != format.pixels.depth ||
                row_bytes != frame.planes[plane].stride ||
                heif_image_get_height(&image, channel) != format.pixels.rows(plane, format.size.height))
                return std::nullopt;
            copy_rows(frame, plane, samples, stride, frame.planes[plane].data, row_bytes);
        }
        return frame;
    }

    PictureReadOptions& options_;
    const heif::Context context_;
    std::vector<heif_item_id> ids_; ///< Of the pictures, the primary one first.
    std::size_t next_ = 0;
};

} // namespace

std::unique_ptr<PictureReader> open_heif_reader(std::string_view bytes, PictureReadOptions& options) {
    return std::make_unique<HeifReader>(bytes, options);
}

} // namespace pixelmill
