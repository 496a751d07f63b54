// The top of the page: the score, three answers, and the warnings.

const FEWEST_TO_JUDGE = 10;

function overview(view) {
  const { name, record, study } = view;
  const better = analysis.higher_is_better ? "higher" : "lower";
  const facts = [counted(record.segments, "segment"), view.scored && `${better} is better`];
  return h(
    "section",
    { id: "overview" },
    h("div.hero",
      h("div",
        h("p.eyebrow", setLabel(name), facts.filter(Boolean).map((fact) => ` · ${fact}`)),
        headline(view),
      ),
      view.steps.length > 0 && roomUsed(view),
    ),
    !study.whole && h("p.notice", `This set was streamed. The score above and the first answer are
      for all of it; the rest of the page covers its first ${counted(study.segments, "segment")}.`),
    h("div.answers", isItReal(view), whoEarnedIt(view), whereItHurt(view)),
    warnings(),
  );
}

function headline({ record, study, steps, metric, scored, start }) {
  if (!scored) {
    const changed = record.changed ?? study.changed;
    return [
      h("h1", whole(changed), h("span.faint", ` of ${whole(record.segments)} changed`)),
      h("p.faint.from", "from ", h("b", named(start.name)), record.baseline && `, the ${start.role}`,
        start.role === "first system" && ". With no references, nothing says which is best"),
    ];
  }
  const first = steps.length > 0 && h("span.faint", `${fixed(record.first_pass)} → `);
  return h("h1", h("span.metric", metric), " ", first, fixed(record.final));
}

function roomUsed({ record, study, start }) {
  const room = (record.oracle - record.first_pass) * (analysis.higher_is_better ? 1 : -1);
  // An oracle among a corrector's own proposals would say that it left nothing to mend.
  if (!known(record.oracle) || !(room > 0) || corrects) return null;
  const share = record.gain / room;
  const among = study.lattices ? "among the listed paths" : "among whole hypotheses";
  const words = share > 1 ? `Beyond the oracle, which selects ${among}`
    : share > 0 ? [h("b", percent(share, 1)), " of the way to the oracle"]
    : "No nearer to the oracle";
  const done = { width: `${100 * Math.min(Math.max(share, 0), 1)}%` };
  return h("div.room",
    h("p", words),
    h("div.meter", { "aria-hidden": true }, h("i", { style: done })),
    h("p.ends",
      h("span", named(start.full), ` ${fixed(record.first_pass)}`),
      h("span", `oracle ${fixed(record.oracle)}`),
    ),
  );
}

function answer(question, kind, reply, ...more) {
  return h("div.panel.answer", h("h2", question), h(`p.reply.${kind}`, reply), ...more);
}

function isItReal({ record, steps, scored, metric }) {
  const question = "Is the gain real?";
  if (!scored) {
    const other = Object.entries(results.sets).find(([, each]) => known(each.gain));
    return answer(question, "plain", "Not scored",
      note("This set has no references, or the run has no metric."),
      other && note("On ", setLabel(other[0]), ` the gain is ${signed(other[1].gain)}.`),
    );
  }
  if (!steps.length) return answer(question, "plain", "There is only a first pass");
  if (!record.changed) return answer(question, "plain", "Nothing changed");
  const size = `${fixed(Math.abs(record.gain))} ${metric}`;
  const flattered = record.tuned_on && record.gain > 0;
  const [kind, reply] = flattered ? ["plain", "This set cannot tell"]
    : record.segments < FEWEST_TO_JUDGE ? ["doubt", "Too few segments to tell"]
    : {
      good: ["good", `✓ Yes, ${size} better`],
      bad: ["bad", `✕ No, ${size} worse`],
      unsure: ["doubt", `≈ ${signed(record.gain)} is within noise`],
    }[verdict(record)];
  const scale = gainScale([record]);
  return answer(question, kind, reply,
    h("div.figure", gainBar(scale, record), axis(scale)),
    note(flattered && `It was tuned on, so its gain of ${signed(record.gain)} is optimistic. `,
      !tested(record) ? "A single segment has no interval or p-value" : [
        `95% interval ${span(record)}, ${pValue(record.p_value)}`,
        record.resampled && `, from resampling ${record.resampled}`,
      ], "."),
  );
}

/** Looks into the pass that gained most; or into all, if there are no scores. */
function whoEarnedIt(view) {
  const { steps, study, record, scored } = view;
  const gains = steps.map((step) => [step.name, step.over_previous.gain]);
  const byPass = (sign) => [
    podium(gains.sort((a, b) => sign * (b[1] - a[1])), signed),
    note("Each pass's gain over the one before."),
  ];
  if (steps.length && record.gain <= 0) return noGain(record, byPass(-1));
  const top = greatest(steps, (step) => step.over_previous.gain);
  const gained = top?.over_previous.gain > 0;
  // What dev shows of a feature earns nothing on a set whose gain may be luck.
  const earned = scored && verdict(record) === "good";
  const within = (number) => !gained || (top.from <= number && number <= top.pass);
  if (study.words && within(lastCombiner)) return mostMissed(view, earned);
  const mine = weighings.filter((own) => within(own.number));
  const ablated = greatest(mine.filter((own) => own.ablation), (own) => own.ablation.together.gain);
  if (ablated) return bestFeature(ablated, earned);
  const weighed = mine.findLast((own) => own.weights.some((each) => each.scaled));
  if (weighed) return heaviest(weighed.weights);
  if (gained) return answer(earned ? "Which pass earned it?" : "Which pass helped most?", "plain", top.name, byPass(1));
  return mostChanges(view);
}

function noGain(record, passes) {
  const flattered = Object.entries(results.sets).find(([, each]) => each.tuned_on && each.gain > 0);
  return answer(record.gain < 0 ? "What lost it?" : "What helped?", "plain",
    record.gain < 0 ? "Nothing was gained" : "Nothing did", passes,
    flattered && note("The gain of ", signed(flattered[1].gain), " on ", named(flattered[0]),
      ", which was tuned on, did not carry over."));
}

/** With no scores, all that can be said of a pass is how much it did. */
function mostChanges({ rows }) {
  const counts = results.passes.map((_, number) =>
    [passName(number), rows.filter((row) => row.steps.some((step) => step.pass === number)).length]);
  counts.sort((a, b) => b[1] - a[1]);
  if (!counts[0]?.[1]) return answer("What changed it?", "plain", "No pass did");
  return answer("What changed it?", "plain", counts[0][0],
    podium(counts, whole), note("The listed segments that each pass changed."));
}

function heaviest(weights) {
  const ranked = weights.map(({ name, scaled }) => [name, Math.abs(scaled)]);
  const all = sum(ranked.map(([, size]) => size));
  ranked.sort((a, b) => b[1] - a[1]);
  return answer("Which feature has most say?", "plain", named(ranked[0][0]),
    podium(ranked, (size) => percent(size, all)),
    note("By weight on a common scale. No gains were measured for single features."),
  );
}

/** The first few of [name, value], as bars. A value may be a test, which then shows its interval. */
function podium(ranked, word) {
  const few = ranked.slice(0, ranked.length > 4 ? 3 : 4);
  const scale = gainScale(few.map(([, value]) => (known(value) ? { gain: value } : value)));
  const line = ([name, value]) => known(value)
    ? [named(name), bar(scale, value, "accent"), h("span", word(value))]
    : [named(name), gainBar(scale, value), h("span", testText(value, false))];
  return [h("div.podium", few.map(line)),
    few.length < ranked.length && h("span.small", `The first ${few.length} of ${ranked.length}.`)];
}

function bestFeature(own, earned) {
  const { features, on, start, without_any: retuned, with_all: all } = own.ablation;
  const kind = known(retuned) ? "added" : "left_out";
  const ranked = Object.entries(features).sort((a, b) => b[1][kind].gain - a[1][kind].gain);
  const [name, { [kind]: best }] = ranked[0];
  // Tuning is noisy too, so it takes both tests to call a feature needed.
  const sure = (each) => [each.added ?? {}, each.left_out].every((test) => verdict(test) === "good");
  const needed = ranked.filter(([, each]) => sure(each)).map(([each]) => each);
  const retuning = known(retuned) ? (retuned - start) * (analysis.higher_is_better ? 1 : -1) : 0;
  const reply = verdict(best) === "good" ? named(name)
    : ranked.length > 1 ? "No one feature clearly" : ["Not clearly ", named(name)];
  return answer(earned ? "Which feature earned it?" : ["Which feature helped on ", named(on), "?"], "plain", reply,
    podium(ranked.map(([each, gains]) => [each, gains[kind]])),
    note(kind === "added" ? "Gain when added alone" : "Lost when left out",
      weighingName(own) && [" in ", weighingName(own)], ", cross-validated on ", named(on), ". ",
      retuning > Math.abs(all - start) / 4 && `Retuning alone gains ${fixed(retuning)}. `,
      ranked.length > 1 && needed.length > 0
        && ["The others cannot replace ", joined(needed.slice(0, 4).map(named), " or "), "."],
      verdict(best) === "good" && ranked.every(([, each]) => verdict(each.left_out) !== "good")
        && "They overlap: none is clearly missed when left out."),
  );
}

function mostMissed(view, earned) {
  const { words } = view.study;
  const [losses, method] = [lossesOf(view), results.passes[lastCombiner].method];
  const question = earned ? "What earned it?" : "What made it?";
  if (method === "single") return answer(question, "plain", "One system, as it was");
  if (!losses) {
    return answer(question, "plain", `Combining by ${method}`,
      note(`${counted(words.new, "word")}, ${percent(words.new, words.total)} of its output, are not in `,
        uncombined(view), ". ", view.study.systems && "What each system adds was not measured."));
  }
  const ranked = Object.entries(losses.tests).sort((a, b) => b[1].gain - a[1].gain);
  const reply = verdict(ranked[0][1]) === "good" ? named(ranked[0][0]) : "No one system clearly";
  return answer(earned ? "Which system earned it?" : "Which system is needed most?", "plain", reply,
    podium(ranked),
    note("Lost when each is left out, on ", subsets?.share < 1 && "a sample of ", named(losses.on),
      subsets && results.passes[lastCombiner].tuning && ", untuned", ". ",
      h("a", { href: "#systems" }, "See the systems")));
}

function whereItHurt({ study, start }) {
  const { better, worse, segments, changed } = study;
  if (!known(worse)) {
    const parts = [[changed, "accent", "changed"], [segments - changed, "same", `as in ${start.name}`]];
    return answer("Where did it change?", "plain", `In ${percent(changed, segments)} of segments`,
      stack(parts), h("a", { href: "#segments" }, "See the changes"));
  }
  const parts = Object.entries(study.breakdowns)
    .flatMap(([key, own]) => own.map((part) => ({ key, ...part })));
  const worstOf = (some) => greatest(some, (part) => -part.gain);
  const [worst, surely] = [parts, parts.filter((part) => verdict(part) === "bad")].map(worstOf);
  const doubt = (part) => !tested(part) ? `, in only ${counted(part.segments, "segment")}`
    : part.gain < 0 && verdict(part) === "unsure" && ", within noise";
  const said = (opening, part) => [opening, partName(part), `: ${signed(part.gain)}`, doubt(part), ". "];
  const click = () => showSegments({ kind: "worse" });
  const reply = !study.whole ? `In ${whole(worse)} of the first ${whole(segments)}`
    : worse ? `In ${counted(worse, "segment")}` : study.recordings ? "In no segment as a whole" : "Nowhere";
  return answer("Where did it hurt?", "plain", reply,
    stack([
      [better, "good", "better"],
      [segments - better - worse, "same", "level"],
      [worse, "bad", "worse"],
    ]),
    note(
      changed > 0 && worst
        && said(worst.gain < 0 ? "Worst for " : "None of the groups below lost. The least gain is for ", worst),
      surely && surely !== worst && said("Clearly worse for ", surely),
      worse > 0 && h("a", { href: "#segments", click }, "See the largest losses"),
    ),
  );
}

function partName({ key, value }) {
  const name = h("b", named(value));
  return key === "length in words" ? ["segments of ", name, " words"] : [named(key), " ", name];
}

function warnings() {
  const all = results.warnings.map((text) => h("li", text));
  if (!all.length) return null;
  return h("div.warnings",
    h("h2", counted(all.length, "warning")),
    h("ul", all.slice(0, 5)),
    all.length > 5 && h("details", h("summary", `${all.length - 5} more`), h("ul", all.slice(5))),
  );
}
