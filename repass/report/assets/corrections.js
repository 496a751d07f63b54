// Every change that a corrector made, with the words around it.

function correctionsSection(view) {
  const all = view.rows.flatMap((row) => (row.flags?.changes ?? []).map((change) => ({ ...change, row })));
  if (!all.length) return null;
  all.sort((a, b) => a.row.at - b.row.at || (a.start ?? 0) - (b.start ?? 0));
  const recorded = new Set(view.recordings.flatMap(({ parts }) => parts.map((part) => part.at)));
  const line = ({ row, start, by, before, old, new: made, after }) => {
    const click = () => document.getElementById("recordings").seek(row.at, start);
    const time = known(start) && (recorded.has(row.at) ? h("a", { href: "#recordings", click }, clock(start)) : clock(start));
    const pieces = [[SAME, before], [DELETED, old], [INSERTED, made], [SAME, after]].filter(([, text]) => text);
    const spaced = ([kind, text], n) => [kind, `${n && !IS_UNSPACED.test([...`${text}`][0]) ? " " : ""}${text}`];
    return [[named(segmentName(view, row)), " ", time], marked(pieces.map(spaced)), named(`${by}`)];
  };
  const list = h("div");
  const show = (by) => refill(list, table([["Where", "name"], ["Change", "words"], ["By", "number"]],
    all.filter((change) => !by || change.by === by), 15, line));
  const count = (by) => all.filter((change) => change.by === by).length;
  const makers = [...new Set(all.map((change) => change.by))].map((by) => [by, `${by} (${whole(count(by))})`]);
  const listed = new Set(all.map((change) => change.row)).size;
  show("");
  return section("corrections", "Corrections",
    note(`${counted(all.length, "change")} in ${counted(listed, "segment")}. `,
      listed < view.study.flags.changes && h("b", `${whole(view.study.flags.changes - listed)} more segments were corrected. `),
      "All are in ", named(`output/${view.name}.changes.tsv`), "."),
    panel(null, makers.length > 1 && choice("Which corrector", [["", "All"], ...makers], "", show), list));
}
