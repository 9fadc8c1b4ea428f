#include "pictures/codecs/profiles.hpp"
#include "pictures/codecs/samples.hpp"
#include "pictures/codecs/tiff_file.hpp"

namespace pixelmill {
namespace {

class TiffWriter final : public PictureWriter {
public:
    TiffWriter(const PictureWriteOptions& options, Metadata metadata)
        : settings_(options.settings), metadata_(std::move(metadata)), file_(metadata_.exif.big_endian()) {}

    void add(const Frame& frame) override {
        describe(frame.format);
        if (std::exchange(first_page_, false))
            add_metadata();

        std::vector<std::uint8_t> row; // libtiff changes the rows that it is given.
        for (int y = 0; y < frame.format.size.height; ++y) {
            row.assign(row_of(frame, y),
                       row_of(frame, y) + frame.format.pixels.row_bytes(0, frame.format.size.width));
            file_.require(TIFFWriteScanline(file_.get(), row.data(), y, 0) == 1);
        }
        file_.require(TIFFWriteDirectory(file_.get()));
    }

    std::string finish() override { return std::move(file_.written()); }

private:
    void describe(const VideoFormat& format) {
        const PixelFormat& pixels = format.pixels;
        file_.set(TIFFTAG_IMAGEWIDTH, format.size.width);
        file_.set(TIFFTAG_IMAGELENGTH, format.size.height);
        file_.set(TIFFTAG_BITSPERSAMPLE, pixels.depth);
        file_.set(TIFFTAG_SAMPLESPERPIXEL, channel_count(pixels));
        file_.set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        file_.set(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
        file_.set(TIFFTAG_PHOTOMETRIC,
                  pixels.model == PixelFormat::Model::rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
        if (const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA; pixels.has_alpha())
            file_.set(TIFFTAG_EXTRASAMPLES, 1, &alpha);
        file_.set(TIFFTAG_ROWSPERSTRIP, std::max(1, (1 << 18) / pixels.row_bytes(0, format.size.width)));

        constexpr std::array schemes{COMPRESSION_PACKBITS, COMPRESSION_NONE, COMPRESSION_LZW,
                                     COMPRESSION_ADOBE_DEFLATE};
        const int scheme = schemes.at(static_cast<std::size_t>(settings_.tiff_compression));
        file_.set(TIFFTAG_COMPRESSION, scheme);
        if (scheme == COMPRESSION_LZW || scheme == COMPRESSION_ADOBE_DEFLATE)
            file_.set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);

        set_bytes(TIFFTAG_ICCPROFILE, profile_to_store(format));
        if (const auto& resolution = metadata_.resolution) {
            file_.set(TIFFTAG_XRESOLUTION, resolution->x);
            file_.set(TIFFTAG_YRESOLUTION, resolution->y);
            file_.set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
        }
    }

    /// An EXIF block is a TIFF file, with offsets that count from its header. So if its body is written right
    /// after this file's header, those offsets stay valid, and the first page can point to its directories.
    void add_metadata() {
        set_bytes(TIFFTAG_XMLPACKET, metadata_.xmp);
        for (const std::uint16_t tag :
             {TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE, TIFFTAG_MODEL, TIFFTAG_SOFTWARE,
              TIFFTAG_DATETIME, TIFFTAG_ARTIST, TIFFTAG_HOSTCOMPUTER, TIFFTAG_COPYRIGHT})
            if (const auto text = metadata_.exif.text({Exif::Directory::main, tag}))
                file_.set(tag, text->c_str());

        const std::string block = metadata_.exif.bytes();
        const Exif placed(block);
        const std::uint64_t photo = placed.offset_of(Exif::Directory::photo);
        const std::uint64_t gps = placed.offset_of(Exif::Directory::gps);
        if (photo != 0 || gps != 0)
            file_.written().append(block, file_.written().size());
        if (photo != 0)
            file_.set(TIFFTAG_EXIFIFD, photo);
        if (gps != 0)
            file_.set(TIFFTAG_GPSIFD, gps);
    }

    void set_bytes(std::uint32_t tag, const std::string& bytes) {
        if (!bytes.empty())
            file_.set(tag, static_cast<std::uint32_t>(bytes.size()), bytes.data());
    }

    const PictureSettings settings_;
    const Metadata metadata_;
    TiffFile file_;
    bool first_page_ = true;
};

} // namespace

std::unique_ptr<PictureWriter> open_tiff_writer(const PictureWriteOptions& options,
                                                const Metadata& metadata) {
    return std::make_unique<TiffWriter>(options, metadata);
}

} // namespace pixelmill
