// How the results and the state of filters enter a plan.
#pragma once

#include "core/argument.hpp"
#include "filter/builtin/filter_setup.hpp"
#include "filter/plan/plan.hpp"

namespace pixelmill {

/// Adds the buffers that a filter declares; call it before adding its passes. `key` identifies the filter's
/// code and all that comes before it. Throws UsageError.
void add_named_buffers(Plan& plan, const Filter& filter, const FilterSetup& setup, const Sizes& sizes,
                       const std::string& key);

/// Adds 32-bit words that a pass writes before it reads them.
BufferRef add_scratch_buffer(Plan& plan, std::size_t length);

/// One that the filter that is being added declares.
const PlannedBuffer& named_buffer(const Plan& plan, const std::string& name);

/// The buffer of that argument's name, of the filter that is being added. Throws UsageError unless the
/// argument points to the buffer's kind of numbers.
BufferRef bind_named_buffer(const Plan& plan, const Argument& argument);

/// For a plan whose pictures nobody wants: keeps only the passes that lead to results.
void keep_measuring_passes(Plan& plan);

/// Fills in each buffer's delay, and each result's name and place. Call it once the plan has all its passes.
void lay_out_results(Plan& plan, const Chain& chain);

} // namespace pixelmill
