#include "filter/builtin/font.hpp"

#include "core/error.hpp"

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include FT_FREETYPE_H
#include FT_PARAMETER_TAGS_H
#include FT_TRUETYPE_TABLES_H

#include <span>

namespace pixelmill {
namespace {

/// The system's fonts that have outlines of one colour, with the best match for a fontconfig pattern first.
class InstalledFonts {
public:
    explicit InstalledFonts(const std::string& pattern) {
        const std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)> wanted(
            FcNameParse(reinterpret_cast<const FcChar8*>(pattern.c_str())), FcPatternDestroy);
        if (!wanted)
            throw Error("font: '{}' is not a font's name, such as monospace or 'DejaVu Sans:bold'", pattern);
        FcConfigSubstitute(nullptr, wanted.get(), FcMatchPattern);
        FcDefaultSubstitute(wanted.get());
        FcResult result{};
        FcFontSet* sorted = FcFontSort(nullptr, wanted.get(), FcFalse, nullptr, &result);
        fonts_.reset(sorted ? sorted : FcFontSetCreate(), FcFontSetDestroy);
    }

    [[nodiscard]] std::optional<Font::Location> first_with(char32_t character) const {
        for (FcPattern* font : std::span(fonts_->fonts, fonts_->nfont)) {
            FcChar8* file = nullptr;
            if (!can_draw(font, character) || FcPatternGetString(font, FC_FILE, 0, &file) != FcResultMatch)
                continue;
            int index = 0;
            int weight = 0;
            FcPatternGetInteger(font, FC_INDEX, 0, &index);
            FcPatternGetInteger(font, FC_WEIGHT, 0, &weight);
            return Font::Location{.file = reinterpret_cast<const char*>(file),
                                  .index = index,
                                  .installed = true,
                                  .bold = weight >= FC_WEIGHT_BOLD};
        }
        return std::nullopt;
    }

private:
    static bool can_draw(FcPattern* font, char32_t character) {
        FcBool outline = FcFalse;
        FcBool coloured = FcFalse;
        FcCharSet* characters = nullptr;
        FcPatternGetBool(font, FC_OUTLINE, 0, &outline);
        FcPatternGetBool(font, FC_COLOR, 0, &coloured);
        FcPatternGetCharSet(font, FC_CHARSET, 0, &characters);
        return outline && !coloured && FcCharSetHasChar(characters, character);
    }

    std::shared_ptr<FcFontSet> fonts_;
};

} // namespace

Font::Font(Location location, int size) : location_(std::move(location)) {
    FT_Library library = nullptr;
    if (FT_Init_FreeType(&library))
        throw Error("FreeType did not start");
    library_.reset(library, FT_Done_FreeType);
    // ASS names a font by its legacy family name. Such a family has at most four styles: regular, bold,
    // italic and bold italic.
    FT_Parameter older_family{.tag = FT_PARAM_TAG_IGNORE_TYPOGRAPHIC_FAMILY};
    const FT_Open_Args source{.flags = FT_OPEN_PATHNAME | FT_OPEN_PARAMS,
                              .pathname = location_.file.data(),
                              .num_params = 1,
                              .params = &older_family};
    if (FT_Open_Face(library, &source, location_.index, &face_) || !FT_IS_SCALABLE(face_) ||
        FT_Set_Pixel_Sizes(face_, size, size))
        throw Error("{} is not a scalable font that can be read", location_.file);
}

std::string Font::family() const {
    return face_->family_name ? face_->family_name : "";
}

bool Font::bold() const {
    return location_.bold || face_->style_flags & FT_STYLE_FLAG_BOLD;
}

bool Font::italic() const {
    return face_->style_flags & FT_STYLE_FLAG_ITALIC;
}

Font::Metrics Font::metrics() const {
    const FT_Size_Metrics& scaled = face_->size->metrics;
    const auto* windows = static_cast<const TT_OS2*>(FT_Get_Sfnt_Table(face_, FT_SFNT_OS2));
    const bool has_windows = windows && windows->usWinAscent + windows->usWinDescent > 0;
    const int above = has_windows ? static_cast<short>(windows->usWinAscent) : face_->ascender;
    const int below = has_windows ? static_cast<short>(windows->usWinDescent) : -face_->descender;
    const double unit = static_cast<double>(scaled.y_ppem) / face_->units_per_EM;
    return {.ascent = static_cast<int>(scaled.ascender / 64),
            .line_height = static_cast<int>((scaled.ascender - scaled.descender) / 64),
            .ass_size = (above + below) * unit,
            .ass_ascent = above * unit};
}

bool Font::has(char32_t character) const {
    return FT_Get_Char_Index(face_, character) != 0;
}

std::vector<Font> fonts_for(const Filter& filter, int size, std::string_view text) {
    std::optional<InstalledFonts> installed; // Listing them takes milliseconds.
    const auto installed_with = [&](char32_t character) {
        if (!installed)
            installed.emplace(filter.value("font").value_or(""));
        return installed->first_with(character);
    };
    const auto chosen = filter.value("font_file") == "" ? installed_with(U' ')
                                                        : Font::Location{.file = filter.path("font_file")};
    if (!chosen)
        throw Error("the system has no font: install one, such as fonts-dejavu-core, or give font_file=");

    std::vector fonts{Font(*chosen, size)};
    while (!text.empty()) {
        const char32_t character = take_character(text);
        if (character < ' ' ||
            std::ranges::any_of(fonts, [&](const Font& font) { return font.has(character); }))
            continue;
        if (const auto other = installed_with(character))
            fonts.emplace_back(*other, size);
    }
    return fonts;
}

char32_t take_character(std::string_view& text) {
    FcChar32 character = 0;
    const int length = FcUtf8ToUcs4(reinterpret_cast<const FcChar8*>(text.data()), &character,
                                    static_cast<int>(text.size()));
    if (length <= 0)
        throw Error("the text is not UTF-8");
    text.remove_prefix(length);
    return character;
}

} // namespace pixelmill
