#pragma once

#include "compute/device.hpp"
#include "filter/parse/filter_file.hpp"

namespace pixelmill {

/// What a fused pass puts before each name of its `number`th filter, so that two filters' names never clash.
std::string name_prefix(std::size_t number);

/// The file's code, with its names prefixed and its macros ended after it.
std::string scoped_code(const FilterFile& file, const std::string& prefix);

/// The type of the kernel's argument that carries a number, a vector or an array to a function of the short
/// form.
std::string value_type(const Argument& argument);

/// Builds a source whose `#line` directives lead back to its files.
/// Throws BuildError with each error as "FILE:LINE:COLUMN: error: TEXT", and that line, whatever the driver.
std::shared_ptr<const Program> compile(Device& device, const std::string& source);

} // namespace pixelmill
