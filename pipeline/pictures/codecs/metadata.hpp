// Decides which of a picture's metadata is kept. Anything that could show the unfiltered picture is dropped.
#pragma once

#include "pictures/codecs/exif.hpp"
#include "pictures/picture_codecs.hpp"

namespace pixelmill {

/// What a writer stores beside the pixels. Any part may be empty.
struct Metadata {
    Exif exif;
    std::string xmp;
    std::string iptc;
    std::optional<Resolution> resolution;
};

/// The original's metadata without any pictures in it, and corrected to describe an upright picture of this
/// size.
Metadata metadata_to_write(const PictureWriteOptions& options, Size size);

/// Adds to `info.left_out` the gain maps, depth maps and videos that `description` mentions. It is XMP, or
/// the type of an auxiliary picture.
void note_extra_pictures(std::string_view description, PictureInfo& info);

/// The TIFF structure within an EXIF block, which some writers begin with "Exif\0\0" in every format.
std::string_view without_exif_label(std::string_view block);

/// Nothing for values that are absent or absurd.
std::optional<Resolution> make_resolution(double x, double y, double units_per_inch = 1);
std::optional<Resolution> resolution_in(const Exif& exif);

} // namespace pixelmill
