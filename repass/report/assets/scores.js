// A set's scores: by pass, by the depth of its lists, and by its parts.

function passesSection(view) {
  const { record, study, metric } = view;
  if (!study.stages) return null;
  const oracle = study.whole ? record.oracle : Object.values(study.oracle_by_depth ?? {}).at(-1);
  const [first, last] = [study.stages[0], study.stages.at(-1)];
  const scale = scaleOf([oracle, ...study.stages.flatMap((stage) => [stage.low, stage.high])]);
  const lines = [first, ...view.steps].map((stage) => [
    stage.name ? [stage.name, stage.system && h("span.kind", named(stage.system))] : named(view.start.full),
    [h("b", fixed(stage.score)), known(stage.low)
      && h("span.small", `${fixed(stage.low)} to ${fixed(stage.high)}`)],
    scoreDot(scale, stage, stage.pass === last.pass ? "accent" : "plain", first.score),
    testText(stage.over_first),
    testText(stage.over_previous),
  ]);
  if (known(oracle)) {
    const dot = scoreDot(scale, { score: oracle }, "oracle", first.score);
    lines.push(["oracle", h("b", fixed(oracle)), dot, null, null]);
  }
  const columns = [["Pass", "name"], [metric, "number"], [axis(scale), "plot"],
    ["Gain over the first", "number"], ["Over the one before", "number"]].slice(0, 2 + study.stages.length);
  return section("passes", "Passes",
    note(`Scores on `, setLabel(view.name), !known(first.low) ? ". A positive gain is better."
      : `, with 95% intervals from resampling
      ${study.resampled}. A positive gain is better; ▲ and ▼ mark p < 0.05. The tests are paired, so
      a gain can be sure though the scores' intervals overlap.`),
    panel(null, table(columns, lines.map((line) => line.slice(0, columns.length))),
      known(oracle) && note("The oracle takes each segment's best ",
        study.lattices ? "listed path, judged by the references. The whole lattice may hold a better one."
          : corrects ? "whole text among the input's and the corrected ones. It does not show what else could be mended."
          : "hypothesis, judged by the references."),
      h("p.signature", record.signature)),
    h("div.pair", depthPanel(view), h("div.column", allSets(), otherMetrics(record))),
  );
}

function scoreTable(title, heading, records) {
  const columns = [[heading, "name"], ["First", "number"], ["Final", "number"],
    ["Oracle", "number"], ["Gain", "number"]];
  const line = ([name, own]) =>
    [name, fixed(own.first_pass), h("b", fixed(own.final)), fixed(own.oracle), testText(own)];
  return panel(title, table(columns, records.map(line)));
}

function otherMetrics(record) {
  const name = (own) => [own.metric.toUpperCase(), h("span.small.signature", own.signature)];
  const others = record.other_metrics?.map((own) => [name(own), own]);
  return others && scoreTable("Other metrics", "Metric", others);
}

function allSets() {
  const scored = Object.entries(results.sets).filter(([, own]) => known(own.final));
  const records = scored.map(([name, own]) => [setLabel(name), own]);
  return scored.length > 1 && scoreTable("Every set", "Set", records);
}

function depthPanel({ study, metric }) {
  const depths = Object.entries(study.oracle_by_depth ?? {});
  if (depths.length < 2) return null;
  const points = depths.map(([depth, score]) => [Math.log(depth), score]);
  const final = study.stages.at(-1).score;
  // The last depth is the lists' own, and may lie on top of the one before.
  const clear = (_, n) => n !== depths.length - 2 || depths[n + 1][0] / depths[n][0] > 1.25;
  return panel("Oracle by list depth",
    lineChart({
      title: `Oracle ${metric}: ` + depths.map(([n, score]) => `${fixed(score)} at ${n}`).join(", "),
      lines: [{ points, kind: "accent", dots: true }],
      levels: [[final, `this run ${fixed(final)}`]],
      xTicks: depths.map(([depth]) => [Math.log(depth), depth]).filter(clear),
      xLabel: study.systems ? "hypotheses from each system" : "hypotheses in each list",
    }),
  );
}

const direction = ({ metric }) =>
  !analysis.higher_is_better && `A lower ${metric} is better, so a fall in it is a positive gain.`;

function breakdownSection(view) {
  const panels = Object.entries(view.study.breakdowns).map((each) => breakdownPanel(view, ...each));
  if (!panels.length) return null;
  return section("groups", "Groups",
    view.study.stages && note("The gain over ", named(view.start.name), ` in each part of the set, with its
      95% interval. `, direction(view), ` A hollow bar is within noise. Of twenty parts with no true
      change, about one will look sure.`),
    h("div.pair", panels),
  );
}

function breakdownPanel({ rows, study }, key, parts) {
  const values = new Set(rows.map((row) => row.context?.[key]));
  const name = ({ value }) => {
    const click = () => showSegments({ kind: "all", part: [key, value] });
    return values.has(value) ? h("a", { href: "#segments", click }, named(value)) : named(value);
  };
  const title = ["By ", named(key)];
  const start = (part) => [name(part), whole(part.segments)];
  const columns = [["", "name"], ["Segments", "number"]];
  if (!study.stages) {
    const share = (part) => part.changed / part.segments;
    const scale = scaleOf([0, ...parts.map(share)], 0);
    const line = (part) => [...start(part), bar(scale, share(part), "accent"), percent(share(part), 1)];
    return panel(title, table([...columns, ["", "plot"], ["Changed", "number"]], parts.map(line), 8));
  }
  // Amounts keep their order; numbers that only name, as of speakers, are mostly longer.
  const all = (pattern) => parts.every((part) => pattern.test(part.value));
  const ordered = all(/^\d\d?$/) || (all(/^-?[\d.]+( to -?[\d.]+)?$/) && !all(/^\S+$/));
  const by = ordered ? (part) => parseFloat(part.value) : (part) => part.gain;
  const sorted = [...parts].sort((a, b) => by(a) - by(b));
  const scale = gainScale(parts);
  const line = (part) => [
    ...start(part),
    h("span.faint", `${fixed(part.first_pass, 1)} → ${fixed(part.final, 1)}`),
    gainBar(scale, part),
    [testText(part, false), !tested(part) && h("span.small", "too few to test")],
  ];
  columns.push(["Score", "number"], ["", "plot"], ["Gain", "number"]);
  return panel([title, !ordered && h("span.faint", ", worst first")], table(columns, sorted.map(line), 6));
}
