#include "filter/builtin/text_renderer.hpp"

#include "core/error.hpp"
#include "core/files.hpp"

#include <ass/ass.h>

namespace pixelmill {
namespace {

template <typename Handle>
using LibassOwner = std::unique_ptr<Handle, void (*)(Handle*)>;

template <typename Handle>
LibassOwner<Handle> own_libass(Handle* handle, void (*release)(Handle*)) {
    if (!handle)
        throw Error("libass did not start");
    return {handle, release};
}

/// Times that were each rounded to a nanosecond may differ by just less than a whole millisecond.
long long whole_milliseconds(Time length) {
    using namespace std::chrono;
    return floor<milliseconds>(round<microseconds>(length)).count();
}

LibassOwner<ASS_Library> quiet_libass() {
    auto library = own_libass(ass_library_init(), ass_library_done);
    ass_set_message_cb(
        library.get(), [](int, const char*, va_list, void*) {}, nullptr);
    ass_set_extract_fonts(library.get(), 1);
    return library;
}

std::string font_tags(const Font& font) {
    std::string family = font.family();
    std::erase_if(family, [](char byte) { return byte == '\\' || byte == '}'; }); // They would end the tag.
    return fmt::format(R"({{\fn{}\b{:d}\i{:d}\fs{}}})", family, font.bold(), font.italic(),
                       font.metrics().ass_size);
}

} // namespace

struct TextRenderer::Handles {
    const LibassOwner<ASS_Library> library = quiet_libass();
    const LibassOwner<ASS_Renderer> renderer =
        own_libass(ass_renderer_init(library.get()), ass_renderer_done);
    const LibassOwner<ASS_Track> track = own_libass(ass_new_track(library.get()), ass_free_track);
};

TextRenderer::TextRenderer(const Font& default_font, const Options& options)
    : handles_(std::make_unique<Handles>()) {
    const auto& [library, renderer, track] = *handles_;
    std::string header(options.header); // Older releases of libass want a non-const pointer.
    ass_process_codec_private(track.get(), header.data(), static_cast<int>(header.size()));
    ass_set_check_readorder(track.get(), 0);

    const auto add_font = [this](const std::string& bytes) {
        ass_add_font(handles_->library.get(), "", bytes.data(), static_cast<int>(bytes.size()));
    };
    std::ranges::for_each(options.attached_fonts, add_font);
    // libass uses a font that is given by its path only as a last resort, and only the first one in that
    // file. So if other fonts are available, it must be able to find the default one by its name.
    const Font::Location& location = default_font.location();
    const bool by_name = options.system_fonts || location.index != 0;
    constexpr std::size_t largest_font = 256 << 20;
    if (by_name && !location.installed)
        add_font(read_file(location.file, largest_font));
    ass_set_fonts(renderer.get(), location.file.c_str(), default_font.family().c_str(),
                  by_name ? ASS_FONTPROVIDER_AUTODETECT : ASS_FONTPROVIDER_NONE, nullptr, 1);

    ass_set_frame_size(renderer.get(), options.frame.width, options.frame.height);
    ass_set_storage_size(renderer.get(), options.frame.width, options.frame.height);
    ass_set_pixel_aspect(renderer.get(), 1 / options.pixel_aspect);
    ass_set_hinting(renderer.get(), options.hinted ? ASS_HINTING_LIGHT : ASS_HINTING_NONE);
    ass_set_cache_limits(renderer.get(), 0, options.cache_megabytes);
}

TextRenderer::~TextRenderer() = default;

bool TextRenderer::render(std::span<const Subtitles::Cue> cues, Time time) {
    // libass remembers where it has put each event, to keep it clear of others. Starting afresh makes a frame
    // the same whichever frames came before it.
    ASS_Track* track = handles_->track.get();
    ass_flush_events(track);
    for (const Subtitles::Cue& cue : cues) {
        // Each is timed from now, so that the rounding does not depend on where time 0 is.
        const long long age = whole_milliseconds(time - cue.start);
        const long long duration = whole_milliseconds(cue.duration);
        if (age >= 0 && age < duration) {
            std::string event = cue.event;
            ass_process_chunk(track, event.data(), static_cast<int>(event.size()), -age, duration);
        }
    }

    int changed = 0;
    const ASS_Image* image = ass_render_frame(handles_->renderer.get(), track, 0, &changed);
    // libass ignores a call without events when it sets `changed`, so after an empty result that flag cannot
    // be trusted.
    const bool was_empty = shapes_.empty();
    shapes_.clear();
    for (; image; image = image->next) {
        const auto byte = [&](int shift) { return static_cast<std::uint8_t>(image->color >> shift); };
        if (image->w > 0 && image->h > 0)
            shapes_.push_back(
                {.left = image->dst_x,
                 .top = image->dst_y,
                 .size = {image->w, image->h},
                 .colour = {byte(24), byte(16), byte(8), static_cast<std::uint8_t>(255 - byte(0))},
                 .cover = image->bitmap,
                 .stride = image->stride});
    }
    return changed != 0 || was_empty;
}

std::string script_header(const Font& default_font, Size canvas,
                          const std::map<std::string, double>& fields) {
    // An encoding of -1 takes each paragraph's direction from its text.
    std::string names = "Name,Fontname,Bold,Italic,Encoding";
    std::string values = fmt::format("Default,,{:d},{:d},-1", default_font.bold(), default_font.italic());
    for (const auto& [name, value] : fields) {
        names += ',' + name;
        values += fmt::format(",{}", value);
    }
    return fmt::format("[Script Info]\nScriptType: v4.00+\nPlayResX: {}\nPlayResY: {}\nKerning: yes\n"
                       "ScaledBorderAndShadow: yes\n[V4+ Styles]\nFormat: {}\nStyle: {}\n",
                       canvas.width, canvas.height, names, values);
}

LineMarkup as_markup(std::string_view line, std::span<const Font> fonts) {
    // Control characters have no glyphs, so they count as spaces.
    const auto is_blank = [](unsigned char byte) { return byte <= ' '; };
    LineMarkup markup{.ascent = fonts.front().metrics().ass_ascent};
    auto current = fonts.begin();
    for (bool only_blanks_before = true; !line.empty();) {
        const std::string_view rest = line;
        const char32_t character = take_character(line);

        // libass would find a fallback font by itself, but would shrink it to fit the first font's line
        // height. We stay with a font for as long as it has the characters, since letters are not joined
        // across fonts.
        const auto has_it = [&](const Font& font) { return font.has(character); };
        const auto font = character > '~' && has_it(*current) ? current : std::ranges::find_if(fonts, has_it);
        if (font != fonts.end() && font != std::exchange(current, font)) {
            markup.text += font_tags(*font);
            markup.ascent = std::max(markup.ascent, font->metrics().ass_ascent);
        }

        only_blanks_before = only_blanks_before && is_blank(rest.front());
        if (is_blank(rest.front()))
            markup.text += only_blanks_before || std::ranges::all_of(line, is_blank) ? "\\h" : " ";
        else if (character == '{')
            markup.text += "\\{";
        else if (character == '\\') // ASS has no escape for it, so an invisible word joiner must follow.
            markup.text += "\\\u2060";
        else
            markup.text += rest.substr(0, rest.size() - line.size());
    }
    return markup;
}

} // namespace pixelmill
