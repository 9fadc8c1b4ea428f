#pragma once

#include "core/sink.hpp"
#include "pictures/picture_codecs.hpp"

namespace pixelmill {

/// Where encoded picture files go. None appears under its name before `commit`.
class PictureStore {
public:
    virtual ~PictureStore() = default;

    /// Whether it takes a file for each frame, rather than one in all.
    [[nodiscard]] virtual bool numbered() const = 0;
    /// Throws Error.
    virtual void add(std::string_view file) = 0;
    virtual void commit() = 0;
};

struct PictureSinkOptions {
    std::string name; ///< For messages.
    PictureFormat format = PictureFormat::png;
    PictureSettings settings;
    bool masked = false; ///< A filter hides areas, which no metadata may show.
    int threads = 1;
};

/// Writes every frame to a numbered store. One file gets all frames of an animation or all pages, if its
/// format holds them, and otherwise the first frame.
std::unique_ptr<Sink> open_picture_sink(PictureSinkOptions options, const SourceInfo& source,
                                        std::unique_ptr<PictureStore> store);

} // namespace pixelmill
