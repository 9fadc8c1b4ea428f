#pragma once

#include "filter/file/filter_file.hpp"
#include "filter/plan/plan.hpp"

namespace pixelmill {

/// Writes the source of one fused kernel, around kernels/prelude/pass.cl. Its steps hand a pixel `p` along.
class LanePass {
public:
    explicit LanePass(Size size);

    // Steps.
    void read_frame(const VideoFormat& format);
    void load(const PictureRef& picture, const SurfaceSpec& spec);
    void shade(const std::string& statement);
    /// Next to a frame's conversion, these two keep what lies beyond RGB, as half of a shadow's noise does.
    void to_ycbcr();
    void from_ycbcr();
    /// `arguments` are "p", "at" and what `value` and `picture` return.
    void call(const Filter& filter, const std::string& function, const std::vector<std::string>& arguments);
    void store(const PictureRef& picture, const SurfaceSpec& spec);
    /// It must be the last step.
    void write_frame(std::size_t output, const VideoFormat& format);

    // These add an argument to the kernel, and return the expression for it.
    std::string value(const std::string& type, Binding binding);
    std::string picture(Binding binding, const SurfaceSpec& spec, bool written = false);

    /// Has the filter's code compiled with this pass, and returns the prefix of its names. `call` does so
    /// too.
    std::string include(const Filter& filter);

    /// A CPU does whole rows, which it fetches ahead best, unless the pass reads across them.
    void work_in_tiles() { tiled_ = true; }

    /// Builds the program. `Picture`, in filters, stands for a picture of `storage`.
    [[nodiscard]] Pass build(Device& device, Storage storage) const;

private:
    void drop_clamp();
    /// Declares `name` as the planes of a frame, and `name_layout`.
    void add_planes(const std::string& name, const PlanesRef& planes, const VideoFormat& format);
    [[nodiscard]] std::string source(int lanes, Storage storage) const;
    [[nodiscard]] Size block(int lanes) const;
    /// How many pixels across a work item makes, and how many rows of them a work-group.
    [[nodiscard]] Size tile(int lanes) const;

    Size size_;
    std::vector<std::string> labels_;
    std::vector<Filter> filters_; ///< One for each file whose code it needs.
    std::string arguments_;
    std::vector<Binding> bindings_;
    std::string setup_;
    std::string steps_;
    bool uses_images_ = false;
    bool tiled_ = false;
    std::optional<VideoFormat> output_;
};

} // namespace pixelmill
