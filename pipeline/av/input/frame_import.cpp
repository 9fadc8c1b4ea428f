#include "av/input/frame_import.hpp"

#include "av/hdr_metadata.hpp"
#include "av/input/container_crop.hpp"
#include "av/input/decoder_memory.hpp"
#include "av/input/extra_layers.hpp"
#include "av/libav_versions.hpp"
#include "av/pixel_layout.hpp"
#include "core/error.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
#include <libavutil/stereo3d.h>
}

#include <algorithm>

namespace pixelmill {
namespace {

std::string_view frame_data(const AVFrame& frame, AVFrameSideDataType type) {
    const AVFrameSideData* entry = av_frame_get_side_data(&frame, type);
    return entry ? std::string_view(reinterpret_cast<const char*>(entry->data), entry->size) : "";
}

/// GIFs and paletted PNGs are mostly opaque, and then their outputs need no alpha.
AVPixelFormat importable_format(const AVFrame& frame) {
    if (frame.format == AV_PIX_FMT_PAL8) {
        const auto* palette = reinterpret_cast<const std::uint32_t*>(frame.data[1]);
        std::array<bool, 256> used{};
        for (std::ptrdiff_t y = 0; y < frame.height; ++y)
            for (int x = 0; x < frame.width; ++x)
                used[frame.data[0][y * frame.linesize[0] + x]] = true;
        for (std::size_t i = 0; i < used.size(); ++i)
            if (used[i] && palette[i] >> 24 != 0xFF)
                return AV_PIX_FMT_RGBA;
        return AV_PIX_FMT_RGB24;
    }
    return nearest_with_layout(static_cast<AVPixelFormat>(frame.format));
}

bool rows_are_readable(const AVFrame& frame, const PixelFormat& layout) {
    for (int plane = 0; plane < layout.plane_count(); ++plane)
        if (frame.linesize[plane] < layout.row_bytes(plane, frame.width) ||
            frame.linesize[plane] % layout.sample_bytes() != 0 ||
            reinterpret_cast<std::uintptr_t>(frame.data[plane]) % layout.sample_bytes() != 0)
            return false;
    return true;
}

/// Where swscale has resampled the chroma, as for 4:1:1, its bicubic taps reach two of the old samples each
/// way. The third allows for the pixels that shared a sample.
Size colour_spread_of(AVPixelFormat decoded, const PixelFormat& imported) {
    const AVPixFmtDescriptor& from = *av_pix_fmt_desc_get(decoded);
    const auto spread = [](int old_shift, int shift) { return old_shift == shift ? 0 : 3 << old_shift; };
    return {spread(from.log2_chroma_w, imported.chroma_shift_x),
            spread(from.log2_chroma_h, imported.chroma_shift_y)};
}

Matrix matrix_of(const AVFrame& frame) {
    switch (frame.colorspace) {
    case AVCOL_SPC_BT709:
    case AVCOL_SPC_FCC:
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M:
    case AVCOL_SPC_SMPTE240M:
    case AVCOL_SPC_YCGCO:
    case AVCOL_SPC_BT2020_NCL:
        return static_cast<Matrix>(frame.colorspace);
    case AVCOL_SPC_BT2020_CL:
        return Matrix::bt2020;
    default:
        return frame.color_primaries == AVCOL_PRI_BT2020 ? Matrix::bt2020
                                                         : customary_matrix({frame.width, frame.height});
    }
}

/// The bitstream's tag, or else the container's. H.273 has 2 for "unspecified", and reserves 0 and 3.
int stated_tag(int bitstream, int container) {
    for (const int tag : {bitstream, container})
        if (tag == 1 || tag > 3)
            return tag;
    return 2;
}

/// The bitstream's siting, or else the container's, or else that of H.264 and MPEG-2.
ChromaSiting stated_siting(const AVFrame& frame, const AVCodecParameters& codec) {
    for (const AVChromaLocation location : {frame.chroma_location, codec.chroma_location})
        if (location >= AVCHROMA_LOC_LEFT && location <= AVCHROMA_LOC_BOTTOM)
            return static_cast<ChromaSiting>(location - AVCHROMA_LOC_LEFT);
    return ChromaSiting::left;
}

/// Adds the container's crop to what the decoder has left undone: the left and top of a hardware frame.
/// Returns the size that remains.
Size add_container_crop(AVFrame& frame, const Track& track) {
    const auto remaining = [&] {
        return Size{frame.width - static_cast<int>(frame.crop_left + frame.crop_right),
                    frame.height - static_cast<int>(frame.crop_top + frame.crop_bottom)};
    };
    // The container's crop holds only for the size that it states. The bitstream may change size midway.
    if (remaining() == Size{track.codec->width, track.codec->height}) {
        const CropMargins crop = container_crop(track);
        frame.crop_top += crop.top;
        frame.crop_bottom += crop.bottom;
        frame.crop_left += crop.left;
        frame.crop_right += crop.right;
    }
    return remaining();
}

/// Crops with no copy. A corner that would split a chroma sample or swap the fields moves left or up.
void apply_crop(AVFrame& frame, const VideoFormat& format) {
    const auto align = [](std::size_t& before, std::size_t& after, int shift) {
        const std::size_t excess = before % (1U << shift);
        before -= excess;
        after += excess;
    };
    align(frame.crop_left, frame.crop_right, format.pixels.chroma_shift_x);
    align(frame.crop_top, frame.crop_bottom,
          format.pixels.chroma_shift_y + (format.field_order != FieldOrder::progressive ? 1 : 0));
    check(av_frame_apply_cropping(&frame, AV_FRAME_CROP_UNALIGNED), "cannot crop", "a frame");
}

/// The nearest of the eight orientations to a display matrix, which takes (x, y) to (ax + cy, bx + dy).
std::optional<Orientation> matrix_orientation(std::string_view bytes) {
    std::array<std::int32_t, 9> matrix{};
    if (bytes.size() < sizeof matrix)
        return std::nullopt;
    std::memcpy(matrix.data(), bytes.data(), sizeof matrix);
    const std::int64_t a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
    if (std::abs(a) >= std::abs(b))
        return Orientation{.mirror_x = a < 0, .mirror_y = d < 0};
    return Orientation{.transpose = true, .mirror_x = c < 0, .mirror_y = b < 0};
}

/// The WebP and TIFF decoders, which serve pipes and URLs, leave EXIF's orientation in the metadata.
std::optional<Orientation> tagged_orientation(const AVFrame& frame) {
    const AVDictionaryEntry* entry = av_dict_get(frame.metadata, "Orientation", nullptr, 0);
    return exif_orientation(entry ? std::strtol(entry->value, nullptr, 10) : 0);
}

} // namespace

FrameImporter::FrameImporter(Track track, std::string name, VideoFormat earlier)
    : track_(std::move(track)), name_(std::move(name)), format_(std::move(earlier)) {}

Frame FrameImporter::import(OwnedFrame decoded, FrameProperties properties) {
    require_frame_size({decoded->width, decoded->height}, name_);
    require_supported_colours(track_, *decoded, name_);
    const Size size = add_container_crop(*decoded, track_);
    if (is_jpeg_format(static_cast<AVPixelFormat>(decoded->format)))
        decoded->color_range = AVCOL_RANGE_JPEG;

    const AVPixelFormat pixels = importable_format(*decoded);
    const PixelFormat layout = layout_of(pixels).value();
    const Size colour_spread = colour_spread_of(static_cast<AVPixelFormat>(decoded->format), layout);
    OwnedFrame original;
    if (pixels != decoded->format || !rows_are_readable(*decoded, layout))
        original = std::exchange(decoded, repacker_.repack(*decoded, pixels));
    if (original && (original->format == pixels || size != Size{original->width, original->height}))
        original.reset();

    // A picture of an intra-only codec, or one of a new size, takes over no tags from earlier pictures.
    if (size != format_.size || codec_is(track_.codec->codec_id, AV_CODEC_PROP_INTRA_ONLY))
        format_ = {.size = size, .colour = {.icc_profile = format_.colour.icc_profile}};
    format_.pixels = layout;
    format_.colour_spread = colour_spread;
    format_.original_pixels.reset();
    if (original)
        format_.original_pixels = without_implied_range(static_cast<AVPixelFormat>(original->format));
    note_extra_layers(track_, *decoded, format_.extra_layers);
    update_colour(*decoded);
    update_geometry(*decoded);
    update_spatial_tags(*decoded);
    apply_crop(*decoded, format_);

    properties.decoded_at = std::chrono::system_clock::now();

    Frame frame{.format = format_, .properties = properties};
    if (const std::string_view captions = frame_data(*decoded, AV_FRAME_DATA_A53_CC); !captions.empty())
        frame.side_data.captions = std::make_shared<const std::string>(captions);
    for (int plane = 0; plane < layout.plane_count(); ++plane)
        frame.planes[plane] = {.data = decoded->data[plane], .stride = decoded->linesize[plane]};
    frame.memory = DecoderMemory::behind(*decoded);
    if (!frame.memory)
        frame.memory = std::make_shared<DecodedMemory>(std::move(decoded));
    if (original)
        frame.original = std::make_shared<DecodedMemory>(std::move(original));
    return frame;
}

void FrameImporter::update_colour(const AVFrame& frame) {
    Colour& colour = format_.colour;
    const PixelFormat::Model model = format_.pixels.model;
    colour.matrix = model == PixelFormat::Model::rgb ? Matrix::rgb : matrix_of(frame);
    colour.full_range = model == PixelFormat::Model::rgb || frame.color_range == AVCOL_RANGE_JPEG ||
                        (model == PixelFormat::Model::grey && frame.color_range != AVCOL_RANGE_MPEG);
    colour.transfer = static_cast<Transfer>(stated_tag(frame.color_trc, track_.codec->color_trc));
    colour.primaries =
        static_cast<Primaries>(stated_tag(frame.color_primaries, track_.codec->color_primaries));

    format_.chroma_siting =
        format_.pixels.subsampled() ? stated_siting(frame, *track_.codec) : ChromaSiting::left;

    if (!colour.hdr()) {
        colour.mastering.reset();
        colour.light_level.reset();
    } else {
        // The first value holds: the container's and the bitstream's differ in their rounding.
        for (const auto bytes : {frame_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA),
                                 track_.side_data_bytes(AV_PKT_DATA_MASTERING_DISPLAY_METADATA)})
            if (!colour.mastering)
                colour.mastering = read_mastering_display(bytes);
        for (const auto bytes : {frame_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL),
                                 track_.side_data_bytes(AV_PKT_DATA_CONTENT_LIGHT_LEVEL)})
            if (!colour.light_level)
                colour.light_level = read_light_level(bytes);
    }

    std::string_view profile = frame_data(frame, AV_FRAME_DATA_ICC_PROFILE);
    if (profile.empty())
        profile = track_.side_data_bytes(AV_PKT_DATA_ICC_PROFILE);
    if (profile.empty())
        colour.icc_profile.reset();
    else if (!colour.icc_profile || *colour.icc_profile != profile)
        colour.icc_profile = std::make_shared<const std::string>(profile);
}

void FrameImporter::update_geometry(const AVFrame& frame) {
    const AVRational aspect =
        is_positive(track_.sample_aspect) ? track_.sample_aspect : frame.sample_aspect_ratio;
    if (is_positive(aspect))
        av_reduce(&format_.sample_aspect.num, &format_.sample_aspect.den, aspect.num, aspect.den, INT_MAX);

    for (const auto& stated :
         {matrix_orientation(frame_data(frame, AV_FRAME_DATA_DISPLAYMATRIX)), tagged_orientation(frame),
          matrix_orientation(track_.side_data_bytes(AV_PKT_DATA_DISPLAYMATRIX))})
        if (stated)
            format_.orientation = *stated;

    // Broadcasts flag single frames of interlaced video as progressive.
    if (const FieldOrder order = stated_field_order(frame); order != FieldOrder::progressive)
        format_.field_order = order;
}

void FrameImporter::update_spatial_tags(const AVFrame& frame) {
    SpatialTags& tags = format_.spatial;
    tags.projection = track_.side_data_bytes(AV_PKT_DATA_SPHERICAL);
    // The second view of multiview video is not decoded, so its stereo tag would be wrong.
    for (const auto bytes :
         {track_.side_data_bytes(AV_PKT_DATA_STEREO3D), frame_data(frame, AV_FRAME_DATA_STEREO3D)})
        if (tags.stereo.empty() && !format_.extra_layers.second_view &&
            struct_from<AVStereo3D>(bytes).type != AV_STEREO3D_2D)
            tags.stereo = bytes;
}

FieldOrder FrameImporter::stated_field_order(const AVFrame& frame) const {
    const AVCodecID codec = track_.codec->codec_id;
    if (one_of(codec, {AV_CODEC_ID_PNG, AV_CODEC_ID_APNG, AV_CODEC_ID_GIF}))
        return FieldOrder::progressive; // Their interlacing only reorders the stored rows.
    if (const FieldOrder order = field_order_of(frame);
        order != FieldOrder::progressive || !always_lossless(codec))
        return order;

    // Most lossless codecs leave it to the container.
    const AVFieldOrder container = track_.codec->field_order;
    if (container == AV_FIELD_TT || container == AV_FIELD_TB)
        return FieldOrder::top_first;
    return container == AV_FIELD_BB || container == AV_FIELD_BT ? FieldOrder::bottom_first
                                                                : FieldOrder::progressive;
}

} // namespace pixelmill
