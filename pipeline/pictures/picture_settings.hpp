#pragma once

#include "pictures/picture_codecs.hpp"

#include <map>

namespace pixelmill {

/// Whether `-x KEY=...` is one of the settings for pictures.
bool is_picture_setting(const std::string& key);

/// Reads options whose keys are all picture settings. Throws UsageError for a wrong value.
PictureSettings parse_picture_settings(const std::map<std::string, std::string>& options);

/// The pixels and colours nearest to `offered` that a format's writer takes.
VideoFormat fit_picture(const VideoFormat& offered, PictureFormat format, const PictureSettings& settings);

} // namespace pixelmill
