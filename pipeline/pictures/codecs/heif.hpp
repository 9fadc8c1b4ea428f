// What the reader and the writer of HEIC and AVIF share.
#pragma once

#include "core/text.hpp"
#include "pictures/codecs/formats.hpp"

#include <libheif/heif.h>

namespace pixelmill::heif {

using Context = Handle<heif_context, heif_context_free>;
using ImageHandle = Handle<heif_image_handle, heif_image_handle_release>;
using Image = Handle<heif_image, heif_image_release>;
using ColourTags = Handle<heif_color_profile_nclx, heif_nclx_color_profile_free>;

inline void require(const heif_error& error) {
    if (error.code != heif_error_Ok)
        throw Error("{}", trimmed(split(error.message, '\n').at(0)));
}

/// Calls a function of libheif that returns a new object through its last argument.
template <typename Owner, typename Function, typename... Arguments>
Owner make(Function function, Arguments... arguments) {
    typename Owner::pointer made = nullptr;
    const heif_error error = function(arguments..., &made);
    Owner owner(made);
    require(error);
    return owner;
}

inline Context make_context() {
    static const heif_error started = heif_init(nullptr); // It loads the plugins that hold the codecs.
    std::ignore = started; // A codec that is missing is reported where it is needed.
    return Context(heif_context_alloc());
}

/// libheif's names for the planes of a frame, in their order.
inline constexpr std::array yuv_planes{heif_channel_Y, heif_channel_Cb, heif_channel_Cr, heif_channel_Alpha};

} // namespace pixelmill::heif
