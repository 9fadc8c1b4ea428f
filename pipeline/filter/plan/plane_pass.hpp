#pragma once

#include "filter/plan/fused_pass.hpp"

#include <array>

namespace pixelmill {

/// Whether filters can work on the planes of such a frame.
bool has_workable_planes(const VideoFormat& format);
/// Whether the planes of `picture` can become those of `output` with no change of colour model or chroma
/// sites. Their sizes and fields are not compared.
bool planes_suit(const VideoFormat& picture, const VideoFormat& output);
/// How such a picture is stored between passes.
VideoFormat intermediate_planes(const VideoFormat& picture);

/// Writes the source of one fused kernel that makes a YUV frame from others, with no conversion to RGBA. It
/// is built around kernels/prelude/plane_pass.cl, or plane_block_pass.cl.
class PlanePass final : public FusedPass {
public:
    /// `format` is that of the picture that it makes.
    explicit PlanePass(const VideoFormat& format);

    [[nodiscard]] const VideoFormat& format() const { return format_; }

    // Steps.
    void load(const PictureRef& picture, const SurfaceSpec& spec);
    /// The function is called for each plane or for whole pixels, as the filter's file says. In `arguments`,
    /// `pm_view` tells which.
    void call(const Filter& filter, const std::string& function, const std::vector<std::string>& arguments,
              bool suits_wide_lanes = false);
    void store(const PictureRef& picture, const SurfaceSpec& spec);
    void write_frame(std::size_t output, const VideoFormat& format);

    /// Adds an argument to the kernel, and returns the expression for its `Picture`. RGBA must be in a
    /// buffer.
    std::string picture(const PictureRef& picture, const SurfaceSpec& spec);
    /// The same, but `load` reads its chroma so many samples further across and down. For one picture only.
    std::string moved_picture(const PictureRef& picture, const SurfaceSpec& spec,
                              std::array<double, 2> offset);

    [[nodiscard]] Pass build(Device& device) const;

private:
    /// One of the macros of plane_pass.cl, and its argument.
    struct Step {
        std::string macro;
        std::string text;
    };

    /// Returns the frame's name.
    std::string add_planes(std::variant<PictureRef, PlanesRef> frame, const VideoFormat& format,
                           const Numbers& matrix);
    std::string picture_of_planes(const PictureRef& picture, const SurfaceSpec& spec, bool moved);
    /// Joins the step before it if that has the same macro.
    void shade(const std::string& macro, const std::string& statement);
    [[nodiscard]] std::string source(int lanes, int stretch) const;

    VideoFormat format_;
    std::vector<Step> steps_;
    int frames_ = 0;
    bool in_blocks_ = false;   ///< A filter takes the planes together.
    std::optional<bool> wide_; ///< Whether all its filters suit wide lanes. Nothing while it has none.
    bool reads_rgba_ = false;
    std::array<double, 2> chroma_offset_{};
};

} // namespace pixelmill
