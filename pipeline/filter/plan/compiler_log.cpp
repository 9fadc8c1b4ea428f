#include "filter/plan/compiler_log.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <regex>

namespace pixelmill {
namespace {

constexpr std::size_t longest_log_line = 1000;
constexpr int most_errors = 10;

std::string quote_source(const std::vector<const SourceText*>& sources, const std::string& file,
                         std::size_t line, std::size_t column) {
    for (const SourceText* source : sources) {
        const auto text = source->files.find(file);
        if (text == source->files.end())
            continue;
        const auto lines = split(text->second, '\n');
        if (line < 1 || line > lines.size() || lines[line - 1].size() > longest_log_line)
            break;
        std::string indent(lines[line - 1].substr(0, column - 1));
        for (char& c : indent)
            c = c == '\t' ? c : ' ';
        return fmt::format("\n    {}\n    {}^", lines[line - 1], indent);
    }
    return "";
}

} // namespace

std::string name_prefix(std::size_t number) {
    return fmt::format("pm_{}_", number);
}

std::string explain_build_log(const std::string& log, const std::vector<const SourceText*>& sources) {
    // PoCL puts "error" before the place, and other drivers after it.
    static const std::regex error_line(
        R"((?:error: (.+?):(\d{1,8}):(\d{1,8})(?: <Spelling=.*?>)?: |(.+?):(\d{1,8}):(\d{1,8}): (?:fatal )?error: )(.*))");
    static const std::regex our_prefixes(R"(\b(pm_(\d+_)?|_cl_)|__private )");

    std::string explanation;
    int errors = 0;
    for (const std::string_view piece : split(log, '\n')) {
        const std::string line(piece.substr(0, longest_log_line));
        std::smatch match;
        if (!std::regex_match(line, match, error_line) || ++errors > most_errors)
            continue;
        const int place = match[1].matched ? 1 : 4;
        explanation += fmt::format(
            "\n{}:{}:{}: error: {}{}", match.str(place), match.str(place + 1), match.str(place + 2),
            std::regex_replace(match.str(7), our_prefixes, ""),
            quote_source(sources, match[place], std::stoul(match[place + 1]), std::stoul(match[place + 2])));
    }
    return fmt::format("the code does not compile:{}",
                       errors ? explanation : "\n" + std::string(trimmed(log)));
}

} // namespace pixelmill
