// Two bar charts, each on a linear axis from zero: beside the usual ways, and beside the tuned ones.

const [WIDTH, MARGIN, BARS_FROM, BARS_WIDTH, ROW] = [880, 20, 410, 360, 24];
// It paints its own ground, since a page's theme need not be the system's.
const STYLE = `
  svg { --ground: #fff; --ink: #1f2328; --soft: #59636e; --grid: #d1d9e0; --peer: #9aa4af; --ours: #0969da }
  @media (prefers-color-scheme: dark) {
    svg { --ground: #0d1117; --ink: #f0f6fc; --soft: #9198a1; --grid: #3d444d; --peer: #656c76; --ours: #4493f8 }
  }
  text { font: 13px system-ui, sans-serif; fill: var(--ink) }
  .ground { fill: var(--ground) }
  .soft { fill: var(--soft) }
  .strong { font-weight: 700 }
  .grid { stroke: var(--grid) }
  .p95 { stroke: var(--ink); fill: none }
  .bar { fill: var(--peer) }
  .bar.wield { fill: var(--ours) }
  .bar.floor, .bar.no-browser { fill: none; stroke: var(--soft) }
`;

const plain = (text) => text.replaceAll("`", "").replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** @param {import("../peers.js").Result[]} results The floor comes first. */
export function chart(results) {
  const beside = (...kinds) => [
    results[0],
    ...results
      .filter((one) => kinds.includes(one.kind) || one.kind === "wield")
      .sort((a, b) => a.time.median - b.time.median),
  ];
  const title = "Searching Gitea's issues, logged in. Bars are medians, and lines end at the p95.";
  const usual = panel("Beside each peer's usual way", beside("usual"), 66);
  const tuned = panel(
    "Beside their tuned ways, on a finer scale",
    beside("tuned", "no browser"),
    usual.end + 36,
  );
  const height = tuned.end + MARGIN;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">
<title>${title}</title>
<style>${STYLE}</style>
<rect class="ground" width="${WIDTH}" height="${height}" rx="8"/>
<text class="soft" x="${MARGIN}" y="32">${title}</text>
${usual.svg}
${tuned.svg}
</svg>
`;
}

/**
 * @param {string} heading
 * @param {import("../peers.js").Result[]} results
 * @param {number} top
 */
function panel(heading, results, top) {
  const ticks = ticksUpTo(Math.max(...results.map(({ time }) => time.p95)));
  const length = (ms) => Number(((ms / ticks.at(-1)) * BARS_WIDTH).toFixed(1));
  const bottom = top + 12 + results.length * ROW;
  const axis = ticks.map((ms) => {
    const x = BARS_FROM + length(ms);
    return `<path class="grid" d="M${x} ${top + 12}V${bottom}"/>
<text class="soft" x="${x}" y="${bottom + 16}" text-anchor="middle">${ms}${ms === ticks.at(-1) ? " ms" : ""}</text>`;
  });
  const bars = results.map(({ tool, way, kind, time: { median, p95 } }, at) => {
    const y = top + 12 + (at + 0.5) * ROW;
    const weight = kind === "wield" ? ' class="strong"' : "";
    const name = plain(tool.replace(/ [\d.]+$/, ""));
    return `<text${weight} x="${MARGIN}" y="${y + 4}">${name} <tspan class="soft">${plain(way)}${kind === "no browser" ? ", no browser" : ""}</tspan></text>
<rect class="bar ${kind.replace(" ", "-")}" x="${BARS_FROM}" y="${y - 7}" width="${length(median)}" height="14"/>
<path class="p95" d="M${BARS_FROM + length(median)} ${y}H${BARS_FROM + length(p95)}m0 -3v6"/>
<text${weight} x="${WIDTH - MARGIN}" y="${y + 4}" text-anchor="end">${median.toFixed(median < 100 ? 1 : 0)} ms</text>`;
  });
  const svg = [`<text class="strong" x="${MARGIN}" y="${top}">${heading}</text>`, ...axis, ...bars];
  return { svg: svg.join("\n"), end: bottom + 16 };
}

/** Round numbers from zero to `most` or beyond, in six steps at most. */
function ticksUpTo(most) {
  const power = 10 ** Math.floor(Math.log10(most / 6));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((one) => one * 6 >= most);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
}
