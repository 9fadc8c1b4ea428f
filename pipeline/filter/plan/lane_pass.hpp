#pragma once

#include "filter/plan/fused_pass.hpp"

#include <set>

namespace pixelmill {

/// How subsampled chroma gets to the size of the picture, and back.
enum class ChromaResampling {
    interpolated, ///< At its sites.
    in_blocks, ///< Repeated and then averaged, so that no colour passes from one block of pixels to another.
};

/// A pass with a vectorised kernel cannot be built. The plan is then made again without the vectoriser.
class LaneBuildError : public BuildError {
public:
    using BuildError::BuildError;
};

/// What the vectoriser has made of a filter's function. It takes a `Place`, and then that function's
/// arguments.
struct LaneFunction {
    std::string name;
    std::string code;
    bool reads_across_rows = false;
};

/// Writes the source of one fused kernel on RGBA, around kernels/prelude/pass.cl. Its steps hand a pixel `p`
/// along.
class LanePass final : public FusedPass {
public:
    LanePass(Size size, ChromaResampling chroma);

    // Steps.
    /// Converts a frame, or an intermediate with planes, to RGBA.
    void load(const PictureRef& picture, const SurfaceSpec& spec);
    /// Gives `p` the input frame's samples at `at` in each of its planes, over the highest sample. It
    /// converts nothing, so a pass of the chroma's size reads the chroma as it is stored.
    void load_samples(const VideoFormat& input);
    void shade(const std::string& statement);
    /// Multiplies the colour and a 1 by a matrix of three rows.
    void transform(const Numbers& rows);
    /// Ends a conversion to RGB. If a frame is written next, it keeps what lies beyond RGB.
    void clamp_unless_written();
    /// Next to a frame's conversion, these two keep what lies beyond RGB, as half of a shadow's noise does.
    void to_ycbcr();
    void from_ycbcr();
    /// `arguments` are "p", "at" and what `value` and `picture` return. A filter in scalar style needs
    /// `on_lanes`, or else the whole pass takes one pixel at a time.
    void call(const Filter& filter, const std::string& function, const std::vector<std::string>& arguments,
              const std::optional<LaneFunction>& on_lanes = {});
    /// `statement` calls the function that `code`, from the vectoriser, defines.
    void call_kernel(const std::string& name, const std::string& code, const std::string& statement);
    void store(const PictureRef& picture, const SurfaceSpec& spec);
    /// It must be the last step. Right after a frame is loaded, it keeps the levels that lie beyond RGB.
    void write_frame(std::size_t output, const VideoFormat& format);

    /// Adds an argument to the kernel, and returns the expression for its `Picture`.
    std::string picture(const PictureRef& picture, const SurfaceSpec& spec);

    /// The same, for the `Luma` of the input or of an intermediate with planes.
    std::string luma(const PictureRef& picture, const SurfaceSpec& spec);

    /// For a function that returns no pixels.
    void call_measuring(const Filter& filter, const std::string& function,
                        const std::vector<std::string>& arguments);
    /// Has `code` run the steps, in place of pass.cl. The caller sets the range.
    void replace_kernel(std::string code) { kernel_ = std::move(code); }
    [[nodiscard]] int lanes_on(const Device& device) const;

    /// Has the filter's code compiled with this pass, only to find its errors.
    void include_unused(const Filter& filter);

    /// Whether it has no filter and stores nothing, so that a copy of it repeats little work.
    [[nodiscard]] bool only_reads() const { return filters().empty() && kernels_.empty() && !stores_; }

    /// Whether `write_frame` would run the filters several times for each pixel, for the chroma of other
    /// rows.
    [[nodiscard]] bool would_repeat_filters(const VideoFormat& output) const;

    /// A CPU does whole rows, which it fetches ahead best, unless the pass reads across them.
    void work_in_tiles() { tiled_ = true; }

    /// Builds the program. `Picture`, in filters, stands for a picture of `storage`.
    [[nodiscard]] Pass build(Device& device, Storage storage) const;

private:
    void drop_clamp();
    void read_frame(const PictureRef& picture, const VideoFormat& format);
    std::string add_image(const PictureRef& picture, bool written);
    [[nodiscard]] ChromaResampling resampling_for(const VideoFormat& output) const;
    /// Whether the output's chroma depends on the blocks to the left and right of its own.
    [[nodiscard]] bool reads_neighbours() const;
    [[nodiscard]] std::string block_macros(int lanes) const;
    [[nodiscard]] std::string source(int lanes, Storage storage) const;
    [[nodiscard]] std::shared_ptr<const Program> program(Device& device, int lanes, Storage storage) const;
    [[nodiscard]] Size block(int lanes) const;
    /// How many pixels across a work item makes, and how many rows of them a work-group.
    [[nodiscard]] Size tile(int lanes) const;

    Size size_;
    ChromaResampling chroma_;
    std::set<std::string> kernels_;        ///< The code of the vectorised kernels that it calls.
    std::set<std::string> lane_functions_; ///< The code of each `LaneFunction` that it calls.
    std::string steps_;
    std::string kernel_; ///< Empty for pass.cl.
    int lumas_ = 0;
    bool uses_images_ = false;
    bool needs_one_lane_ = false;
    bool tiled_ = false;
    bool stores_ = false;
    std::optional<VideoFormat> input_;
    std::optional<VideoFormat> output_;
};

} // namespace pixelmill
