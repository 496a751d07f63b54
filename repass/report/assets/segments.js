// The list of segments: filtered, searched and sorted in memory, and drawn a page at a time.

const PAGE = 20;
// Each has a label, a test, and the order that suits it.
const KINDS = {
  changed: ["Changed", (row) => row.changed],
  better: ["Better", (row) => row.effect > 0, "gain"],
  worse: ["Worse", (row) => row.effect < 0, "loss"],
  all: ["All", () => true],
};
const FLAGS = {
  changes: "Corrected",
  new: "New sentences",
  failed: "Failing a check",
  rejected: "An input failed",
  terms_found: "With a term",
  terms_missing: "Lacking a term",
};
const ORDERS = {
  gain: ["Largest gain first", (row) => -row.effect],
  loss: ["Largest loss first", (row) => row.effect],
  score: ["Worst final score first", (row) => (analysis.higher_is_better ? 1 : -1) * row.final],
  change: ["Most changed first", (row) => -textOf(sideOf(row.diff, SAME)).length],
  input: ["In the set's order", (row) => row.at],
};

/** For links from other sections. */
const showSegments = (change) => document.getElementById("segments").show(change);

/** All that a search looks through, as [label, text]. Whatever it finds there is then shown. */
function searchable(row, view) {
  return (row.texts ??= [
    ["Final", textOf(sideOf(row.diff, DELETED))], ["Before", textOf(sideOf(row.diff, INSERTED))],
    ...otherTexts(row), ["Id", segmentName(view, row)],
  ]);
}

function segmentsSection(view) {
  const { rows, study } = view;
  const scored = Boolean(study.stages);
  const only = (all, unscored) =>
    Object.fromEntries(Object.entries(all).filter(([key]) => scored || unscored.includes(key)));
  const [kinds, orders] = [only(KINDS, ["changed", "all"]), only(ORDERS, ["change", "input"])];
  for (const [key, label] of Object.entries(FLAGS)) {
    if (study.flags?.[key]) kinds[key] = [`${label} (${whole(study.flags[key])})`, (row) => row.flags?.[key]];
  }
  const [list, count, chip, filters] = [h("div.list"), h("span", { role: "status" }), h("span"), h("span.printed")];
  let found = [];

  const extend = (size) => {
    const made = found.slice(list.children.length, list.children.length + size)
      .map((row) => segmentView(row, view));
    list.append(...made);
    more.hidden = list.children.length === found.length;
    count.textContent = (more.hidden ? "" : `The first ${list.children.length} of `)
      + counted(found.length, "segment");
    return made[0];
  };
  const draw = () => {
    const { query = "", part } = chosen;
    const sought = (view.sought = searchPattern(query));
    // A search looks through every segment, unless a filter was chosen for it.
    const kind = kinds[chosen.kind] ? chosen.kind : study.changed && !sought ? "changed" : "all";
    const order = orders[chosen.order] ? chosen.order : scored ? "gain" : "input";
    found = rows.filter((row) => kinds[kind][1](row)
      && (!part || row.context?.[part[0]] === part[1])
      && (!sought || searchable(row, view).some(([, text]) => has(text, sought))));
    const keys = new Map(found.map((row) => [row, orders[order][1](row)]));
    found.sort((a, b) => keys.get(a) - keys.get(b));
    buttons.press(kind);
    sorting.value = order;
    if (search.value !== query) search.value = query;
    const group = part && [named(part[0]), " ", named(part[1])];
    refill(chip, part && h("button.chip", { click: () => show({ part: null }), title: "Remove this filter" },
      `${part[0]} ${part[1]} ✕`));
    refill(filters, ` · ${kinds[kind][0]} · ${orders[order][0]}`, part && [" · ", group],
      sought && [" · with “", named(query), "”"]);
    list.replaceChildren();
    extend(PAGE);
  };
  const show = (change) => {
    remember({ order: kinds[change.kind]?.[2] ?? chosen.order, ...change });
    draw();
  };

  const labels = (all) => Object.entries(all).map(([key, [label]]) => [key, label]);
  const search = h("input", {
    type: "search", dir: "auto", "aria-label": "Search the segments", placeholder: "Search texts and ids",
    input: () => show({ query: search.value }),
  });
  const buttons = choice("Which segments", labels(kinds), null, (kind) => show({ kind }));
  const sorting = menu("Order", labels(orders), (order) => show({ order }));
  const more = h("button.more", { click: () => extend(5 * PAGE).firstChild.focus() }, "Show more");
  draw();

  const made = section("segments", "Segments",
    note("Words ", h("del", "taken out"), " of ", named(view.start.name), " and ", h("ins", "put in"), ". ",
      study.restyled && "Both sides have the output's case and tokenisation, so that neither counts as a gain. ",
      "Open a segment to see what decided it. ",
      scored && ["A segment's effect is what its change adds to the whole set's gain. ", direction(view), " "],
      rows.length < study.segments && h("b", `To stay small, the page lists ${whole(rows.length)} of
        ${whole(study.segments)} segments:
        ${scored ? "the largest gains and losses" : "the changed ones"} first.`)),
    h(`div.panel.segments${scored ? ".scored" : ""}`,
      h("div.tools", search, buttons, sorting, chip),
      h("div.row.heading", h("span.count", count, filters),
        scored && [h("span.number", `Its ${view.metric}`), h("span.number", "Effect on the set")]),
      list,
      more,
    ),
  );
  made.show = (change) => show({ query: "", part: null, ...change });
  return made;
}

function flagsView(flags) {
  const all = (items) => joined([items].flat().map((item) => named(`${item}`)));
  const fact = (key, ...content) => flags[key] && h("span.fact", content);
  return h("div.faint",
    fact("changes", counted(flags.changes?.length ?? 0, "correction")),
    fact("new", "New: no system wrote this"),
    fact("failed", h("b.bad", "Fails: ", all(flags.failed))),
    Object.entries(flags.rejected ?? {}).map(([name, checks]) =>
      fact("rejected", named(name), " failed: ", all(checks))),
    fact("terms_found", "Terms: ", all(flags.terms_found)),
    fact("terms_missing", h("b.bad", "Lacks: ", all(flags.terms_missing))));
}

/** The first reference; and where a search found what the line does not show, that too. */
function linesBelow(row, view, diff) {
  const { sought } = view;
  const lines = row.references ? [["Reference", openingOf(row.references[0])]] : [];
  const shown = [segmentName(view, row), ...[INSERTED, DELETED].map((side) => textOf(sideOf(diff, side))),
    ...lines.map(([, text]) => text)];
  if (sought && !shown.some((text) => has(text, sought))) {
    const [label, text] = searchable(row, view).find(([, each]) => has(each, sought));
    lines.push([label, excerpt(text, sought)]);
  }
  return lines.map(([label, text]) => h("div.reference", h("span", label), marked([[SAME, text]], sought)));
}

/** The set's score comes from summed counts, so it can move against a segment's own. */
function effectNote({ effect, first_pass: first, final }, { metric }) {
  const own = Math.sign((final - first) * (analysis.higher_is_better ? 1 : -1));
  if (!effect || own === Math.sign(effect)) return null;
  const moved = ["got worse", "stayed level", "got better"][own + 1];
  return h("div.small.why", `Its own ${metric} ${moved}, but it makes the set's ${effect > 0 ? "better" : "worse"}.
    The set's ${metric} is computed from the summed counts and lengths of all segments, not from their scores.`);
}

function segmentView(row, view) {
  const { effect } = row;
  const [kind, word] = effect > 0 ? ["good", "better"] : effect < 0 ? ["bad", "worse"] : ["unsure"];
  const [name, diff] = [segmentName(view, row), shortened(row.diff)];
  const toggle = () => made.children.length === 1 && made.append(detail(row, view));
  const made = h("details.segment", { toggle },
    h("summary.row",
      h("span.id", h("bdi", highlighted(name, matchesIn([[SAME, name]], view.sought)[0]))),
      h("div", marked(diff, view.sought), linesBelow(row, view, diff), row.flags && flagsView(row.flags),
        effectNote(row, view)),
      known(effect) && [
        h("span.number.faint", row.changed ? `${fixed(row.first_pass, 1)} → ` : "", fixed(row.final, 1)),
        h(`span.number.gain.${kind}`,
          effect ? `${signed(effect, Math.abs(effect) < 0.001 ? 5 : 3)} ${word}` : "0"),
      ],
    ),
  );
  return made;
}
