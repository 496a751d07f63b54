// Charts. Places are percentages, so they follow the window's width and their text keeps its size.

/** From values to percentages, with some room beyond the least and the greatest. */
function scaleOf(values, room = 0.04) {
  const sound = values.filter(known);
  let low = sound.reduce((a, b) => Math.min(a, b), Infinity);
  let high = sound.reduce((a, b) => Math.max(a, b), -Infinity);
  if (!(high - low > 1e-12)) [low, high] = sound.length ? [low - 1, high + 1] : [0, 1];
  [low, high] = [low - room * (high - low), high + room * (high - low)];
  return Object.assign((value) => (100 * (value - low)) / (high - low), { low, high });
}

const gainScale = (tests) => scaleOf([0, ...tests.flatMap((t) => [t.gain, t.low, t.high])]);

function ticks(scale, about, least = 0) {
  const rough = Math.max((scale.high - scale.low) / about, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= rough * 0.999);
  const first = Math.ceil(scale.low / step);
  const length = Math.floor(scale.high / step) - first + 1;
  return Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(10)));
}

const at = (kind, place) => h(`i.${kind}`, { style: { left: `${place}%` } });
const between = (kind, one, other) =>
  h(`i.${kind}`, {
    style: { left: `${Math.min(one, other)}%`, width: `${Math.abs(other - one)}%` },
  });

/** The cells beside a track give its numbers, so a screen reader can skip it. */
const track = (...marks) => h("div.track", { "aria-hidden": true }, marks);

function axis(scale) {
  const label = (value) => h("span", { style: { left: `${scale(value)}%` } }, minus(`${value}`));
  return h("div.axis", { "aria-hidden": true }, ticks(scale, 5).map(label));
}

function bar(scale, value, kind) {
  return track(between(`bar.${kind}`, scale(0), scale(value)), at("zero", scale(0)));
}

/** A gain with its interval. The bar is hollow while the gain is within noise. */
function gainBar(scale, test) {
  const made = bar(scale, test.gain, verdict(test));
  if (known(test.low)) made.append(between("whisker", scale(test.low), scale(test.high)));
  return made;
}

function scoreDot(scale, figures, kind, baseline) {
  return track(
    at("zero.dashed", scale(baseline)),
    known(figures.low) && between(`range.${kind}`, scale(figures.low), scale(figures.high)),
    at(`dot.${kind}`, scale(figures.score)),
  );
}

/** `parts` are [count, kind, label]. */
function stack(parts) {
  const piece = ([count, kind]) => count > 0 && h(`i.${kind}`, { style: { flexGrow: count } });
  return [
    h("div.stack", { "aria-hidden": true }, parts.map(piece)),
    legend(parts.map(([count, kind, label]) => [`swatch.${kind}`, `${whole(count)} ${label}`])),
  ];
}

const legend = (keys) => h("p.legend", keys.map(([kind, text]) => h("span", h(`i.${kind}`), text)));

/**
 * `lines` have `points` as [x, y], a `kind`, and `dots` or not; `levels` are [y, label], drawn
 * across. `xTicks` are [x, label], and by default whole numbers.
 */
function lineChart({ title, lines, levels = [], xTicks, xLabel, ring, height = 170 }) {
  const points = lines.flatMap((line) => line.points);
  const x = scaleOf(points.map((point) => point[0]), 0.03);
  const up = scaleOf([...points, ...levels.map(([y]) => [0, y])].map((point) => point[1]), 0.1);
  const across = (value) => `${x(value)}%`;
  const down = (value) => `${100 - up(value)}%`;
  const rule = (value, kind) =>
    svg("line", { class: kind, x1: 0, x2: "100%", y1: down(value), y2: down(value) });
  const circle = ([px, py], kind, r) =>
    svg("circle", { class: kind, cx: across(px), cy: down(py), r }, svg("title", {}, fixed(py)));
  const path = (line) =>
    svg("polyline", {
      class: line.kind,
      points: line.points.map(([px, py]) => `${x(px)},${100 - up(py)}`).join(" "),
    });
  const picture = svg(
    "svg",
    { role: "img", "aria-label": title, height },
    ticks(up, 5).map((value) => [
      rule(value, "grid"),
      svg("text", { class: "y", x: -8, y: down(value), dy: 4 }, minus(`${value}`)),
    ]),
    (xTicks ?? ticks(x, 6, 1).map((value) => [value, value])).map(([value, text]) =>
      svg("text", { class: "x", x: across(value), y: "100%", dy: 16 }, `${text}`),
    ),
    svg("text", { class: "x", x: "50%", y: "100%", dy: 33 }, xLabel),
    levels.map(([value]) => rule(value, "level")),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, lines.map(path)),
    lines.map((line) => line.dots && line.points.map((point) => circle(point, line.kind, 3))),
    ring && circle(ring, "ring", 6.5),
    levels.map(([value, text]) =>
      svg("text", { class: "label", x: "100%", y: down(value), dy: -6 }, text),
    ),
  );
  return h("div.chart", picture);
}
