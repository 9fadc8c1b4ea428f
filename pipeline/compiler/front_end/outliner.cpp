// An outline must hold for every device, though the code may differ between them through #if. So the code is
// parsed once for a plain device, and once more for each macro of a device that it tests.
#include "compiler/front_end/outliner.hpp"

#include "compiler/front_end/loop_unrolling.hpp"
#include "compiler/front_end/outline_reader.hpp"
#include "compiler/front_end/scalar_style.hpp"
#include "compiler/front_end/source_scan.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pixelmill::front_end {
namespace {

/// The names that C and OpenCL keep for compilers and drivers, and those of our own preludes.
bool is_device_macro(const std::string& name) {
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{"_", "cl_", "FP_FAST_", "POCL_", "PM_"},
        [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// Lines that turn one of the tested macros of a device into its opposite, and lines that turn them all.
std::vector<std::string> other_devices(const SourceScan& scan) {
    constexpr std::size_t most_alone = 12;
    std::vector<std::string> devices;
    std::string all;
    for (const std::string& name : scan.tested) {
        if (!is_device_macro(name) || scan.defined.contains(name))
            continue;
        // The number is above any version that the code may ask for.
        const std::string lines =
            fmt::format("#if {0} + 0 == 1\n#undef {0}\n#else\n#undef {0}\n#define {0} 9999\n#endif\n", name);
        all += lines;
        if (devices.size() < most_alone)
            devices.push_back(lines);
    }
    if (devices.size() > 1)
        devices.push_back(all);
    return devices;
}

/// The first parse has the last word on signatures, and its functions stay the last ones.
void merge(Outline& outline, Outline other) {
    for (Outline::Function& function : other.functions) {
        const auto known = std::ranges::find(outline.functions, function.name, &Outline::Function::name);
        if (known == outline.functions.end())
            outline.functions.insert(outline.functions.begin(), std::move(function));
        else
            known->needs |= function.needs;
    }
    outline.file_needs |= other.file_needs;
    outline.names.merge(other.names);
    outline.typedefs.merge(other.typedefs);
    outline.image_edits.merge(other.image_edits);
    outline.may_hang_or_overrun |= other.may_hang_or_overrun;
    outline.scalar_style |= other.scalar_style;
    outline.has_unclosed_brace &= other.has_unclosed_brace;
}

Outline outline_with_brace(const ParsedSource& source) {
    Outline outline = read_outline(source);
    if (const auto brace = source.unclosed_brace()) {
        outline.errors = {{*brace, "a '}' is missing in the block that starts here"}};
        outline.has_unclosed_brace = true;
    }
    return outline;
}

Outline outline_of_kernels(const std::string& code, const SourceScan& scan) {
    // Clang would refuse a sampler at file scope that is not const, which `image_edits` puts right.
    const std::string prelude = "#define sampler_t const sampler_t\n";
    const ParsedSource plain(prelude, code);
    Outline outline = outline_with_brace(plain);
    outline.has_kernels = true;
    // A second pragma for one loop would be an error, and the first may be in a branch that Clang skips.
    if (code.find("unroll") == std::string::npos && code.find("clang loop") == std::string::npos)
        outline.unroll_edits = unroll_small_loops(plain);
    for (const std::string& device : other_devices(scan))
        merge(outline, outline_with_brace(ParsedSource(prelude + device, code)));
    return outline;
}

/// A pass renames the code's own names, so these may be the same as the prelude's.
Outline outline_behind(std::string prelude, const std::string& code, const SourceScan& scan) {
    for (const std::string& macro : scan.defined)
        prelude += fmt::format("#undef {}\n", macro);
    const auto parse = [&] {
        const ParsedSource source(prelude, code);
        Outline outline = outline_with_brace(source);
        outline.scalar_style = counts_on_one_column(source, scan);
        return outline;
    };
    Outline outline = parse();
    if (outline.errors.empty())
        return outline;
    for (const std::string& name : outline.names)
        prelude += fmt::format("#undef {0}\n#define {0} {1}{0}\n", name, own_prefix);
    return parse();
}

Outline outline_of_short_form(const std::string& prelude, const std::string& code, const SourceScan& scan) {
    const auto parse = [&](const std::string& device) {
        Outline outline = outline_behind("#define LANES 1\n" + prelude + device, code, scan);
        Outline on_lanes = outline_behind("#define LANES 16\n" + prelude + device, code, scan);
        on_lanes.scalar_style = on_lanes.errors.size() > outline.errors.size();
        outline.scalar_style = outline.scalar_style && outline.errors.size() <= on_lanes.errors.size();
        merge(outline, std::move(on_lanes));
        return outline;
    };
    Outline outline = parse("");
    for (const std::string& device : other_devices(scan))
        merge(outline, parse(device));
    return outline;
}

} // namespace

Outline make_outline(const std::string& short_form_prelude, const std::string& code) {
    const SourceScan scan(code);
    Outline outline = scan.words.contains("kernel") || scan.words.contains("__kernel")
                          ? outline_of_kernels(code, scan)
                          : outline_of_short_form(short_form_prelude, code, scan);
    outline.macros = scan.defined;
    outline.names.insert(scan.defined.begin(), scan.defined.end());
    outline.may_hang_or_overrun |= !outline.errors.empty();
    return outline;
}

} // namespace pixelmill::front_end
