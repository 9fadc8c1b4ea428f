#pragma once

#include "filter/plan/deferred_builder.hpp"

namespace pixelmill {

/// Sets up a chain's filters in turn, each for the format that the one before leaves. It inserts those that
/// the input or a filter needs: turning upright, deinterlacing and tone mapping.
class ChainPlanner {
public:
    /// Adds the whole chain. `request` and `passes` must outlive it.
    ChainPlanner(const PlanRequest& request, DeferredBuilder& passes);

    /// Of the current picture.
    [[nodiscard]] const VideoFormat& format() const { return format_; }
    [[nodiscard]] bool interlaced() const { return format_.field_order != FieldOrder::progressive; }
    /// The name of the latest filter whose trial showed that it changes alpha, or nothing.
    [[nodiscard]] const std::string& alpha_maker() const { return alpha_maker_; }

    // For what an output needs after the chain. Each `reason` goes into a notice.
    void add(const Filter& filter);
    void deinterlace(const std::string& reason);
    void tone_map(const std::string& reason);
    void warn(std::string text);
    /// Makes a picture that has been stored, and has this format, the current one again.
    void continue_from(int intermediate, VideoFormat format);

private:
    void warn_of_extra_layers();
    void turn_upright();
    Filter take_ahead(Chain::iterator place);
    void add_from_chain(const Filter& filter);
    void add_on_branch(const Filter& filter);
    void keep_original();
    void add_comparison(const Filter& filter);
    [[nodiscard]] FilterSetup setup_for(const Filter& filter) const;
    FilterSetup add_prerequisites(const Filter& filter);
    void leave_out(FilterSetup& setup) const;
    void apply_probe(FilterSetup& setup);
    void apply_format(const Filter& filter, VideoFormat result);

    const PlanRequest& request_;
    DeferredBuilder& passes_;
    PlanBuilder& builder_;
    Chain ahead_;                ///< The filters that are still to be added.
    Rational rate_factor_{1, 1}; ///< Of the filters so far.
    VideoFormat format_;
    std::string alpha_maker_;
    std::optional<Probe> probe_;  ///< It does not apply to the filters that an output needs.
    std::ptrdiff_t masks_ahead_;  ///< How many filters of the chain that hide areas are still to be added.
    bool input_was_read_ = false; ///< By a filter, so that a crop can no longer cut the input itself.
    bool on_branch_ = false;
    int filters_begun_ = 0; ///< Of the request's chain.
    /// The intermediate that a comparison shows on the left, and its format.
    std::optional<std::pair<CarriedPicture, VideoFormat>> original_;
};

} // namespace pixelmill
