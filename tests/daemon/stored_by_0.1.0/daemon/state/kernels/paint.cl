//! param level float 0.2 [0, 1] How red.
Pixel paint(Pixel p, float level) { return rgba(level, 0.0f, 0.0f, 1.0f); }
