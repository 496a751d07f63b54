// One segment, opened: its texts, and what decided it.

const [SAME, DELETED, INSERTED] = [0, -1, 1];
const MOST_ALIGNED = 500;

const sideOf = (diff, without) => diff.filter(([kind]) => kind !== without);
const textOf = (diff) => diff.map(([, text]) => text).join("");
const written = (...children) => h("div.text", { dir: "auto" }, children);

function marked(diff) {
  if (!textOf(diff).trim()) return h("div.text.faint", "(empty)");
  return written(diff.map(([kind, text]) => {
    const words = text.trimStart();
    const space = text.slice(0, text.length - words.length);
    return kind === SAME ? text : [space, h(kind === DELETED ? "del" : "ins", words)];
  }));
}

function detail(row, view) {
  const entry = (label, ...content) => [h("dt", label), h("dd", content)];
  const references = (row.references ?? []).map((text) => marked([[SAME, text]]));
  return h("div.detail",
    h("dl",
      row.source && entry("Source", written(row.source)),
      references.length > 0 && entry("Reference", references),
      entry(view.record.baseline ? "Best system" : "First pass", marked(sideOf(row.diff, INSERTED))),
      entry("Final", marked(sideOf(row.diff, DELETED))),
      row.context && entry("Context", Object.entries(row.context).map(([key, value]) =>
        h("span.fact", h("span.faint", named(key), " "), named(value)))),
    ),
    results.passes.map((_, number) => [
      row.steps.filter((step) => step.pass === number).map((step) => stepView(step, row)),
      number === lastCombiner && row.words && alignment(row),
    ]),
  );
}

function stepView(step, row) {
  const votes = Object.entries(step.contributions ?? {}).sort((a, b) => b[1] - a[1]);
  if (!step.diff && !step.rank && results.passes.length === 1) return null;
  const scale = scaleOf(votes.flatMap(([, part]) => [part, -part]), 0.01);
  const line = ([name, part]) => [
    named(name),
    bar(scale, part, part > 0 ? "accent" : "plain"),
    signed(part, decimalsFor(scale.high)),
  ];
  const sides = h("div.sides", h("span", "← for the old"), h("span", "for the new →"));
  const columns = [["Feature", "name"], [sides, "plot kept"], ["Weight × difference", "number"]];
  const ranked = step.rank && !results.passes[step.pass].method;
  return h("div.step",
    h("h4", placeName(step.pass, step.system), ranked && h("span.faint", ` chose hypothesis ${step.rank}`)),
    (step.diff || row.steps.length > 1) && marked(step.diff ?? row.diff),
    votes.length > 0 && table(columns, votes.map(line)),
    step.broken && note("The old choice has a broken score, such as NaN, and loses under any weights."),
  );
}

/** The output's words across, the inputs down, in blocks that fit the window. */
function alignment(row) {
  const all = row.words.split(" ");
  const words = all.slice(0, MOST_ALIGNED);
  const inputs = row.inputs.map(([name, lacks, instead]) => ({ name, lacks: new Set(lacks), instead }));
  const cell = ({ lacks, instead }, place) => {
    const other = instead[place];
    if (lacks.has(place)) return h("td.lacks", other ? named(other) : "–");
    const mark = h("span.tick", { role: "img", "aria-label": "has it" }, "✓");
    return h("td.has", mark, other && [" ", named(other)]);
  };
  const block = (places) => h("table.aligned", { dir: RIGHT_TO_LEFT.test(row.words) ? "rtl" : "ltr" },
    h("thead", h("tr", h("td"), places.map((place) => h("th", { scope: "col" }, named(words[place]))))),
    h("tbody", inputs.map((input) =>
      h("tr", h("th", { scope: "row" }, named(input.name)), places.map((place) => cell(input, place))))),
  );
  const widthOf = (text = "") => Math.min(text.replace(/[\u2e80-\uffef]/g, "xx").length, 22);
  const widths = words.map((word, place) =>
    16 + 7 * Math.max(widthOf(word), ...inputs.map(({ instead }) => widthOf(instead[place]) + 1)));
  const room = document.getElementById("segments").clientWidth - 190;
  return h("div.step",
    h("h4", "Which inputs have each word"),
    h("div.scroll", fitting(widths, room).map(block)),
    note("✓ has the word, here or nearby. Other text is what the input has in this place. ",
      all.length > words.length && `These are the first ${words.length} of ${whole(all.length)} words.`),
  );
}

const RIGHT_TO_LEFT = /^\P{L}*[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/u;

/** The places, in runs whose widths come to no more than `room`. */
function fitting(widths, room) {
  const runs = [];
  let left = 0;
  widths.forEach((width, place) => {
    if (width > left) {
      runs.push([]);
      left = room;
    }
    runs.at(-1).push(place);
    left -= width;
  });
  return runs;
}
