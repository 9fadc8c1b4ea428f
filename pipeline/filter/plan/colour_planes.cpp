#include "filter/plan/colour_planes.hpp"

#include <algorithm>
#include <array>

namespace pixelmill {

ColourPlanes::ColourPlanes(PlanBuilder& builder, PlaneNames names,
                           const std::map<std::string, Layout>& layouts, Size size)
    : builder_(builder), names_(std::move(names)), size_(size) {
    for (const std::string& name : names_)
        intermediates_.push_back(builder.add_intermediate(
            {size.width, size.height * (names_.size() == 1 ? 3 : 1)}, layouts.at(name)));
}

void ColourPlanes::for_each_channel(LanePass& pass, const std::function<void(char, int)>& step) const {
    const bool in_one_buffer = names_.size() == 1;
    for (std::size_t i = 0; i < (in_one_buffer ? 3 : names_.size()); ++i) {
        pass.shade(fmt::format("{{ const Place pm_at = at; {{ Place at = pm_at; at.y += {} * at.height;",
                               in_one_buffer ? i : 0));
        step(std::string_view("rgba")[i], intermediates_[in_one_buffer ? 0 : i]);
        pass.shade("} }");
    }
}

void ColourPlanes::store_pixel(LanePass& pass) const {
    pass.shade("const Pixel pm_whole = p;");
    for_each_channel(pass, [&](char channel, int intermediate) {
        pass.shade(fmt::format("p = pm_grey(pm_whole.{});", channel));
        pass.store({intermediate}, builder_.spec(intermediate));
    });
    builder_.emit(pass);
}

void ColourPlanes::split(int source) const {
    LanePass pass(size_, ChromaResampling::interpolated);
    pass.load({source}, builder_.spec(source));
    store_pixel(pass);
}

void ColourPlanes::clear() const {
    LanePass pass(size_, ChromaResampling::interpolated);
    const Bytes level = NumberType::named("float")->encode(Numbers{builder_.plan().clear_level});
    pass.shade(fmt::format("p = pm_grey({});", pass.value("float", level)));
    store_pixel(pass);
}

void ColourPlanes::join() const {
    LanePass& pass = builder_.begin_pass(size_);
    pass.shade("{ Pixel pm_whole = pm_grey(0.0f);");
    for_each_channel(pass, [&](char channel, int intermediate) {
        pass.load({intermediate}, builder_.spec(intermediate));
        pass.shade(fmt::format("pm_whole.{} = p.r;", channel));
    });
    pass.shade("p = pm_whole; }");
}

std::optional<ColourPlanes::Plane> ColourPlanes::find(const std::string& argument) const {
    constexpr std::array<std::string_view, 4> colours{"red", "green", "blue", "alpha"};
    const std::size_t index = std::ranges::find(names_, argument) - names_.begin();
    if (index == names_.size())
        return std::nullopt;
    return Plane{{intermediates_[index]},
                 names_.size() == 1 ? "red, then green, then blue" : colours.at(index)};
}

} // namespace pixelmill
