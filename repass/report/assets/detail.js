// One segment, opened: its texts, and what decided it.

function detail(row, view) {
  const entry = (label, ...content) => [h("dt", label), h("dd", content)];
  const side = (without) => inBlocks(sideOf(row.diff, without), view.sought);
  const capital = (text) => text[0].toUpperCase() + text.slice(1);
  return h("div.detail",
    h("dl",
      otherTexts(row).map(([label, text]) => entry(label, inBlocks([[SAME, text]], view.sought))),
      entry([capital(view.start.role), view.record.baseline && h("span.small", named(view.start.name))],
        side(INSERTED)),
      entry("Final", side(DELETED)),
      view.study.numbered && entry("Id in files", row.id),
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
    (step.diff || row.steps.length > 1) && inBlocks(step.diff ?? row.diff),
    votes.length > 0 && table(columns, votes.map(line)),
    step.broken && note("The old choice has a broken score, such as NaN, and loses under any weights."),
  );
}

/** The output's words across, the inputs down, in blocks that fit the window. */
function alignment(row) {
  const words = row.words.split(" ");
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
  const labels = 16 + 7 * Math.max(...inputs.map(({ name }) => widthOf(name)));
  const frame = scroller("The inputs' words");
  frame.classList.add("blocks");
  frame.fit = (width) => refill(frame, fitting(widths, width - labels).map(block));
  return h("div.step",
    h("h4", "Which inputs have each word"),
    frame.fit(blockWidth()),
    note("✓ has the word, here or nearby. Other text is what the input has in this place. ",
      row.word_count > words.length
        && `These are the first ${words.length} of ${whole(row.word_count)} words.`),
  );
}

const PAPER = 600; // pixels within the margins of A4 or Letter, and of the panels
const blockWidth = () => document.getElementById("segments").clientWidth - 80;

function fitBlocks(printing) {
  const width = printing || matchMedia("print").matches ? Math.min(PAPER, blockWidth()) : blockWidth();
  for (const frame of document.querySelectorAll(".blocks")) frame.fit(width);
}
addEventListener("beforeprint", () => fitBlocks(true));
for (const event of ["afterprint", "resize"]) addEventListener(event, () => fitBlocks(false));
matchMedia("print").addEventListener("change", () => fitBlocks(false));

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
