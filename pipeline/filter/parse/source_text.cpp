#include "filter/parse/source_text.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "filter/parse/directives.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {

const EmbeddedFiles& kernel_files();

namespace {

constexpr std::size_t max_source_bytes = 8 << 20; // Some shaders hold large textures.
constexpr std::string_view filters_folder = "filters/";

/// A file's name as a #line directive can hold it.
std::string printable_name(std::string name) {
    std::ranges::replace_if(
        name, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\' || c == '?'; }, '_');
    return name;
}

class Includer {
public:
    explicit Includer(SourceText& result) : result_(result) {}

    void add_file(const std::filesystem::path& path) {
        result_.paths.push_back(path);
        add(printable_name(path), read_text_file(path, max_source_bytes), &path);
    }

    void add_built_in(const std::string& name) {
        add(name, std::string(kernel_files().at(std::string(filters_folder) + name)), nullptr);
    }

    void add(const std::string& name, const std::string& contents, const std::filesystem::path* path) {
        const std::string plain = with_plain_spaces(result_.files.try_emplace(name, contents).first->second);
        const std::string_view text = plain;
        const auto directives = directives_of(text);
        const auto is_once = [](const Directive& line) {
            return line.keyword == "pragma" && line.argument == "once";
        };
        if (std::ranges::count(skipped_, name) > 0)
            return;
        skipped_.push_back(name);

        std::size_t done = 0;
        std::ptrdiff_t line = 1;
        append(fmt::format("#line 1 \"{}\"\n", name));
        for (const auto& [whole, keyword, argument] : directives) {
            if (keyword != "include" || argument.size() < 2 || argument.front() != '"')
                continue;
            const std::string_view before = text.substr(done, whole.data() - text.data() - done);
            append(before);
            line += std::ranges::count(before, '\n');
            include(std::string(argument.substr(1, argument.size() - 2)), path);
            append(fmt::format("\n#line {} \"{}\"\n", line, name));
            done = whole.end() - text.begin();
        }
        append(text.substr(done));
        append("\n");
        if (std::ranges::none_of(directives, is_once))
            std::erase(skipped_, name);
    }

private:
    void include(const std::string& name, const std::filesystem::path* from) {
        const auto beside = from ? (from->parent_path() / name).lexically_normal() : std::filesystem::path();
        if (std::error_code ignored; from && std::filesystem::is_regular_file(beside, ignored))
            add_file(beside);
        else if (kernel_files().contains(std::string(filters_folder) + name))
            add_built_in(name);
        else // The line may lie in a branch that the preprocessor skips.
            append(fmt::format("#error there is no file \"{}\" beside this one", printable_name(name)));
    }

    void append(std::string_view code) {
        result_.code += code;
        if (result_.code.size() > max_source_bytes)
            throw UsageError("{} is longer than {} MiB with what it includes", result_.name,
                             max_source_bytes >> 20);
    }

    SourceText& result_;
    std::vector<std::string> skipped_; ///< Files that are being included, or say `#pragma once`.
};

} // namespace

SourceText SourceText::from_file(const std::filesystem::path& path) try {
    SourceText source{.name = printable_name(path.lexically_normal())};
    Includer(source).add_file(path.lexically_normal());
    return source;
} catch (const Error& error) {
    throw UsageError("{}", error.what());
}

SourceText SourceText::from_text(const std::string& name, const std::string& text) {
    SourceText source{.name = printable_name(name)};
    Includer(source).add(source.name, text, nullptr);
    return source;
}

SourceText SourceText::built_in(const std::string& file_name) {
    SourceText source{.name = file_name};
    Includer(source).add_built_in(file_name);
    return source;
}

SourceText SourceText::with_defines(const std::map<std::string, std::string>& macros) const {
    SourceText result = *this;
    result.defines = "#line 1 \"-D\"\n";
    for (const auto& [macro, value] : macros)
        result.defines += fmt::format("#define {} {}\n", macro, value);

    result.code = result.defines;
    std::string_view rest = std::string_view(code).substr(defines.size());
    for (const Directive& directive : directives_of(rest)) {
        if (directive.keyword != "define" || !macros.contains(std::string(directive.argument)))
            continue;
        const auto length = static_cast<std::size_t>(directive.argument.data() - rest.data());
        result.code.append(rest.substr(0, length)).append("pm_replaced_");
        rest.remove_prefix(length);
    }
    result.code += rest;
    return result;
}

std::string with_plain_spaces(std::string_view text) {
    static const std::vector<std::string_view> spaces{"\u00a0", "\u2000", "\u2001", "\u2002", "\u2003",
                                                      "\u2004", "\u2005", "\u2006", "\u2007", "\u2008",
                                                      "\u2009", "\u200a", "\u202f", "\u205f", "\u3000"};
    static const std::vector<std::string_view> invisible{"\u00ad", "\u200b", "\u2060", "\ufeff"};
    const auto is_ascii = [](unsigned char c) { return c < 0x80; };
    const auto skip = [&](std::string_view character) {
        const bool found = text.starts_with(character);
        text.remove_prefix(found ? character.size() : 0);
        return found;
    };

    std::string plain;
    while (!text.empty()) {
        if (std::ranges::any_of(spaces, skip)) {
            plain += ' ';
        } else if (std::ranges::none_of(invisible, skip)) {
            const std::string_view run(text.begin(),
                                       std::find_if_not(text.begin() + 1, text.end(), is_ascii));
            plain += run;
            text.remove_prefix(run.size());
        }
    }
    return plain;
}

std::vector<SourceLine> trace_lines(std::string_view code) {
    std::vector<SourceLine> lines;
    SourceLine next{"the prelude", 1};
    for (std::string_view text : split(code, '\n')) {
        lines.push_back({next.file, next.number++, text});
        const auto number = take_word(text) == "#line" ? parse_number(take_word(text)) : std::nullopt;
        if (number && text.size() > 2 && text.front() == '"')
            next = {text.substr(1, text.rfind('"') - 1), static_cast<std::size_t>(std::abs(*number))};
    }
    return lines;
}

std::string SourceText::describe(const std::vector<Outline::Message>& errors) const {
    const std::vector<SourceLine> lines = trace_lines(code);
    std::string text;
    for (const auto& [position, message] : errors) {
        const SourceLine& line = lines[std::min<std::size_t>(position.line, lines.size()) - 1];
        text += fmt::format("{}{}:{}:{}: error: {}", text.empty() ? "" : "\n", line.file, line.number,
                            position.column, message);
    }
    return text;
}

std::string prelude_file(const std::string& name) {
    return fmt::format("#line 1 \"prelude/{}\"\n{}", name, kernel_files().at("prelude/" + name));
}

std::string shader_text(const std::string& name) {
    return std::string(kernel_files().at("shaders/" + name));
}

std::string short_form_prelude(bool uses_images, bool pictures_are_images) {
    return fmt::format("#define PM_USES_IMAGES {:d}\n#define PM_PICTURES_ARE_IMAGES {:d}\n", uses_images,
                       pictures_are_images) +
           prelude_file("lanes.cl") + prelude_file("pictures.cl") + prelude_file("frames.cl") +
           prelude_file("planes.cl") + prelude_file("plane_samples.cl") + prelude_file("measuring.cl");
}

std::vector<std::string> built_in_files() {
    std::vector<std::string> files;
    for (const auto& [path, text] : kernel_files())
        if (path.starts_with(filters_folder) && path.ends_with(".cl"))
            files.emplace_back(path.substr(filters_folder.size()));
    return files;
}

std::vector<std::string> built_in_filters() {
    std::vector<std::string> names;
    for (const std::filesystem::path file : built_in_files())
        if (!file.has_parent_path())
            names.push_back(file.stem());
    return names;
}

} // namespace pixelmill
