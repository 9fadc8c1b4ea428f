#pragma once

#include "filter/parse/filter_file.hpp"
#include "filter/plan/plan.hpp"

#include <string>
#include <variant>
#include <vector>

namespace pixelmill {

/// Stands for the pass's input frame where an intermediate is expected.
inline constexpr int input_frame = -1;

/// What a `PlanesRef` stands for, but for an intermediate, whose planes follow one another in one buffer.
/// They start at the corner of `part`.
std::vector<Binding> plane_bindings(const PictureRef& picture, const VideoFormat& format,
                                    const CropView& part = {});

/// What all kernels that the planner writes have in common: their arguments, and the code of their filters.
/// LanePass and PlanePass add the steps.
class FusedPass {
public:
    /// How many work items a group has across and down, on a GPU.
    static constexpr Size gpu_group{32, 8};

    /// Adds an argument to the kernel, and returns the expression for it.
    std::string value(const std::string& type, Binding binding);

    /// Adds a statement that runs before the steps, once for many pixels.
    void declare(const std::string& statement) { setup_ += statement + ' '; }

protected:
    explicit FusedPass(Size size);

    /// Adds an RGBA picture in a buffer, and returns the name of its `pm_Buffer`.
    std::string add_buffer(const PictureRef& picture, const SurfaceSpec& spec);
    /// Adds the arguments of a frame: the input, an output, or an intermediate with planes.
    void add_frame(const std::string& name, std::variant<PictureRef, PlanesRef> frame,
                   const VideoFormat& format, const Numbers& matrix);
    /// The statements that declare `name` as the `pm_Planes` of that frame, and `name_layout`.
    static std::string frame_setup(const std::string& name, const VideoFormat& format, bool interpolated);
    /// Has the filter's code compiled with this pass, and returns the prefix of its names.
    std::string include(const Filter& filter);
    /// Includes the filter and labels the step. Returns the name that `function` has in this pass.
    std::string add_function(const Filter& filter, const std::string& function);

    [[nodiscard]] std::string filter_code(int lanes) const;
    /// The macros that kernels/prelude/work_item.cl needs, and then that file.
    [[nodiscard]] std::string work_item_code(const std::string& more_setup = "") const;
    /// Launches `items` across and down, in groups as near to `group` as the program allows. `idle_columns`
    /// of each group do not count, since they only work for their neighbours.
    [[nodiscard]] Pass launch(std::shared_ptr<const Program> program, Size items, Size group,
                              int idle_columns = 0) const;

    [[nodiscard]] const std::vector<Filter>& filters() const { return filters_; }
    /// Adds to the name of the pass.
    void label(std::string step) { labels_.push_back(std::move(step)); }

private:
    /// Returns its name.
    std::string add_argument(const std::string& type, Binding binding);

    std::vector<std::string> labels_;
    std::vector<Filter> filters_; ///< One for each file whose code it needs.
    std::string arguments_ = "int2 pm_size";
    std::string argument_names_ = "pm_size";
    std::vector<Binding> bindings_;
    std::string setup_;
};

constexpr int divide_up(int count, int divisor) {
    return (count + divisor - 1) / divisor;
}

} // namespace pixelmill
