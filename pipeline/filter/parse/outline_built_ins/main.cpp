// Runs while Pixelmill is built. It outlines every built-in filter, and writes the outlines to the file that
// its argument names, as C++. So the built-ins need no compiler of ours when they are used.
#include "compiler/outline.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "filter/parse/compiler_cache.hpp"

#include <cstdio>
#include <span>

namespace pixelmill {
namespace {

std::string built_in_outlines_as_code() {
    std::string entries;
    for (const std::string& file : built_in_files()) {
        const SourceText source = SourceText::built_in(file);
        const std::string text = outline_text_of(source);
        if (const Outline outline = parse_outline(text); !outline.errors.empty())
            throw Error("{}", source.describe(outline.errors));
        entries += fmt::format("        {{\"{}\", R\"json({})json\"}},\n", source.name, text);
    }
    return fmt::format(R"(#include "core/files.hpp"
namespace pixelmill {{
const EmbeddedFiles& built_in_outlines() {{
    static const EmbeddedFiles outlines{{
{}    }};
    return outlines;
}}
}}
)",
                       entries);
}

} // namespace
} // namespace pixelmill

int main(int count, char** arguments) try {
    pixelmill::write_file(std::span(arguments, count).back(), pixelmill::built_in_outlines_as_code());
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
