//! Puts the chain's input on the left of its result. The planner provides both, with the same height.

Pixel compare(Picture original, Picture result, Place at)
{
    const int seam = size_of(original).x;
    if (at.x + LANES <= seam)
        return load(original, at.x, at.y);
    return choose(columns(at) < seam, load(original, at.x, at.y), load(result, at.x - seam, at.y));
}
