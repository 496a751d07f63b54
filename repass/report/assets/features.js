// What was learnt: the features' gains and costs, their weights, and the curves.

function featuresSection() {
  const panels = weighings.map(featurePanel).filter(Boolean);
  if (!panels.length) return null;
  return section("features", "Features",
    weighings.some((own) => own.ablation) && note(`The weights were tuned again for each bar, and
      judged on dev segments that they had not seen. A feature that gains alone but is not missed
      when left out repeats what others know. Under each gain is its 95% interval. A hollow bar is within noise.`),
    panels,
  );
}

function featurePanel(own) {
  const { ablation, pass } = own;
  const gains = new Map(Object.entries(ablation?.features ?? {}));
  const names = [...new Set([...gains.keys(), ...Object.keys(pass.features ?? {})])];
  if (!names.length) return null;
  const kinds = [["added", "Gain when added alone"], ["left_out", "Lost when left out"]]
    .filter(([kind]) => [...gains.values()].some((each) => each[kind]));
  const worth = (name) => gains.get(name)?.[kinds[0][0]].gain ?? -1e9;
  names.sort((a, b) => worth(b) - worth(a));
  const scale = gainScale([...gains.values()].flatMap((each) => kinds.map(([kind]) => each[kind])));
  const costly = names.some((name) => known(costOf(own, name).scoring));
  const line = (name) => {
    const { training, scoring } = costOf(own, name);
    const use = known(scoring) && pass.features[name].use;
    const tests = kinds.map(([kind]) => gains.get(name)?.[kind]);
    return [
      [named(name), use && use !== name && h("span.kind", named(use))],
      ...tests.flatMap((test) => (test ? [testText(test, false), gainBar(scale, test)] : ["–", null])),
      ...(costly ? [duration(scoring), duration(training)] : []),
    ];
  };
  const columns = [
    ["Feature", "name"],
    ...kinds.flatMap(([, heading]) => [[h("span.over", heading), "number lead"], ["", "plot half"]]),
    ...(costly ? [["Scoring", "number"], ["Training", "number"]] : []),
  ];
  return panel(weighingName(own), table(columns, names.map(line), 12), ablation && ablationNote(ablation));
}

function ablationNote(ablation) {
  const { metric, folds, on, start, without_any: none, with_all: all } = ablation;
  return note(`${metric.toUpperCase()} on `, named(on), `, over ${folds} folds: `,
    h("b", fixed(start)), " as the lists came, ",
    known(none) && [h("b", fixed(none)), " retuned without these features, "],
    h("b", fixed(all)), " with them all.");
}

function weightsPanel(own) {
  const size = (each) => Math.abs(each.scaled);
  const weights = [...own.weights].sort((a, b) => size(b) - size(a));
  if (!weights.some(size)) return null;
  const scale = scaleOf([0, ...weights.map((each) => each.scaled)], 0.01);
  const digits = decimalsFor(size(weights[0]));
  const line = (each) => [
    [named(each.name), h("span.small", columnMeaning(own.number, each.name))],
    h("span.faint", each.sparse ? `${whole(each.sparse)} sparse` : brief(each.weight)),
    bar(scale, each.scaled, "accent"),
    fixed(each.scaled, digits),
  ];
  const columns = [["Column", "name"], ["Weight", "number"], ["", "plot"], ["× spread", "number"]];
  return panel(["On a common scale", weighingName(own) && [": ", weighingName(own)]],
    table(columns, weights.map(line), 8),
    note("Each weight times its column's usual spread within a list."),
  );
}

function weightsSection() {
  const pairs = weighings
    .map((own) => [weightsPanel(own), tuningPanel(own), methodsPanel(own)].filter(Boolean))
    .filter((panels) => panels.length);
  if (!pairs.length) return null;
  return section("weights", "Weights", pairs.map((panels) => h("div.pair", panels)));
}

function trainingSection() {
  const trained = new Map();
  for (const [name, { training }] of results.passes.flatMap((pass) => [
    [pass.use, pass], ...Object.entries(pass.features ?? {}),
  ])) {
    if (training?.curve?.length > 1) trained.set(training.model, trainingPanel(name, training));
  }
  if (!trained.size) return null;
  return section("training", "Training",
    legend([["key.accent", "held-out loss"], ["key.dashed", "training loss"], ["key.ring", "kept"]]),
    h("div.many", [...trained.values()]),
  );
}

const tuningMetric = (tuning) => tuning.metric.split("|")[0].toUpperCase();

function tuningPanel(own) {
  const { tuning } = own.record;
  const curves = tuning?.curves?.filter((curve) => curve.length) ?? [];
  if (!curves.length) return null;
  const line = (curve) => ({
    points: [tuning.start_score, ...curve].map((score, step) => [step, score]),
    kind: curves.length > 1 ? "accent thin" : "accent",
    dots: curve.length < 12 && curves.length === 1,
  });
  const course = `${fixed(tuning.start_score)} → ${fixed(tuning.dev_score)}`;
  return panel(["Tuning", weighingName(own) && [": ", weighingName(own)]],
    lineChart({
      title: `Dev score while tuning: ${course}`,
      lines: curves.map(line),
      xLabel: own.pass.decoder || own.pass.method === "memt" ? "round" : "step",
      height: 210,
    }),
    note(`Dev ${tuningMetric(tuning)}, tuned on: ${course}`,
      curves.length > 1 && `; a line for each of ${curves.length} runs`,
      known(tuning.cross_validated) && `; cross-validated ${fixed(tuning.cross_validated)}`, "."),
  );
}

function methodsPanel({ record: { tuning } }) {
  if (!tuning?.methods) return null;
  const scores = [["best system", tuning.start_score], ...Object.entries(tuning.methods)];
  const untuned = tuning.tuned === false && tuning.method !== "single" && `${tuning.method}, untuned`;
  if (untuned) scores.push([untuned, tuning.dev_score]);
  const won = untuned || (tuning.method === "single" ? "best system" : tuning.method);
  const scale = scaleOf(scores.map(([, score]) => score), 0.1);
  const line = ([name, score]) => [
    [named(name), name === won && tag("chosen")],
    scoreDot(scale, { score }, name === won ? "accent" : "plain", tuning.start_score),
    fixed(score),
  ];
  const columns = [["Method", "name"], ["", "plot"], [tuningMetric(tuning), "number"]];
  const best = greatest(scores, ([, score]) => (analysis.higher_is_better ? score : -score));
  const kept = best[1] !== scores.find(([name]) => name === won)?.[1];
  return panel("Methods tried", table(columns, scores.map(line)), note("On dev; tuned methods are cross-validated. ",
    kept && "The default was kept, since the best score's lead could be chance."));
}

function trainingPanel(name, { curve, best_epoch: best, ending }) {
  // An untrained network's loss would flatten the rest.
  const shown = curve.length > 2 && best ? curve.slice(1) : curve;
  const line = (key, kind) => ({
    points: shown.filter((each) => known(each[key])).map((each) => [each.epoch, each[key]]),
    kind,
    dots: shown.length < 4,
  });
  const kept = curve.find((each) => each.epoch === best);
  return panel(named(name),
    lineChart({
      title: `Loss by epoch; held out, it is least in epoch ${best}`,
      lines: [line("training", "plain dashed"), line("held_out", "accent")],
      ring: kept && [best, kept.held_out],
      xLabel: "epoch",
      height: 130,
    }),
    ending === "diverged" && note("Training diverged."),
  );
}
