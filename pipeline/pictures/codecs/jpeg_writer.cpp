#include "pictures/codecs/jpeg.hpp"
#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"

#include <cstring>

namespace pixelmill {
namespace {

constexpr int default_jpeg_quality = 90;
constexpr std::size_t max_segment_bytes = 65533;

/// Collects libjpeg's output in a string.
struct JpegDestination : jpeg_destination_mgr {
    JpegDestination() : jpeg_destination_mgr() {
        init_destination = [](j_compress_ptr codec) { of(codec).grow(); };
        empty_output_buffer = [](j_compress_ptr codec) -> boolean {
            of(codec).grow();
            return TRUE;
        };
        term_destination = [](j_compress_ptr codec) {
            of(codec).bytes.resize(of(codec).bytes.size() - codec->dest->free_in_buffer);
        };
    }

    static JpegDestination& of(j_compress_ptr codec) { return *static_cast<JpegDestination*>(codec->dest); }

    void grow() {
        const std::size_t used = bytes.size();
        free_in_buffer = std::max<std::size_t>(used, 1 << 18);
        bytes.resize(used + free_in_buffer);
        next_output_byte = reinterpret_cast<JOCTET*>(bytes.data() + used);
    }

    std::string bytes;
};

class JpegWriter final : public PictureWriter {
public:
    JpegWriter(const PictureWriteOptions& options, Metadata metadata)
        : options_(options), metadata_(std::move(metadata)) {
        jpeg_create_compress(&codec_);
        codec_.dest = &destination_;
    }

    void add(const Frame& frame) override {
        describe(frame.format);
        jpeg_start_compress(&codec_, TRUE);
        write_metadata(profile_to_store(frame.format));
        write_planes(frame);
        jpeg_finish_compress(&codec_);
    }

    std::string finish() override { return std::move(destination_.bytes); }

private:
    void describe(const VideoFormat& format) {
        codec_.image_width = format.size.width;
        codec_.image_height = format.size.height;
        codec_.input_components = format.pixels.plane_count();
        codec_.in_color_space = codec_.input_components == 1 ? JCS_GRAYSCALE : JCS_YCbCr;
        jpeg_set_defaults(&codec_);
        jpeg_set_quality(&codec_, options_.settings.quality.value_or(default_jpeg_quality), TRUE);
        codec_.optimize_coding = options_.settings.compression_level > 0;
        codec_.raw_data_in = TRUE;
        codec_.comp_info[0].h_samp_factor = 1 << format.pixels.chroma_shift_x;
        codec_.comp_info[0].v_samp_factor = 1 << format.pixels.chroma_shift_y;

        if (const auto& resolution = metadata_.resolution) {
            codec_.density_unit = 1;
            codec_.X_density = std::lround(resolution->x);
            codec_.Y_density = std::lround(resolution->y);
        } else {
            const Rational aspect = stated_aspect(format.sample_aspect.num, format.sample_aspect.den);
            codec_.X_density = aspect.num;
            codec_.Y_density = aspect.den;
        }
    }

    void write_metadata(std::string_view profile) {
        if (jpeg::exif_label.size() + metadata_.exif.bytes().size() > max_segment_bytes)
            metadata_.exif.erase_if(
                [](Exif::Tag tag, const Exif::Value&) { return tag == Exif::maker_note; });
        write_segment(1, "EXIF", jpeg::exif_label, metadata_.exif.bytes());
        write_segment(1, "XMP", jpeg::xmp_label, metadata_.xmp);
        if (!profile.empty())
            jpeg_write_icc_profile(&codec_, unsigned_bytes(profile), profile.size());

        // The resource has an empty name, and is padded to an even length.
        const std::string& iptc = metadata_.iptc;
        write_segment(13, "IPTC",
                      fmt::format("{}{}{}{}", jpeg::photoshop_label, jpeg::iptc_label, big_endian_bytes(0, 2),
                                  big_endian_bytes(iptc.size())),
                      iptc + std::string(iptc.size() % 2, '\0'));
    }

    void write_segment(int number, std::string_view name, std::string_view label, const std::string& data) {
        const std::string segment = std::string(label) + data;
        if (segment.size() > max_segment_bytes)
            options_.warn(fmt::format("the {} is too long for a JPEG, so it is left out", name));
        else if (!data.empty())
            jpeg_write_marker(&codec_, JPEG_APP0 + number, unsigned_bytes(segment), segment.size());
    }

    /// libjpeg reads whole blocks, so the last row and column are repeated to fill them.
    void write_planes(const Frame& frame) {
        const auto& [size, pixels] = std::tie(frame.format.size, frame.format.pixels);
        const int band = DCTSIZE << pixels.chroma_shift_y;
        const std::size_t padded_width = jpeg::rounded_up(size.width, DCTSIZE);
        std::vector<JSAMPLE> padded(padded_width * 3 * band);

        jpeg::BlockRows blocks;
        for (int number = 0; number * band < size.height; ++number) {
            JSAMPLE* spare = padded.data();
            for (int plane = 0; plane < codec_.num_components; ++plane) {
                const int width = pixels.row_bytes(plane, size.width);
                const int last_row = pixels.rows(plane, size.height) - 1;
                for (int rows = plane == 0 ? band : DCTSIZE, y = 0; y < rows; ++y) {
                    JSAMPROW row = row_of(frame, std::min(number * rows + y, last_row), plane);
                    if (width % DCTSIZE != 0) {
                        std::memcpy(spare, row, width);
                        std::memset(spare + width, row[width - 1], DCTSIZE - width % DCTSIZE);
                        row = std::exchange(spare, spare + padded_width);
                    }
                    blocks.rows.at(plane).at(y) = row;
                }
            }
            jpeg_write_raw_data(&codec_, blocks.planes.data(), band);
        }
    }

    const PictureWriteOptions options_;
    Metadata metadata_;
    JpegDestination destination_;
    jpeg::Codec<jpeg_compress_struct> codec_;
};

} // namespace

std::unique_ptr<PictureWriter> open_jpeg_writer(const PictureWriteOptions& options,
                                                const Metadata& metadata) {
    return std::make_unique<JpegWriter>(options, metadata);
}

} // namespace pixelmill
