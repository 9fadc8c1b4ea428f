#include "filter/parse/filter_file.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "filter/parse/compiler_cache.hpp"
#include "filter/parse/expression.hpp"
#include "filter/shader/shader_file.hpp"
#include "filter/shader/shader_setup.hpp"

#include <algorithm>

namespace pixelmill {

const EmbeddedFiles& built_in_outlines();

namespace {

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

/// The buffer that a line declares, if it does.
std::optional<NamedBuffer> read_buffer(std::string_view keyword, std::string_view text) {
    if (keyword != "result" && keyword != "state")
        return std::nullopt;
    return NamedBuffer::parse(keyword == "result" ? NamedBuffer::Kind::result : NamedBuffer::Kind::state,
                              text);
}

void add_buffer(FilterFile& file, NamedBuffer buffer) {
    if (file.buffer(buffer.name))
        throw UsageError("'{}' is declared twice", buffer.name);
    if (!file.has_argument(buffer.name))
        throw UsageError("no pass has an argument for the {} '{}'", buffer.keyword(), buffer.name);
    file.buffers.push_back(std::move(buffer));
}

/// The lines that set a flag.
const std::map<std::string, bool FilterFile::*>& flag_lines() {
    static const std::map<std::string, bool FilterFile::*> flags{
        {"makes alpha", &FilterFile::makes_alpha},
        {"keeps grey", &FilterFile::keeps_grey},
        {"expects sdr", &FilterFile::expects_sdr},
        {"expects fields", &FilterFile::expects_fields},
        {"channels ycbcr", &FilterFile::ycbcr},
        {"channels grey", &FilterFile::grey},
        {"channels rgb", &FilterFile::rgb},
        {"channels planar", &FilterFile::planar},
        {"planes separate", &FilterFile::planes_separate},
        {"planes together", &FilterFile::planes_together},
        {"changes timing", &FilterFile::changes_timing},
        {"hides areas", &FilterFile::hides_areas},
        {"changes geometry", &FilterFile::changes_geometry}};
    return flags;
}

void read_launch_setting(FilterFile& file, std::string_view keyword, std::string_view text) {
    LaunchSettings& launch = file.passes.empty() ? file.launch : file.passes.back().launch;
    bool repeated = false;
    if (keyword == "local") {
        const std::string argument(take_word(text));
        repeated = !launch.local_elements.emplace(argument, read_extent(text, 1)[0]).second;
    } else {
        repeated =
            !std::exchange(keyword == "range" ? launch.range : launch.group, read_extent(text, 1)).empty();
    }
    if (repeated)
        throw UsageError("`//! {}` is given twice for the same pass; put each one after the `//! pass` line "
                         "that it belongs to",
                         keyword);
}

/// Whether `text` would make sense in this file after `keyword`. The words of a description would not.
bool fits_keyword(const FilterFile& file, const std::string& keyword, std::string_view text) try {
    const auto is_known = [&](const std::string& name) {
        return Sizes().named(name) || file.parameter(name) || file.has_argument(name);
    };
    const auto is_arithmetic = [&](const std::string& expression) {
        return std::ranges::all_of(names_in(expression).value(), is_known);
    };
    if (keyword == "param")
        return file.has_argument(Parameter::parse(text).name);
    if (keyword == "result" || keyword == "state")
        return read_buffer(keyword, text) && file.has_argument(std::string(take_word(text)));
    if (keyword == "pass")
        return file.outline.function(read_pass(text).function) != nullptr;
    if (keyword == "input" || keyword == "output")
        return file.has_argument(std::string(text));
    if (keyword == "local" && !file.has_argument(std::string(take_word(text))))
        return false;
    return std::ranges::all_of(read_extent(text, keyword == "size" ? 2 : 1), is_arithmetic);
} catch (const UsageError&) {
    return false;
}

/// Throws UsageError for a line that would be a directive but for a slip in its keyword.
void refuse_mistyped_directive(const FilterFile& file, std::string_view word, std::string_view rest) {
    std::vector<std::string> flags;
    for (const auto& [line, flag] : flag_lines())
        flags.push_back(line);
    const std::string line = fmt::format("{} {}", word, rest);
    // A description is usually a sentence, which starts with a capital: "Input image", "Keeps grey".
    const bool capital = std::isupper(static_cast<unsigned char>(word.front())) != 0;

    if (const auto flag = nearest_name(line, flags, 2); flag && !capital)
        throw UsageError("'{}' is not a known `//!` line; did you mean '{}'?", line, *flag);
    const auto keyword = nearest_name(
        word, {"param", "pass", "size", "range", "group", "local", "result", "state", "input", "output"}, 1);
    if (keyword && !(capital && keyword->ends_with("put")) && fits_keyword(file, *keyword, rest))
        throw UsageError("'{}' is not a keyword; did you mean '{}'?", word, *keyword);
}

/// A line that starts with no keyword is part of the description.
void read_directive(FilterFile& file, std::string_view line) {
    std::string_view rest = line;
    const std::string_view keyword = take_word(rest);
    const bool one_word = !rest.empty() && rest.find_first_of(" \t") == std::string_view::npos;
    if (keyword == "param") {
        add_parameter(file, rest);
    } else if (auto buffer = read_buffer(keyword, rest)) {
        add_buffer(file, std::move(*buffer));
    } else if (keyword == "pass") {
        file.passes.push_back(read_pass(rest));
    } else if (keyword == "example") {
        file.example = rest;
    } else if (keyword == "size") {
        file.size = read_extent(rest, 2);
    } else if (keyword == "range" || keyword == "group" || keyword == "local") {
        read_launch_setting(file, keyword, rest);
    } else if (one_word && (keyword == "input" || keyword == "output" || keyword == "host")) {
        (keyword == "input" ? file.input : keyword == "output" ? file.output : file.host) = rest;
    } else if (const auto flag = flag_lines().find(fmt::format("{} {}", keyword, rest));
               flag != flag_lines().end()) {
        file.*flag->second = true;
    } else if (!keyword.empty()) {
        if (!file.built_in)
            refuse_mistyped_directive(file, keyword, rest);
        file.description.append(file.description.empty() ? "" : " ").append(trimmed(line));
    }
}

bool is_entry(const Outline::Function& function) {
    return function.result == "Pixel" && !function.signature.empty() &&
           (function.signature[0].type == "Pixel" || function.signature[0].type == "Picture");
}

bool is_measuring_entry(const FilterFile& file, const Outline::Function& function) {
    static const std::set<std::string> first_types{"Pixel", "Picture", "Luma", "Place"};
    return function.result == "void" && !file.buffers.empty() && !function.signature.empty() &&
           first_types.contains(function.signature[0].type);
}

/// A short-form file without `//! pass` lines runs its last function that takes and returns pixels. One with
/// results or state runs all that no other one calls.
void resolve_passes(FilterFile& file) {
    const auto& functions = file.outline.functions;
    // A slip in the code may be why the function is not found.
    const std::string errors =
        file.outline.errors.empty() ? "" : '\n' + file.source.describe(file.outline.errors);
    const auto can_run = [&](const Outline::Function& function) {
        return is_entry(function) || is_measuring_entry(file, function);
    };
    if (file.passes.empty() && !file.buffers.empty())
        for (const Outline::Function& function : functions)
            if (function.is_entry && can_run(function))
                file.passes.push_back({function.name});
    if (file.passes.empty()) {
        const auto entry = std::find_if(functions.rbegin(), functions.rend(), is_entry);
        if (entry == functions.rend())
            throw UsageError("{} holds no __kernel, and no function such as `Pixel name(Pixel p)`{}",
                             file.source.name, errors);
        file.passes.push_back({entry->name});
    }
    for (const FilterFile::Pass& pass : file.passes)
        if (const auto* function = file.outline.function(pass.function); !function || !can_run(*function))
            throw UsageError(
                "{}: the pass '{}' needs a function of that name, from a Pixel or Picture to a Pixel{}",
                file.source.name, pass.function, errors);
}

} // namespace

FilterFile::FilterFile(SourceText text, bool is_built_in) : source(std::move(text)), built_in(is_built_in) {
    if (is_shader_name(source.name)) {
        read_shader(*this);
        return;
    }
    outline =
        parse_outline(built_in ? std::string(built_in_outlines().at(source.name)) : outline_text_of(source));
    // A driver would find fault with the code that follows the user's, or only with the end of the file.
    if (outline.has_unclosed_brace)
        throw UsageError("the code does not compile:\n{}", source.describe(outline.errors));
    int number = 0;
    const std::string lines = with_plain_spaces(source.files.at(source.name));
    for (const std::string_view line : split(lines, '\n')) {
        ++number;
        try {
            if (trimmed(line).starts_with("//!"))
                read_directive(*this, trimmed(line).substr(3));
        } catch (const UsageError& error) {
            throw UsageError("{}:{}: {}", source.name, number, error.what());
        }
    }
    if (!short_form() && (planes_separate || planes_together))
        throw UsageError(
            "{}: `//! planes` is for the short form. A __kernel gets the luma with `//! channels grey`",
            source.name);
    if (short_form())
        resolve_passes(*this);
    // A LUT or a font is read on the host, and so is no argument of the filter's code.
    for (Parameter& parameter : parameters)
        parameter.takes_pictures |= parameter.kind == Parameter::Kind::file && has_argument(parameter.name);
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

const NamedBuffer* FilterFile::buffer(std::string_view name) const {
    const auto found = std::ranges::find(buffers, name, &NamedBuffer::name);
    return found == buffers.end() ? nullptr : &*found;
}

bool FilterFile::has_argument(const std::string& name, const std::optional<std::string>& kernel) const {
    return std::ranges::any_of(outline.functions, [&](const Outline::Function& function) {
        return (kernel ? function.name == *kernel : function.is_entry) &&
               std::ranges::count(function.signature, name, &Argument::name) > 0;
    });
}

} // namespace pixelmill
