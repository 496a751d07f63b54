// A set's scores: by pass, by system, by the depth of its lists, and by its parts.

function testText(test) {
  if (!test) return null;
  if (!tested(test)) return gainText(test);
  if (!test.low && !test.high) return h("span.faint", "none");
  return [gainText(test), h("span.small", `${span(test)}, ${pValue(test.p_value)}`)];
}

function passesSection(view) {
  const { record, study, metric } = view;
  if (!study.stages) return null;
  const oracle = study.whole ? record.oracle : Object.values(study.oracle_by_depth ?? {}).at(-1);
  const [first, last] = [study.stages[0], study.stages.at(-1)];
  const scale = scaleOf([oracle, ...study.stages.flatMap((stage) => [stage.low, stage.high])]);
  const start = record.baseline ? ["best system: ", named(record.baseline)] : "first pass";
  const lines = [first, ...view.steps].map((stage) => [
    stage.name ? [stage.name, stage.system && h("span.kind", named(stage.system))] : start,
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

function systemsSection({ study, metric }) {
  const [scores, words] = [study.systems, study.words?.inputs].map(
    (each) => new Map(Object.entries(each ?? {})),
  );
  const names = [...(scores.size ? scores : words).keys()];
  if (!names.length) return null;
  const columns = [[scores.size ? "System" : "Input", "name"]];
  const lines = new Map(names.map((name) => [name, [named(name)]]));
  if (scores.size) {
    const final = study.stages.at(-1).score;
    const scale = scaleOf([final, ...[...scores.values()].flatMap((own) => [own.low, own.high])]);
    names.sort((a, b) => scores.get(a).final_gain.gain - scores.get(b).final_gain.gain);
    columns.push([metric, "number"], [axis(scale), "plot"], ["The output's gain", "number"]);
    for (const [name, own] of scores) {
      const dot = scoreDot(scale, own, "plain", final);
      lines.get(name).push(h("b", fixed(own.score)), dot, testText(own.final_gain));
    }
  }
  if (words.size) {
    columns.push(...["Words", "New words", "Only it"].map((heading) => [heading, "number"]));
    for (const [name, line] of lines) {
      const [own, all] = [words.get(name) ?? {}, study.words];
      line.push(percent(own.had, all.total), percent(own.new, all.new), percent(own.alone, all.total));
    }
  }
  return section("systems", "Systems",
    note(scores.size > 0 && "Each system's own first pass; the dashed line is the final output. ",
      words.size > 0 && `Of the combination's words, the share that each input's first choice has;
        the same of the words that the combination brought in; and the share that no other has.
        ${percent(study.words.in_no_input, study.words.total)} are in none.`),
    panel(null, table(columns, names.map((name) => lines.get(name)), 12)),
  );
}

function breakdownSection(view) {
  const panels = Object.entries(view.study.breakdowns).map((each) => breakdownPanel(view, ...each));
  if (!panels.length) return null;
  return section("groups", "Groups",
    view.study.stages && note(`The gain from first pass to final in each part of the set. A hollow
      bar is within noise. Of twenty parts with no true change, about one will look sure.`),
    h("div.pair", panels),
  );
}

function breakdownPanel({ rows, study }, key, parts) {
  const values = new Set(rows.map((row) => row.context?.[key]));
  const name = ({ value }) => {
    const click = () =>
      document.getElementById("segments").show({ kind: "all", part: [key, value] });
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
  // The gains of tiny parts are wild, so these come last.
  const sorted = [...parts].sort((a, b) => (!ordered && known(b.low) - known(a.low)) || by(a) - by(b));
  const scale = gainScale(parts.filter(tested));
  const line = (part) => [
    ...start(part),
    h("span.faint", `${fixed(part.first_pass, 1)} → ${fixed(part.final, 1)}`),
    known(part.low) && gainBar(scale, part),
    gainText(part),
  ];
  columns.push(["Score", "number wide"], ["", "plot"], ["Gain", "number"]);
  return panel([title, !ordered && h("span.faint", ", worst first")], table(columns, sorted.map(line), 6));
}
