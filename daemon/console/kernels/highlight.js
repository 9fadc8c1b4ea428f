import { h } from "../ui/dom.js";

const keywords =
  /(?:__)?(?:kernel|global|local|constant|private|read_only|write_only)|const|if|else|for|while|do|return|break|continue|switch|case|struct|enum|typedef|static|inline|INLINE/;
const types =
  /(?:u?(?:char|short|int|long)|float|half|double)\d*|void|bool|size_t|image2d_t|sampler_t|Pixel|Picture|Place|lane(?:_\w+)?/;
const tokens = new RegExp(
  [
    String.raw`(?<directive>//!.*|^\s*#\s*\w+)`,
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$))`,
    String.raw`(?<literal>"[^"]*"|\b\d[\w.]*)`,
    String.raw`\b(?<keyword>${keywords.source})\b`,
    String.raw`\b(?<type>${types.source})\b`,
  ].join("|"),
  "g",
);

/**
 * One line of OpenCL C, as text and coloured spans.
 * @param {string} line
 */
export function highlight(line) {
  const pieces = [];
  let end = 0;
  for (const match of line.matchAll(tokens)) {
    const kind = Object.entries(match.groups ?? {}).find(([, text]) => text)?.[0];
    pieces.push(line.slice(end, match.index), h("span", `token-${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  return [...pieces, line.slice(end)];
}
