#pragma once

#include <string_view>

namespace pixelmill {

/// Whether a value in a file's metadata may hold a picture, which would not have been filtered. It may if it
/// contains the start of a JPEG or PNG file, or a good deal of base64 or hexadecimal.
///
/// Behind a mask, a picture that slips through shows what the mask hides. So with `masked` the answer is also
/// yes for anything that is not short, ordinary text.
bool may_hold_picture(std::string_view bytes, bool masked);

} // namespace pixelmill
