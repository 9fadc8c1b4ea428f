#include "filter/host/typeface.hpp"

#include "core/error.hpp"

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include FT_FREETYPE_H

#include <algorithm>
#include <span>

namespace pixelmill {
namespace {

template <auto release>
struct FontRelease {
    void operator()(auto* handle) const { release(handle); }
};

template <typename Handle, auto release>
using FontOwner = std::unique_ptr<Handle, FontRelease<release>>;

using FontSet = FontOwner<FcFontSet, FcFontSetDestroy>;

/// The system's fonts, with the best match first.
FontSet fonts_like(const std::string& name) {
    const FontOwner<FcPattern, FcPatternDestroy> pattern(
        FcNameParse(reinterpret_cast<const FcChar8*>(name.c_str())));
    if (!pattern)
        throw Error("font: '{}' is not a font's name, such as monospace or 'DejaVu Sans:bold'", name);
    FcConfigSubstitute(nullptr, pattern.get(), FcMatchPattern);
    FcDefaultSubstitute(pattern.get());
    FcResult result{};
    FontSet fonts(FcFontSort(nullptr, pattern.get(), FcFalse, nullptr, &result));
    return fonts ? std::move(fonts) : FontSet(FcFontSetCreate());
}

/// Whether the font has the character as an outline of one colour.
bool can_draw(FcPattern* font, char32_t character) {
    FcBool outline = FcFalse;
    FcBool coloured = FcFalse;
    FcCharSet* characters = nullptr;
    FcPatternGetBool(font, FC_OUTLINE, 0, &outline);
    FcPatternGetBool(font, FC_COLOR, 0, &coloured);
    FcPatternGetCharSet(font, FC_CHARSET, 0, &characters);
    return outline && !coloured && FcCharSetHasChar(characters, character);
}

} // namespace

class Typeface::Fonts {
public:
    explicit Fonts(const Choice& choice) : em_(choice.em), system_(fonts_like(choice.name)) {
        FT_Library library = nullptr;
        if (FT_Init_FreeType(&library))
            throw Error("FreeType did not start");
        library_.reset(library);
        first_ = choice.file.empty() ? system_face(U' ') : open(choice.file, 0);
        if (!first_)
            throw Error("the system has no font: install one, such as fonts-dejavu-core, or give font_file=");
    }

    [[nodiscard]] const FT_Size_Metrics& metrics() const { return first_->size->metrics; }

    /// A character that no font has becomes the first font's sign for that.
    Glyph render(char32_t character) {
        FT_Face face = FT_Get_Char_Index(first_, character) ? first_ : system_face(character);
        face = face ? face : first_;
        if (FT_Load_Char(face, character, FT_LOAD_RENDER | FT_LOAD_NO_BITMAP | FT_LOAD_TARGET_LIGHT))
            throw Error("the font cannot draw U+{:04X}", static_cast<std::uint32_t>(character));

        const FT_Bitmap& bitmap = face->glyph->bitmap;
        Glyph glyph{.left = face->glyph->bitmap_left,
                    .top = face->glyph->bitmap_top,
                    .advance = static_cast<int>((face->glyph->advance.x + 32) / 64),
                    .size = {static_cast<int>(bitmap.width), static_cast<int>(bitmap.rows)}};
        for (int y = 0; y < glyph.size.height; ++y)
            std::copy_n(bitmap.buffer + y * bitmap.pitch, bitmap.width, std::back_inserter(glyph.cover));
        return glyph;
    }

private:
    FT_Face system_face(char32_t character) {
        for (FcPattern* font : std::span(system_->fonts, system_->nfont)) {
            FcChar8* file = nullptr;
            int index = 0;
            FcPatternGetInteger(font, FC_INDEX, 0, &index);
            if (can_draw(font, character) && FcPatternGetString(font, FC_FILE, 0, &file) == FcResultMatch)
                return open(reinterpret_cast<const char*>(file), index);
        }
        return nullptr;
    }

    FT_Face open(const std::string& file, int index) {
        FT_Face& face = faces_[{file, index}];
        if (!face && (FT_New_Face(library_.get(), file.c_str(), index, &face) || !FT_IS_SCALABLE(face) ||
                      FT_Set_Pixel_Sizes(face, em_.width, em_.height)))
            throw Error("{} is not a scalable font that can be read", file);
        return face;
    }

    Size em_;
    FontSet system_;
    FontOwner<FT_LibraryRec_, FT_Done_FreeType> library_; ///< Owns the faces.
    std::map<std::pair<std::string, int>, FT_Face> faces_;
    FT_Face first_ = nullptr;
};

Typeface::Typeface(const Choice& choice) : fonts_(std::make_unique<Fonts>(choice)) {}

Typeface::~Typeface() = default;

std::vector<const Typeface::Glyph*> Typeface::glyphs(std::string_view text) {
    std::vector<const Glyph*> line;
    while (!text.empty()) {
        FcChar32 character = 0;
        const int length = FcUtf8ToUcs4(reinterpret_cast<const FcChar8*>(text.data()), &character,
                                        static_cast<int>(text.size()));
        if (length <= 0)
            throw Error("the text is not UTF-8");
        text.remove_prefix(length);
        character = std::max<FcChar32>(character, ' '); // Control characters have no glyphs.
        if (!glyphs_.contains(character))
            glyphs_.emplace(character, fonts_->render(character));
        line.push_back(&glyphs_.at(character));
    }
    return line;
}

int Typeface::ascent() const {
    return static_cast<int>(fonts_->metrics().ascender / 64);
}

int Typeface::line_height() const {
    return static_cast<int>((fonts_->metrics().ascender - fonts_->metrics().descender) / 64);
}

} // namespace pixelmill
