#include "pictures/codecs/jpeg.hpp"
#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"

#include <jerror.h>

namespace pixelmill {
namespace {

/// The IPTC records among Photoshop's resources: after the label come a name, padded to an even length, and
/// the size.
std::string iptc_within(std::string_view resources) {
    const std::size_t label = resources.find(jpeg::iptc_label);
    if (label == std::string::npos || resources.size() - label <= jpeg::iptc_label.size())
        return {};
    resources.remove_prefix(label + jpeg::iptc_label.size());
    const std::size_t name_bytes = jpeg::rounded_up(unsigned_bytes(resources)[0] + 1, 2);
    if (resources.size() < name_bytes + 4)
        return {};
    return std::string(resources.substr(name_bytes + 4, big_endian_number(resources.substr(name_bytes, 4))));
}

class JpegReader final : public PictureReader {
public:
    JpegReader(std::string_view bytes, PictureReadOptions& options) : options_(options) {
        jpeg_create_decompress(&codec_);
        codec_.client_data = this;
        codec_.errors.emit_message = [](j_common_ptr codec, int level) {
            if (level < 0)
                static_cast<JpegReader*>(codec->client_data)->note_warning(codec);
        };
        jpeg_mem_src(&codec_, unsigned_bytes(bytes), bytes.size());
        for (const int segment : {1, 2, 13})
            jpeg_save_markers(&codec_, JPEG_APP0 + segment, 0xFFFF);
    }

    /// Returns false for the kinds of JPEG that libjpeg lacks.
    bool read_header() {
        try {
            jpeg_read_header(&codec_, TRUE);
        } catch (const Error&) {
            if (codec_.errors.msg_code == JERR_SOF_UNSUPPORTED ||
                codec_.errors.msg_code == JERR_BAD_PRECISION)
                return false;
            if (ended_)
                throw Error("the file is cut short");
            throw;
        }
        size_ = checked_size(codec_.image_width, codec_.image_height);
        read_segments();
        return codec_.data_precision == 8;
    }

    Frame read() override {
        limit_scans();
        Frame frame = codec_.out_color_space == JCS_CMYK ? read_cmyk()
                      : has_usable_planes()              ? read_planes()
                                                         : read_interleaved();
        if (codec_.out_color_space != JCS_CMYK)
            attach_profile(frame, profile_);
        if (codec_.saw_JFIF_marker && codec_.density_unit == 0)
            frame.format.sample_aspect = stated_aspect(codec_.X_density, codec_.Y_density);

        // Phones append videos and further JPEGs.
        const std::string_view rest = byte_view(codec_.src->next_input_byte, codec_.src->bytes_in_buffer);
        note_extra_pictures(rest, info_);
        cut_short_ = ended_ && (!damage_.empty() || codec_.progressive_mode);
        if (!cut_short_ && !damage_.empty())
            options_.warn("it is damaged, and was patched up: " + damage_);
        return frame;
    }

private:
    void note_warning(j_common_ptr codec) {
        const int code = codec->err->msg_code;
        if (code == JWRN_JPEG_EOF)
            ended_ = true;
        else if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
            damage_ = jpeg::latest_message(codec);
    }

    void read_segments() {
        for (auto* segment = codec_.marker_list; segment; segment = segment->next) {
            const std::string_view data = byte_view(segment->data, segment->data_length);
            if (data.starts_with(jpeg::exif_label) && info_.exif.empty())
                info_.exif = data.substr(jpeg::exif_label.size());
            else if (data.starts_with(jpeg::xmp_label) && info_.xmp.empty())
                info_.xmp = data.substr(jpeg::xmp_label.size());
            else if (data.starts_with(jpeg::photoshop_label) && info_.iptc.empty())
                info_.iptc = iptc_within(data);
            else if (data.starts_with("http://ns.adobe.com/xmp/extension/"))
                info_.left_out.insert("extended XMP");
            note_extra_pictures(data, info_);
        }

        JOCTET* profile = nullptr;
        if (unsigned size = 0; jpeg_read_icc_profile(&codec_, &profile, &size))
            profile_ = byte_view(Handle<JOCTET, std::free>(profile).get(), size);

        // EXIF's resolution is preferred, since many programs write 72 or 96 into JFIF whatever the real one
        // is.
        if (codec_.saw_JFIF_marker && codec_.density_unit != 0 && !resolution_in(Exif(info_.exif)))
            info_.resolution =
                make_resolution(codec_.X_density, codec_.Y_density, codec_.density_unit == 2 ? 2.54 : 1);
    }

    /// Each scan of a progressive file costs a pass over the picture but needs only a few bytes, so without a
    /// limit a small file could take very long to decode.
    void limit_scans() {
        progress_.progress_monitor = [](j_common_ptr codec) {
            constexpr int max_scans = 200;
            if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > max_scans)
                throw Error("it has more than the limit of {} scans", max_scans);
        };
        codec_.progress = &progress_;
    }

    /// The device converts YUV planes faster than libjpeg, and they are half the size of RGB.
    [[nodiscard]] bool has_usable_planes() const {
        const jpeg_component_info* planes = codec_.comp_info;
        const auto subsampled = [&](int plane) {
            return planes[plane].h_samp_factor == 1 && planes[plane].v_samp_factor == 1;
        };
        return codec_.jpeg_color_space == JCS_YCbCr && codec_.max_h_samp_factor <= 2 &&
               codec_.max_v_samp_factor <= 2 && subsampled(1) && subsampled(2) &&
               (options_.keep_profile || !differs_from_srgb(profile_));
    }

    Frame read_planes() {
        codec_.raw_data_out = TRUE;
        jpeg_start_decompress(&codec_);
        const int band = codec_.max_v_samp_factor * DCTSIZE;
        // libjpeg writes whole blocks, and does so fastest to aligned rows.
        Frame frame = options_.pool.make(
            {.size = {jpeg::rounded_up(size_.width, 64), jpeg::rounded_up(size_.height, band)},
             .pixels = pixels::planar_yuv(8, codec_.max_h_samp_factor - 1, codec_.max_v_samp_factor - 1),
             .colour = {.matrix = Matrix::bt470bg},
             .chroma_siting = ChromaSiting::centre});
        frame.format.size = size_;

        jpeg::BlockRows blocks;
        for (int number = 0; number * band < size_.height; ++number) {
            for (int plane = 0; plane < 3; ++plane)
                for (int rows = plane == 0 ? band : DCTSIZE, y = 0; y < rows; ++y)
                    blocks.rows.at(plane).at(y) = row_of(frame, number * rows + y, plane);
            jpeg_read_raw_data(&codec_, blocks.planes.data(), band);
        }
        return frame;
    }

    void read_rows(std::uint8_t* samples) {
        jpeg_start_decompress(&codec_);
        for (int y = 0; y < size_.height; ++y) {
            JSAMPROW row = samples + std::ptrdiff_t{y} * size_.width * codec_.output_components;
            jpeg_read_scanlines(&codec_, &row, 1);
        }
    }

    Frame read_interleaved() {
        if (codec_.out_color_space == JCS_UNKNOWN)
            throw Error("its {} channels are neither grey, RGB nor CMYK", codec_.num_components);
        Frame frame = make_interleaved(options_.pool, size_, codec_.num_components, 8);
        read_rows(row_of(frame, 0));
        return frame;
    }

    Frame read_cmyk() {
        std::vector<std::uint8_t> samples(size_.area() * 4);
        read_rows(samples.data());
        return cmyk_to_srgb({.size = size_,
                             .inverted = codec_.saw_Adobe_marker != 0,
                             .samples = samples,
                             .profile = profile_},
                            options_.pool);
    }

    PictureReadOptions& options_;
    jpeg::Codec<jpeg_decompress_struct> codec_;
    jpeg_progress_mgr progress_{};
    Size size_;
    std::string profile_;
    bool ended_ = false; ///< libjpeg has wanted more bytes than there are.
    std::string damage_;
};

} // namespace

std::unique_ptr<PictureReader> open_jpeg_reader(std::string_view bytes, PictureReadOptions& options) {
    auto reader = std::make_unique<JpegReader>(bytes, options);
    return reader->read_header() ? std::move(reader) : nullptr;
}

} // namespace pixelmill
