#include "filter/plan/compiler.hpp"

#include "core/text.hpp"
#include "filter/parse/source_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>
#include <set>

namespace pixelmill {
namespace {

constexpr std::size_t longest_log_line = 1000;
constexpr int most_errors = 10;

/// NVIDIA's driver ignores `#line`: it makes a name up, and counts the lines of the whole source.
SourceLine find_line(const std::vector<SourceLine>& lines, std::string_view file, std::size_t number) {
    const auto named = std::ranges::find_if(
        lines, [&](const SourceLine& line) { return line.file == file && line.number == number; });
    if (named != lines.end())
        return *named;
    return number >= 1 && number <= lines.size() ? lines[number - 1] : SourceLine{file, number};
}

std::string quote(std::string_view text, std::size_t column) {
    if (text.empty() || text.size() > longest_log_line)
        return "";
    std::string indent(text.substr(0, column - 1));
    std::ranges::replace_if(
        indent, [](char c) { return c != '\t'; }, ' ');
    return fmt::format("\n    {}\n    {}^", text, indent);
}

std::string explain_log(std::string_view log, std::string_view source) {
    // PoCL puts "error" before the place, and other drivers after it.
    static const std::regex error_line(R"((?:error: (.+?):(\d{1,8}):(\d{1,8})(?: <Spelling=.*?>)?: )"
                                       R"(|(.+?):(\d{1,8}):(\d{1,8}): (?:fatal )?error: )(.*))");
    static const std::regex our_prefixes(R"(\b(pm_(\d+_)?|_cl_)|__private )");

    const std::vector<SourceLine> lines = trace_lines(source);
    std::string explanation;
    int errors = 0;
    for (const std::string_view piece : split(log, '\n')) {
        const std::string entry(piece.substr(0, longest_log_line));
        std::smatch match;
        if (!std::regex_match(entry, match, error_line) || ++errors > most_errors)
            continue;
        const int place = match[1].matched ? 1 : 4;
        const std::string file = match[place];
        const SourceLine line = find_line(lines, file, std::stoul(match[place + 1]));
        const std::size_t column = std::stoul(match[place + 2]);
        explanation +=
            fmt::format("\n{}:{}:{}: error: {}{}", line.file, line.number, column,
                        std::regex_replace(match.str(7), our_prefixes, ""), quote(line.text, column));
    }
    return errors ? explanation : "\n" + std::string(trimmed(log));
}

/// Mesa's llvmpipe reads the wrong image, or crashes, in a function that takes images and has not been
/// inlined.
std::string with_all_inlined(const std::string& source) {
    return "#pragma clang attribute push (__attribute__((always_inline)), apply_to = function)\n#line 1\n" +
           source + "\n#pragma clang attribute pop\n";
}

/// The host that a kernel was written for may have defined macros when it built the code.
std::string advice_on_macros(const std::string& explanation) {
    static const std::regex undefined(
        R"(undeclared identifier '([A-Z][A-Z0-9_]*)'|unknown type name '(\w{1,99})')");
    std::set<std::string> words;
    for (std::sregex_iterator match(explanation.begin(), explanation.end(), undefined), end; match != end;
         ++match)
        words.insert(fmt::format("-D{}{}=VALUE", match->str(1), match->str(2)));
    return words.empty() ? ""
                         : fmt::format("\nIf the host should define a macro, add it to the filter: {}",
                                       fmt::join(words, " "));
}

/// Some authors take `__local` to mean a local variable, and some drivers let that pass.
std::string_view advice_on_local_variables(const std::string& explanation) {
    return explanation.find("local address space can only be declared") == std::string::npos
               ? ""
               : "\nIf the work items share no variable at all, add to the filter: -D__local=__private "
                 "-Dlocal=private";
}

} // namespace

std::string name_prefix(std::size_t number) {
    return fmt::format("pm_{}_", number);
}

std::string scoped_code(const FilterFile& file, const std::string& prefix) {
    std::string before;
    std::string after;
    for (const std::string& name : file.outline.names) {
        before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
        if (!file.outline.macros.contains(name))
            before += fmt::format("#define {0} {1}{0}\n", name, prefix);
        after += fmt::format("#pragma pop_macro(\"{}\")\n", name);
    }
    return before + file.source.code + after;
}

std::string value_type(const Argument& argument) {
    // A kernel cannot take a bool, and a lane is the same number in each of its places.
    const std::string type = argument.type == "bool"   ? "int"
                             : argument.type == "lane" ? "float"
                                                       : argument.type;
    return argument.space == Argument::Space::value      ? type
           : argument.space == Argument::Space::constant ? "__constant " + type + " *"
                                                         : "__global " + type + " *restrict";
}

std::shared_ptr<const Program> compile(Device& device, const std::string& source) try {
    return device.programs().build(device.info().emulates_gpu() ? with_all_inlined(source) : source);
} catch (const BuildError& error) {
    const std::string explanation = explain_log(error.what(), source);
    throw BuildError("the code does not compile:{}{}{}", explanation, advice_on_macros(explanation),
                     advice_on_local_variables(explanation));
}

} // namespace pixelmill
