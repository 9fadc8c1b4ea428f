// A side input is what a filter's picture argument names: a picture, a video, a URL or another stream.
#pragma once

#include "core/frame.hpp"
#include "filter/filter.hpp"

#include <stop_token>

namespace pixelmill {

struct SideInputAddress {
    enum class Kind {
        file,
        url, ///< Also a /dev/video* camera and `test:`.
        stream,
    };

    Kind kind = Kind::file;
    std::string location; ///< A path, a URL with its secrets, or a stream's name.
    bool loop = false;

    /// What a value of a picture argument names. Relative paths start at `folder`.
    static SideInputAddress of(std::string_view value, const std::filesystem::path& folder = {});
    /// For messages. It holds nothing of a URL.
    [[nodiscard]] std::string shown() const;
    auto operator<=>(const SideInputAddress&) const = default; // NOLINT(modernize-use-nullptr)
};

/// What the filter's value for `key` names, if that is a picture argument: one input, or several for a list.
/// Only the driver knows the types of a kernel's arguments, so an undeclared one counts if its value is a
/// URL, a stream or an existing file.
std::vector<SideInputAddress> side_inputs_of(const Filter& filter, const std::string& key);
std::vector<SideInputAddress> side_inputs_of(const Chain& chain);

/// An open side input. Thread-safe.
class SideInput {
public:
    enum class Kind {
        still,
        recorded, ///< Its frames are aligned with the main input's by their times.
        live,     ///< It gives the frame that has arrived last, or "no signal".
    };

    virtual ~SideInput() = default;

    [[nodiscard]] virtual Kind kind() const = 0;
    /// The format to plan for: that of the frame that it has now.
    [[nodiscard]] virtual VideoFormat format() const = 0;
    /// The frame for the main input's frame at `time`. After `stop` it may be any frame. Throws Error.
    virtual Frame frame_at(Time time, const std::stop_token& stop) = 0;
};

/// Opens a side input, or returns the one that is open already. Thread-safe. Throws Error.
using SideInputOpener = std::function<std::shared_ptr<SideInput>(const SideInputAddress&)>;

/// An opener for plans that are only tried out. It gives a file's first frame, and "no signal" for the rest,
/// so it connects to nothing.
SideInputOpener stand_in_opener(PictureLoader load_picture);

} // namespace pixelmill
