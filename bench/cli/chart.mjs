// Draws ratios as an SVG bar chart: a panel for each suite, and a bar for each way it was run.

const INCUMBENT = '@tensorflow/tfjs-backend-wasm';
const PANELS = {
  models: `Pretrained models, against ${INCUMBENT}`,
  litert: 'Pretrained models, against LiteRT.js',
  onnxruntime: 'ONNX models, against onnxruntime-web',
  headline: `Headline kernels, against ${INCUMBENT}`,
};
const PANELS_IN_ROW = 2;
const COLOURS = ['#2563eb', '#f59e0b', '#0d9488', '#db2777'];
const PANEL_WIDTH = 470;
const LABEL_WIDTH = 225;
const BAR_WIDTH = 195;
const BAR_HEIGHT = 11;
const TITLE_HEIGHT = 44;
const MARGIN = 16;

const text = (x, y, content, attributes = '') =>
  `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" dy=".35em" ${attributes}>${content}</text>`;
const bar = (x, y, width, colour) =>
  `<rect x="${x}" y="${y.toFixed(1)}" width="${width.toFixed(1)}" height="${BAR_HEIGHT - 1}" rx="2" fill="${colour}"/>`;

const namesIn = (series) => [...new Set(series.flatMap(({ rows }) => rows.map((row) => row.name)))];

function panel({ title, series }, left, top, height) {
  const names = namesIn(series);
  const largest = Math.max(1, ...series.flatMap(({ rows }) => rows.map((row) => row.ratio)));
  const unit = BAR_WIDTH / largest;
  const axis = left + LABEL_WIDTH;
  const middleOf = (name) => top + ((names.indexOf(name) + 0.5) * height) / names.length;
  const bars = series.flatMap(({ rows, colour }, i) =>
    rows.flatMap(({ name, ratio }) => {
      const y = middleOf(name) + (i - series.length / 2) * BAR_HEIGHT;
      const label = `${ratio.toFixed(ratio < 10 ? 1 : 0)}×`;
      const end = axis + ratio * unit;
      return [
        bar(axis, y, ratio * unit, colour),
        text(end + 4, y + BAR_HEIGHT / 2, label, 'font-size="10"'),
      ];
    }),
  );
  return [
    text(left, top - 12, title, 'font-weight="bold"'),
    ...names.map((name) => text(axis - 8, middleOf(name), name, 'text-anchor="end"')),
    ...bars,
    `<path d="M${(axis + unit).toFixed(1)} ${top}v${height}" stroke="#1f2937" stroke-dasharray="3 3"/>`,
  ];
}

/** Takes `{suite, conditions, rows}` for each comparison. Returns nothing if none has a panel. */
export function chart(comparisons) {
  const shown = comparisons.filter(({ suite, rows }) => suite in PANELS && rows.length > 0);
  if (shown.length === 0) return undefined;
  const legend = [...new Set(shown.map(({ conditions }) => conditions))];
  const colourOf = (conditions) => COLOURS[legend.indexOf(conditions) % COLOURS.length];
  const coloured = shown.map((each) => ({ ...each, colour: colourOf(each.conditions) }));
  const panels = Object.entries(PANELS)
    .map(([suite, title]) => ({ title, series: coloured.filter((each) => each.suite === suite) }))
    .filter(({ series }) => series.length > 0);

  const legendY = (i) => 44 + 16 * i;
  const heightOf = ({ series }) => namesIn(series).length * (series.length * BAR_HEIGHT + 9);
  const plots = [];
  let bottom = legendY(legend.length) - MARGIN;
  for (let first = 0; first < panels.length; first += PANELS_IN_ROW) {
    const row = panels.slice(first, first + PANELS_IN_ROW);
    const [top, plotHeight] = [bottom + TITLE_HEIGHT, Math.max(...row.map(heightOf))];
    plots.push(...row.flatMap((each, i) => panel(each, MARGIN + i * PANEL_WIDTH, top, plotHeight)));
    bottom = top + plotHeight;
  }
  const width = Math.min(panels.length, PANELS_IN_ROW) * PANEL_WIDTH + 2 * MARGIN;
  const height = bottom + MARGIN;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="sans-serif" font-size="11" fill="#1f2937">`,
    `<rect width="${width}" height="${height}" rx="8" fill="#fff"/>`,
    text(MARGIN, 22, 'Times as fast as the rival (dashed)', 'font-size="14" font-weight="bold"'),
    ...legend.flatMap((conditions, i) => [
      bar(MARGIN, legendY(i) - BAR_HEIGHT / 2, 14, colourOf(conditions)),
      text(MARGIN + 20, legendY(i), conditions),
    ]),
    ...plots,
    '</svg>\n',
  ].join('\n');
}
