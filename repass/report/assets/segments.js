// The list of segments: filtered, searched and sorted in memory, and drawn a page at a time.

const PAGE = 20;
const KINDS = {
  changed: ["Changed", (row) => row.changed],
  better: ["Better", (row) => row.effect > 0],
  worse: ["Worse", (row) => row.effect < 0],
  new: ["New sentences", (row) => row.flags?.new],
  failed: ["Failing a check", (row) => row.flags?.failed],
  terms_missing: ["Lacking a term", (row) => row.flags?.terms_missing],
  all: ["All", () => true],
};
const FLAGS = ["new", "failed", "terms_missing"];
const ORDERS = {
  gain: ["Largest gain first", (row) => -row.effect],
  loss: ["Largest loss first", (row) => row.effect],
  score: ["Worst final score first", (row) => (analysis.higher_is_better ? 1 : -1) * row.final],
  change: ["Most changed first", (row) => -textOf(sideOf(row.diff, SAME)).length],
  input: ["In the set's order", (row) => row.at],
};

const folded = (text) => text.normalize("NFC").toLowerCase();

function searchable(row) {
  row.text ??= folded([
    row.id, textOf(sideOf(row.diff, INSERTED)), textOf(sideOf(row.diff, DELETED)),
    row.source ?? "", ...(row.references ?? []), ...Object.values(row.context ?? {}),
  ].join("\n"));
  return row.text;
}

function segmentsSection(view) {
  const { rows, study } = view;
  const scored = Boolean(study.stages);
  const state = { kind: study.changed ? "changed" : "all", order: scored ? "gain" : "input", query: "" };
  const [list, count, chip] = [h("div.list"), h("span", { role: "status" }), h("span")];
  let found = [];

  const extend = (size) => {
    const next = found.slice(list.children.length, list.children.length + size);
    const made = next.map((row) => segmentView(row, view));
    list.append(...made);
    more.hidden = list.children.length === found.length;
    return made[0];
  };
  const show = (change) => {
    const { kind, order, query, part } = Object.assign(state, change);
    const wanted = folded(query.trim());
    found = rows.filter((row) => KINDS[kind][1](row)
      && (!part || row.context?.[part[0]] === part[1])
      && (!wanted || searchable(row).includes(wanted)));
    const keys = new Map(found.map((row) => [row, ORDERS[order][1](row)]));
    found.sort((a, b) => keys.get(a) - keys.get(b));
    kinds.press(kind);
    orders.value = order;
    if (search.value !== query) search.value = query;
    count.textContent = counted(found.length, "segment");
    const click = () => show({ part: null });
    refill(chip, part && h("button.chip", { click, title: "Remove this filter" },
      named(part[0]), " ", named(part[1]), " ✕"));
    list.replaceChildren();
    extend(PAGE);
  };
  // A search looks through every segment, unless a filter was chosen for it.
  const input = () => show({ query: search.value, kind: state.chosen ? state.kind : "all" });

  const offered = (all, unscored) => Object.entries(all)
    .filter(([key]) => scored || unscored.includes(key))
    .map(([key, [label]]) => [key, label]);
  const search = h("input", {
    type: "search", dir: "auto", "aria-label": "Search the segments", input,
    placeholder: "Search text, id or context",
  });
  const shown = offered(KINDS, ["changed", ...FLAGS, "all"])
    .filter(([key]) => !FLAGS.includes(key) || study.flags?.[key]);
  const kinds = choice("Which segments", shown, state.kind,
    (kind) => show({ kind, chosen: true }));
  const orders = h("select", { "aria-label": "Order", change: () => show({ order: orders.value }) },
    offered(ORDERS, ["change", "input"]).map(([value, label]) => h("option", { value }, label)));
  const more = h("button.more", { click: () => extend(5 * PAGE).firstChild.focus() }, "Show more");
  show({});

  const made = section("segments", "Segments",
    note("Words ", h("del", "taken out"), " and ", h("ins", "put in"), " from first pass to final. ",
      "Open a segment to see what decided it. ",
      scored && `Its effect is its part in the whole set's gain. `,
      rows.length < study.segments && h("b", `To stay small, the page lists ${whole(rows.length)} of
        ${whole(study.segments)} segments:
        ${scored ? "the largest gains and losses" : "the changed ones"} first.`)),
    h(`div.panel.segments${scored ? ".scored" : ""}`,
      h("div.tools", search, kinds, orders, chip),
      h("div.row.heading", count, h("span"),
        scored && [h("span.number", `Its ${view.metric}`), h("span.number", "Effect")]),
      list,
      more,
    ),
  );
  // For links from other sections.
  made.show = (change) => show({ query: "", part: null, chosen: true, ...change });
  return made;
}

/** Long stretches that did not change are cut, and so is a very long diff. */
function shortened(diff) {
  const pieces = diff.slice(0, 40).map(([kind, text], n) => {
    const letters = text.length > 200 ? [...text] : [];
    if (letters.length <= 200) return [kind, text];
    const [head, tail] = [letters.slice(0, 80).join(""), letters.slice(-80).join("")];
    return [kind, kind === SAME && !n && diff.length > 1 ? `… ${tail}` : `${head} … ${tail}`];
  });
  return diff.length > 40 ? [...pieces, [SAME, " …"]] : pieces;
}

function flagsView({ new: made, failed, terms_missing: missing }) {
  return h("div.faint",
    made && h("span.fact", "New: no system wrote this"),
    failed && h("span.fact", `Fails: ${failed.join(", ")}`),
    missing && h("span.fact", "Lacks: ", named(missing.join(", "))));
}

function segmentView(row, view) {
  const { effect } = row;
  const [kind, mark] = effect > 0 ? ["good", "▲"] : effect < 0 ? ["bad", "▼"] : ["unsure", ""];
  const size = Math.abs(effect);
  const toggle = () => made.children.length === 1 && made.append(detail(row, view));
  const made = h("details.segment", { toggle },
    h("summary.row",
      h("span.id", named(row.id)),
      h("div", marked(shortened(row.diff)), row.flags && flagsView(row.flags),
        row.references && h("div.reference", h("span", "ref"),
          marked(shortened([[SAME, row.references[0]]])))),
      known(effect) && [
        h("span.number.faint", row.changed ? `${fixed(row.first_pass, 1)} → ` : "", fixed(row.final, 1)),
        h(`span.number.gain.${kind}`, h("span.mark", { "aria-hidden": true }, mark),
          size ? signed(effect, size < 0.001 ? 5 : 3) : "0"),
      ],
    ),
  );
  return made;
}
