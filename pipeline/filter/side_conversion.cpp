#include "filter/side_conversion.hpp"

#include "filter/parse/filter_file.hpp"

namespace pixelmill {

Primaries gamut_of(const Colour& colour) {
    const Primaries named = colour.primaries;
    if (named == Primaries::bt709 || named == Primaries::bt2020 || named == Primaries::p3)
        return named;
    return colour.hdr() ? Primaries::bt2020 : Primaries::bt709;
}

Chain side_conversion(const VideoFormat& picture, const Chain& sizing, const Colour& wanted) {
    Chain chain;
    // A side input's passes see no other frame, so this interpolates within one field.
    if (picture.field_order != FieldOrder::progressive)
        chain.push_back(Filter::parse("deinterlace"));
    chain.insert(chain.end(), sizing.begin(), sizing.end());

    Colour colour = picture.colour;
    if (colour.hdr() && !wanted.hdr()) {
        chain.push_back(Filter::parse("tonemap"));
        colour = colour.tone_mapped();
    }
    if ((wanted.hdr() && colour.transfer != wanted.transfer) || gamut_of(colour) != gamut_of(wanted)) {
        const auto file = std::make_shared<FilterFile>(SourceText::built_in("internal/recolour.cl"), true);
        chain.push_back(Filter("recolour", file)
                            .with({{"transfer", std::to_string(static_cast<int>(wanted.transfer))},
                                   {"primaries", std::to_string(static_cast<int>(wanted.primaries))}}));
    }
    return chain;
}

} // namespace pixelmill
