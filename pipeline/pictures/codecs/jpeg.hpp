// What the reader and the writer of JPEG share.
#pragma once

#include "pictures/codecs/formats.hpp"

#include <cstdio> // libjpeg's header needs it first.

#include <jpeglib.h>

namespace pixelmill::jpeg {

// What the application segments begin with.
inline constexpr std::string_view exif_label("Exif\0\0", 6);
inline constexpr std::string_view xmp_label("http://ns.adobe.com/xap/1.0/\0", 29);
inline constexpr std::string_view photoshop_label("Photoshop 3.0\0", 14);
/// Among Photoshop's resources.
inline constexpr std::string_view iptc_label("8BIM\x04\x04", 6);

inline std::string latest_message(j_common_ptr codec) {
    std::array<char, JMSG_LENGTH_MAX> text{};
    codec->err->format_message(codec, text.data());
    return text.data();
}

/// libjpeg's state for compressing or decompressing, whose errors throw.
template <typename State>
struct Codec : State {
    Codec() : State() {
        this->err = jpeg_std_error(&errors);
        errors.error_exit = [](j_common_ptr codec) { throw Error("{}", latest_message(codec)); };
        errors.output_message = [](j_common_ptr) {};
    }
    Codec(const Codec&) = delete;
    Codec& operator=(const Codec&) = delete;
    ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }

    jpeg_error_mgr errors{};
};

/// The rows of each plane within one row of blocks, as libjpeg's calls for raw data take them.
struct BlockRows {
    BlockRows() = default;
    BlockRows(const BlockRows&) = delete;
    BlockRows& operator=(const BlockRows&) = delete;

    std::array<std::array<JSAMPROW, 2 * DCTSIZE>, 3> rows{};
    std::array<JSAMPARRAY, 3> planes{rows[0].data(), rows[1].data(), rows[2].data()};
};

inline int rounded_up(int length, int step) {
    return (length + step - 1) / step * step;
}

} // namespace pixelmill::jpeg
