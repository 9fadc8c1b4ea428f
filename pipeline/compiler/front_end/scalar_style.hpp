#pragma once

#include "compiler/front_end/parsed_source.hpp"
#include "compiler/front_end/source_scan.hpp"

namespace pixelmill::front_end {

/// Whether code in the short form seems to take `at.x` for the column of its one pixel, or `load` for a read
/// of one pixel, as in `load(source, at.x / 2, at.y)`. That compiles on lanes too, but there `at.x` is the
/// first of 16 columns, and `load` reads 16 neighbours.
bool counts_on_one_column(const ParsedSource& source, const SourceScan& scan);

} // namespace pixelmill::front_end
