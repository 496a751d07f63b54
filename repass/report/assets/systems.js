// The systems of a combination: their scores, what each is worth, and the best subsets.

const subsets = analysis.subsets;

/** What is lost without each system, and the set that this was measured `on`; or nothing. */
function lossesOf({ name, study }) {
  if (subsets) return { on: subsets.on, tests: subsets.left_out };
  // Of two systems, the other is all that is left. But a later pass would have improved that too.
  const two = Object.entries(study.systems ?? {});
  if (two.length !== 2 || results.passes.length > 1) return null;
  return { on: name, tests: Object.fromEntries(two.map(([own], n) => [own, two[1 - n][1].final_gain])) };
}

function systemsSection(view) {
  const panels = [lossPanel(view), subsetPanel()].filter(Boolean);
  const scores = scorePanel(view);
  return scores && section("systems", view.record.baseline ? "Systems" : "Inputs",
    subsets && subsetNote(), panels.length > 0 && h("div.pair", panels), scores);
}

function subsetNote() {
  const { on, segments, share, pieces, metric, pass } = subsets;
  const tuned = results.sets[on].tuned_on;
  return note(`Subsets of the systems were combined again by ${results.passes[pass].method}, untuned, `,
    results.passes.slice(pass + 1).some((each) => each.features || each.correction) && "without the later passes, ",
    `and scored by ${metric.toUpperCase()} on `,
    share < 1 && `a sample of ${counted(segments, pieces ? "short piece" : "segment")} of `, named(on), ". ",
    share < 1 && ["For all of it, set ", h("code", 'ablation = "full"'), ". "],
    tuned ? "The best subsets were chosen there too, which flatters them a little. " : h("b", `The best subsets were chosen by these same references, so their scores flatter
      them. Give a dev set to choose on. `),
    "Under each gain is its 95% interval.");
}

function lossPanel(view) {
  const tests = Object.entries(lossesOf(view)?.tests ?? {}).sort((a, b) => b[1].gain - a[1].gain);
  if (!tests.length) return null;
  const scale = gainScale(tests.map(([, test]) => test));
  const line = ([name, test]) => [named(name), gainBar(scale, test), testText(test, false)];
  return h("div.panel.losses", h("h3", "Lost when a system is left out"),
    table([["System", "name"], ["", "plot"], ["Lost", "number"]], tests, 12, line),
    note("Below zero, the combination is better without the system. If two systems are nearly the same, neither is missed."));
}

function subsetPanel() {
  if (!subsets) return null;
  const line = ({ systems, score, over_all: test }) => [
    `${systems.length}`,
    systems.length === subsets.best.length ? "all" : joined(systems.map(named)),
    h("b", fixed(score)),
    systems.length < subsets.best.length && testText(test, false),
  ];
  const columns = [["Size", "size"], ["Systems", "words"], [subsets.metric.toUpperCase(), "number"],
    ["Gain over using all", "number"]];
  return h("div.panel.subsets", h("h3", subsets.every_subset ? "The best subset of each size" : "The best subsets found"),
    table(columns, subsets.best, 12, line),
    note("Untuned, two systems often give just the words of the more trusted one. ",
      !subsets.every_subset && "The subsets tried were the systems most missed, and the best alone."));
}

function scorePanel(view) {
  const { study, metric } = view;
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
      const score = [h("b", fixed(own.score)),
        known(own.low) && h("span.small", `${fixed(own.low)} to ${fixed(own.high)}`)];
      lines.get(name).push(score, scoreDot(scale, own, "plain", final), testText(own.final_gain));
    }
  }
  if (words.size) {
    columns.push(...["Words", "New words", "Only it"].map((heading) => [heading, "number"]));
    for (const [name, line] of lines) {
      const [own, all] = [words.get(name) ?? {}, study.words];
      line.push(percent(own.had, all.total), percent(own.new, all.new), percent(own.alone, all.total));
    }
  }
  return h("div.panel.alone", h("h3", scores.size ? "Each system alone" : "Who has the output's words"),
    table(columns, names.map((name) => lines.get(name)), 12),
    note(scores.size > 0 && "The dashed line is the final output. ",
      words.size > 0 && [`“Words” is the share of the output's words that an input has. “New words” counts
        only the words that are not in `, uncombined(view), `. “Only it” is the share that no other input has.
        ${percent(study.words.in_no_input, study.words.total)} of the words are in no input. These shares show
        agreement, not merit.`]));
}
