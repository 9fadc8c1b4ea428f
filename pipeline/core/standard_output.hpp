#pragma once

namespace pixelmill {

/// The descriptor to write video to for the output "-". OpenCL drivers send a kernel's printf to descriptor
/// 1, so the first call moves standard output aside, and points 1 at standard error.
int claim_standard_output();

} // namespace pixelmill
