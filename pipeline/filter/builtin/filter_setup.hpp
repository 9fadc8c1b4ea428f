// Most filters are a .cl file alone. One that needs a table, glyphs or a size from the host names a
// function of this folder in a `//! host NAME` line.
#pragma once

#include "compute/texel.hpp"
#include "core/frame.hpp"
#include "core/subtitles.hpp"
#include "filter/chroma_grid.hpp"
#include "filter/crop_view.hpp"
#include "filter/filter.hpp"
#include "filter/frame_context.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/parse/number_type.hpp"
#include "filter/retiming.hpp"

#include <algorithm>
#include <array>
#include <variant>

namespace pixelmill {

struct ShaderGraph;

/// The input and the stream that a filter is set up for.
struct FilterContext {
    VideoFormat input;
    std::string stream_name;
    bool live = false;
    SubtitleLoader load_subtitles; ///< Empty where a filter is only tried out.
    bool before_mask = false;      ///< A later filter hides areas, so no colour may be interpolated.
    bool is_input_frame = false;   ///< No filter has changed the picture yet.
    Rational frame_rate;           ///< Nominal, of the frames that the filter gets. 0 if it is not known.
};

Numbers numbers_of(auto... numbers) {
    return {static_cast<double>(numbers)...};
}

/// A filter's passes and argument values in one context. They start as its `//!` lines say, and its host
/// function may then change them.
struct FilterSetup {
    /// Numbers are converted to the argument's type, and bytes are passed unchanged.
    /// A function is called for each frame, by one thread.
    using Value = std::variant<Numbers, Bytes, std::function<Numbers(const FrameContext&)>,
                               std::function<Bytes(const FrameContext&)>>;
    /// By the argument's name. Where the filter is called for subsampled chroma, `chroma_NAME` replaces
    /// `NAME`.
    using Values = std::map<std::string, Value>;

    struct Pass {
        std::string function; ///< Empty for the only kernel of a file.
        Size size;            ///< Of the picture that it makes.
        std::optional<Texel> texel;
        Values values;              ///< For this pass alone.
        bool walks_columns = false; ///< Along a row of its result, it reads down a column of its source.
        LaunchSettings launch;      ///< For a kernel.
        /// It writes results or state, and no picture. `size` is then what it runs over.
        bool measures = false;

        // On planes.
        std::optional<Size>
            subsampling; ///< Pixels for each chroma sample of its result, if not as in the input.
        /// The fraction of a sample, across and down, to add to the places where it loads its source's
        /// chroma.
        std::array<double, 2> chroma_offset{};
    };

    std::vector<Pass> passes; ///< None, where the filter would change no pixel.
    Values values;            ///< They override parameters of the same name.
    VideoFormat result;       ///< Its size is set to that of the last pass.

    /// Whether it can run on planes with no visible difference. It starts as the file says, and a host
    /// function may clear it.
    bool suits_planes = false;
    /// For a chain on RGBA whose picture is still in planes: these take the place of as many first passes.
    /// They run on the planes and leave chroma for every pixel, so that only their result is converted.
    std::vector<Pass> passes_from_planes;
    /// Whether on planes a CPU may give it 64 lanes in place of 16. With many taps that is up to twice as
    /// fast, since each tap's address and edges are worked out once for all lanes.
    bool suits_wide_lanes = false;
    /// Set if the result is just this part of the input, so that it may need no pass.
    std::optional<CropView> crop;
    /// For a row of shaders: what runs in place of the passes' functions.
    std::shared_ptr<const ShaderGraph> shaders;

    /// The filters that a side input passes before this filter reads it. `picture` is upright.
    std::function<Chain(const VideoFormat& picture, bool still)> prepare_picture;
    /// Set for a mosaic: the parts of the result for the input, and for each of the filter's side inputs.
    std::vector<CropView> cells;
    /// With these values it makes no alpha, whatever its file says, unless the user asks for it.
    bool stays_opaque = false;

    /// Set if the last pass runs for the frames that the host decides on. All other passes must measure.
    std::optional<Retiming> retiming;

    // For a probe: see PlanRequest.
    std::size_t skipped_passes = 0; ///< This many of the last passes do not run.
    bool shows_nans = false;

    /// Whether the picture passes through, since every pass measures.
    [[nodiscard]] bool only_measures() const { return std::ranges::all_of(passes, &Pass::measures); }

    /// Gives an argument one number, or a truth value as 0 or 1.
    void set(const std::string& name, auto number) { values[name] = numbers_of(number); }
};

/// Throws UsageError.
FilterSetup set_up_filter(const Filter& unsized, const FilterContext& context);

/// What `set_up_filter` does for a filter that still `needs_time`. It checks that no time changes the size.
/// The result has passes if any time needs some, and suits planes if all times do.
FilterSetup set_up_for_all_times(const Filter& filter, const FilterContext& context);

/// The value of an expression for a size, range or count, over the filter's parameters and the names of
/// `sizes`.
double evaluate_for(const Filter& filter, const Sizes& sizes, const std::string& expression);

/// How many elements a result or state has: at least one, and perhaps more than it may.
double array_length(const Filter& filter, const Sizes& sizes, const NamedBuffer& buffer);

/// A value that is part of each frame's `RetimedFrame::decision`.
FilterSetup::Value decided(int first, int count = 1);

/// The value of an integer parameter, or the position of a choice.
inline int int_value(const Filter& filter, const std::string& key) {
    return static_cast<int>(filter.number(key));
}

/// See FilterSetup::suits_wide_lanes.
inline constexpr int wide_lanes = 64;

/// Rounds the length of a table's row up to whole vectors, which `read_floats` and `read_ints` load.
constexpr int padded_to_lanes(int count, int lanes = 16) {
    return (count + lanes - 1) / lanes * lanes;
}

/// The nearest even length, since some encoders take no odd ones.
int even_side(double length);

/// The size that `scale` makes. A side of `asked` that is 0 follows the other.
Size scaled_size(Size asked, const VideoFormat& input);

/// The format after the picture is stretched to this size.
VideoFormat resized_format(const VideoFormat& input, Size size);

/// The largest size within `frame` that has this ratio of width to height.
Size fitted_size(double shape, Size frame);

/// The built-in that stretches a picture to this size.
Filter scale_filter(Size size, std::string_view method = "bicubic");

/// Adds the pass of kernels/filters/border.h, which puts the filter's `color` around a picture.
void add_border(const Filter& filter, const FilterContext& context, Size picture, Size frame,
                FilterSetup& setup);

namespace host {

using Function = void(const Filter& filter, const FilterContext& context, FilterSetup& setup);

Function chromakey, detect, grid, ivtc, recolour, stabilize;
Function convolve, crop, deinterlace, dewarp, flip, gaussian, lut, mask, median, overlay, pad, rotate, scale,
    subtitles, text, tonemap;

} // namespace host
} // namespace pixelmill
