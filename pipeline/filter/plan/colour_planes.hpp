// With `channels=planar`, a kernel takes each colour of a picture in a buffer of its own, or all colours one
// after the other in one buffer.
#pragma once

#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// The arguments that hold a picture's red, green, blue and perhaps alpha, or the one that holds the first
/// three.
using PlaneNames = std::vector<std::string>;

/// The intermediates behind such arguments. No pass may be open when one of its functions is called.
class ColourPlanes {
public:
    /// `layouts` has an entry for each name.
    ColourPlanes(PlanBuilder& builder, PlaneNames names, const std::map<std::string, Layout>& layouts,
                 Size size);

    /// Adds a pass that fills the planes from a picture.
    void split(int source) const;
    /// Adds a pass that fills them with the plan's `clear_level`.
    void clear() const;
    /// Opens a pass that makes them the current picture.
    void join() const;

    struct Plane {
        PictureRef picture;
        std::string_view colour; ///< What it holds, in words.
    };
    /// Nothing for an argument that is not one of them.
    [[nodiscard]] std::optional<Plane> find(const std::string& argument) const;

private:
    void store_pixel(LanePass& pass) const;
    void for_each_channel(LanePass& pass,
                          const std::function<void(char channel, int intermediate)>& step) const;

    PlanBuilder& builder_;
    PlaneNames names_;
    Size size_;
    std::vector<int> intermediates_; ///< One for each name.
};

} // namespace pixelmill
