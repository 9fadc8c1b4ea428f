#include "filter/parse/filter_file.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "filter/parse/expression.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

FilterFile::Extent read_extent(std::string_view text, std::size_t least_dimensions) {
    FilterFile::Extent extent;
    for (const std::string_view expression : split(text, ',')) {
        evaluate(expression, [](const std::string&) { return 1; });
        extent.emplace_back(trimmed(expression));
    }
    if (extent.size() < least_dimensions || extent.size() > 2)
        throw UsageError("'{}' is not a size: write WIDTH, HEIGHT", text);
    return extent;
}

/// NAME [as TEXEL] [size WIDTH, HEIGHT]
FilterFile::Pass read_pass(std::string_view text) {
    static const std::map<std::string_view, Texel> texels{{"rgba8", Texel::rgba8},
                                                          {"rgba16", Texel::rgba16},
                                                          {"float", Texel::rgba_float},
                                                          {"grey", Texel::grey_float}};
    FilterFile::Pass pass{.function = std::string(take_word(text))};
    std::string_view word = take_word(text);
    if (word == "as") {
        if (const auto texel = texels.find(take_word(text)); texel != texels.end()) {
            pass.texel = texel->second;
            word = take_word(text);
        }
    }
    if (word == "size")
        pass.size = read_extent(text, 2);
    else if (!word.empty() || pass.function.empty())
        throw UsageError("write: pass NAME [as rgba8|rgba16|float|grey] [size WIDTH, HEIGHT]");
    return pass;
}

void add_parameter(FilterFile& file, std::string_view text) {
    Parameter parameter = Parameter::parse(text);
    if (file.parameter(parameter.name))
        throw UsageError("the parameter '{}' is declared twice", parameter.name);
    file.parameters.push_back(std::move(parameter));
}

/// Sets the flag that a two-word line such as "expects sdr" stands for. Returns false for other lines.
bool read_flag(FilterFile& file, std::string_view verb, std::string_view object) {
    static const std::map<std::pair<std::string_view, std::string_view>, bool FilterFile::*> flags{
        {{"makes", "alpha"}, &FilterFile::makes_alpha},
        {{"keeps", "grey"}, &FilterFile::keeps_grey},
        {{"expects", "sdr"}, &FilterFile::expects_sdr},
        {{"expects", "fields"}, &FilterFile::expects_fields},
        {{"channels", "ycbcr"}, &FilterFile::ycbcr},
        {{"channels", "grey"}, &FilterFile::grey},
        {{"hides", "areas"}, &FilterFile::hides_areas},
        {{"changes", "geometry"}, &FilterFile::changes_geometry}};
    const auto flag = flags.find({verb, object});
    if (flag != flags.end())
        file.*flag->second = true;
    return flag != flags.end();
}

/// A line that starts with no keyword is part of the description.
void read_directive(FilterFile& file, std::string_view line) {
    std::string_view rest = line;
    const std::string_view keyword = take_word(rest);
    const bool one_word = !rest.empty() && rest.find_first_of(" \t") == std::string_view::npos;
    if (keyword == "param") {
        add_parameter(file, rest);
    } else if (keyword == "pass") {
        file.passes.push_back(read_pass(rest));
    } else if (keyword == "example") {
        file.example = rest;
    } else if (keyword == "size") {
        file.size = read_extent(rest, 2);
    } else if (keyword == "range") {
        file.range = read_extent(rest, 1);
    } else if (keyword == "group") {
        file.group = read_extent(rest, 1);
    } else if (keyword == "local") {
        const std::string argument(take_word(rest));
        file.local_elements[argument] = read_extent(rest, 1)[0];
    } else if (one_word && (keyword == "input" || keyword == "output" || keyword == "host")) {
        (keyword == "input" ? file.input : keyword == "output" ? file.output : file.host) = rest;
    } else if (!keyword.empty() && !read_flag(file, keyword, rest)) {
        file.description.append(file.description.empty() ? "" : " ").append(trimmed(line));
    }
}

/// Code that is copied from a web page has no-break spaces, which the compiler takes for spaces too.
std::string with_plain_spaces(std::string_view text) {
    constexpr std::string_view no_break_space = "\u00a0";
    std::string plain(text);
    for (std::size_t at = 0; (at = plain.find(no_break_space, at)) != std::string::npos;)
        plain.replace(at, no_break_space.size(), " ");
    return plain;
}

bool is_entry(const Outline::Function& function) {
    return function.result == "Pixel" && !function.signature.empty() &&
           (function.signature[0].type == "Pixel" || function.signature[0].type == "Picture");
}

/// A short-form file without `//! pass` lines runs its last function that takes and returns pixels.
void resolve_passes(FilterFile& file) {
    const auto& functions = file.outline.functions;
    if (file.passes.empty()) {
        const auto entry = std::find_if(functions.rbegin(), functions.rend(), is_entry);
        if (entry == functions.rend())
            throw UsageError("{} holds no __kernel, and no function such as `Pixel name(Pixel p)`",
                             file.source.name);
        file.passes.push_back({entry->name});
    }
    for (const FilterFile::Pass& pass : file.passes)
        if (const auto* function = file.outline.function(pass.function); !function || !is_entry(*function))
            throw UsageError(
                "{}: the pass '{}' needs a function of that name, from a Pixel or Picture to a Pixel",
                file.source.name, pass.function);
}

} // namespace

FilterFile::FilterFile(SourceText text, bool is_built_in)
    : source(std::move(text)), outline(source.code), built_in(is_built_in) {
    int number = 0;
    for (const std::string_view line : split(source.files.at(source.name), '\n')) {
        ++number;
        try {
            if (trimmed(line).starts_with("//!"))
                read_directive(*this, with_plain_spaces(trimmed(line).substr(3)));
        } catch (const UsageError& error) {
            throw UsageError("{}:{}: {}", source.name, number, error.what());
        }
    }
    try {
        if (short_form())
            resolve_passes(*this);
    } catch (const UsageError& error) { // The cause may be a missing brace.
        const std::string brace = describe_unclosed_brace(source.code);
        throw UsageError("{}", brace.empty() ? error.what() : brace);
    }
}

std::shared_ptr<const FilterFile> FilterFile::find(const std::string& name,
                                                   const std::filesystem::path& folder) {
    if (name.find_first_of("./") != std::string::npos)
        return std::make_shared<FilterFile>(SourceText::from_file(folder / name), false);

    const std::vector<std::string> known = built_in_filters();
    if (std::ranges::count(known, name) > 0)
        return std::make_shared<FilterFile>(SourceText::built_in(name + ".cl"), true);
    if (const std::size_t sign = name.find('='); sign != std::string::npos)
        throw UsageError("there is no filter '{}'; write a filter as \"NAME key=value key=value\"", name);
    if (std::error_code absent; exists(folder / (name + ".cl"), absent))
        throw UsageError("there is no filter '{0}'; for the file, write {0}.cl", name);
    const std::string hint = suggestion(name, known);
    throw UsageError("there is no filter '{}'{}", name,
                     hint.empty() ? "; `pixelmill filters` lists them" : hint);
}

const Parameter* FilterFile::parameter(std::string_view name) const {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    return found == parameters.end() ? nullptr : &*found;
}

} // namespace pixelmill
