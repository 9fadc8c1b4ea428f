// linearize and delinearize, for every shader. `pm_transfer` is the video's code in ITU-T H.273. White is 1: the
// brightest of an SDR display with a contrast of 1000:1, and 203 nits in HDR.
#define linearize pm_linearize
#define delinearize pm_delinearize

const int pm_srgb = 13, pm_pq = 16, pm_hlg = 18;
const float pm_black = 0.001, pm_black_level = pow(pm_black, 1.0 / 2.4);
const vec3 pm_bt2020_luma = vec3(0.2627, 0.678, 0.0593);

vec4 pm_linearize(vec4 colour)
{
    vec3 v = max(colour.rgb, 0.0);
    if (pm_transfer == pm_srgb) {
        v = mix(v / 12.92, pow((v + 0.055) / 1.055, vec3(2.4)), greaterThan(v, vec3(0.04045)));
        v = mix(vec3(pm_black), vec3(1.0), v);
    } else if (pm_transfer == pm_pq) {
        v = pow(v, vec3(1.0 / 78.84375));
        v = pow(max(v - 0.8359375, 0.0) / max(18.8515625 - 18.6875 * v, 0.01), vec3(1.0 / 0.1593017578125)) * (10000.0 / 203.0);
    } else if (pm_transfer == pm_hlg) {
        v = mix(v * v / 3.0, (exp((v - 0.55991073) / 0.17883277) + 0.28466892) / 12.0, greaterThan(v, vec3(0.5)));
        v *= pow(dot(pm_bt2020_luma, v), 0.2) * (1000.0 / 203.0);
    } else { // ITU-R BT.1886
        v = pow(mix(vec3(pm_black_level), vec3(1.0), v), vec3(2.4));
    }
    return vec4(v, colour.a);
}

vec4 pm_delinearize(vec4 colour)
{
    vec3 v = max(colour.rgb, 0.0);
    if (pm_transfer == pm_srgb) {
        v = max((v - pm_black) / (1.0 - pm_black), 0.0);
        v = mix(v * 12.92, 1.055 * pow(v, vec3(1.0 / 2.4)) - 0.055, greaterThan(v, vec3(0.0031308)));
    } else if (pm_transfer == pm_pq) {
        v = pow(v * (203.0 / 10000.0), vec3(0.1593017578125));
        v = pow((0.8359375 + 18.8515625 * v) / (1.0 + 18.6875 * v), vec3(78.84375));
    } else if (pm_transfer == pm_hlg) {
        v *= 203.0 / 1000.0;
        v *= pow(max(dot(pm_bt2020_luma, v), 1e-9), -0.2 / 1.2);
        v = mix(sqrt(3.0 * v), 0.17883277 * log(max(12.0 * v - 0.28466892, 0.1)) + 0.55991073, greaterThan(v, vec3(1.0 / 12.0)));
    } else {
        v = (pow(v, vec3(1.0 / 2.4)) - pm_black_level) / (1.0 - pm_black_level);
    }
    return vec4(v, colour.a);
}
