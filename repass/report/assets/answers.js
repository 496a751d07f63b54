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
      view.steps.length > 0 && roomUsed(record),
    ),
    !study.whole && h("p.notice", `This set was streamed. The score above and the first answer are
      for all of it; the rest of the page covers its first ${counted(study.segments, "segment")}.`),
    h("div.answers", isItReal(view), whoEarnedIt(view), whereItHurt(view)),
    warnings(),
  );
}

function headline({ record, study, steps, metric, scored }) {
  if (!scored) {
    const changed = record.changed ?? study.changed;
    return h("h1", whole(changed), h("span.faint", ` of ${whole(record.segments)} changed`));
  }
  const first = steps.length > 0 && h("span.faint", `${fixed(record.first_pass)} → `);
  return h("h1", h("span.metric", metric), " ", first, fixed(record.final));
}

function roomUsed(record) {
  const room = (record.oracle - record.first_pass) * (analysis.higher_is_better ? 1 : -1);
  if (!known(record.oracle) || !(room > 0)) return null;
  const share = record.gain / room;
  const words = share > 1 ? "Beyond the oracle, which can only select"
    : share > 0 ? [h("b", percent(share, 1)), " of the way to the oracle"]
    : "No nearer to the oracle";
  const start = record.baseline ? ["best system, ", named(record.baseline)] : "first pass";
  const done = { width: `${100 * Math.min(Math.max(share, 0), 1)}%` };
  return h("div.room",
    h("p", words),
    h("div.meter", { "aria-hidden": true }, h("i", { style: done })),
    h("p.ends",
      h("span", start, ` ${fixed(record.first_pass)}`),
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
    note(flattered && `It was tuned on, so its gain of ${signed(record.gain)} flatters. `,
      !tested(record) ? "A single segment has no interval or p-value" : [
        `95% interval ${span(record)}, ${pValue(record.p_value)}`,
        record.resampled && `, from resampling ${record.resampled}`,
      ], "."),
  );
}

/** Looks into the pass that gained most; or into all, if none gained or there are no scores. */
function whoEarnedIt({ steps, study }) {
  const top = greatest(steps, (step) => step.over_previous.gain);
  const gained = top?.over_previous.gain > 0;
  const within = (number) => !gained || (top.from <= number && number <= top.pass);
  if (study.words && within(lastCombiner)) {
    return bestInputs(study.words, gained);
  }
  const mine = weighings.filter((own) => within(own.number));
  const ablated = greatest(mine.filter((own) => own.ablation), (own) => own.ablation.together.gain);
  if (ablated) return bestFeature(ablated);
  const weighed = mine.findLast((own) => own.weights.some((each) => each.scaled));
  if (weighed) return heaviest(weighed.weights);
  const question = "Which pass earned it?";
  if (!gained) return answer(question, "plain", steps.length ? "None gained" : "Not known");
  const gains = steps.map((step) => [step.name, step.over_previous.gain]);
  return answer(question, "plain", top.name,
    podium(gains.sort((a, b) => b[1] - a[1]), signed), note("Each pass's gain over the one before."));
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

/** The first three of [name, value], as bars. */
function podium(ranked, word) {
  const three = ranked.slice(0, 3);
  const scale = scaleOf([0, ...three.map(([, value]) => value)], 0);
  const line = ([name, value]) => [named(name), bar(scale, value, "accent"), h("span", word(value))];
  return h("div.podium", three.map(line));
}

function bestFeature(own) {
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
  return answer("Which feature earned it?", "plain", reply,
    podium(ranked.map(([each, gains]) => [each, gains[kind].gain]), signed),
    note(kind === "added" ? "Gain when added alone" : "Lost when left out",
      weighingName(own) && [" in ", weighingName(own)], ", cross-validated on ", named(on), ". ",
      retuning > Math.abs(all - start) / 4 && `Retuning alone gains ${fixed(retuning)}. `,
      ranked.length > 1 && needed.length > 0
        && ["The others cannot replace ", listed(needed.slice(0, 4).map(named)), "."],
      verdict(best) === "good" && ranked.every(([, each]) => verdict(each.left_out) !== "good")
        && "They overlap: none is clearly missed when left out."),
  );
}

const listed = (items) =>
  items.map((item, n) => [n ? (n === items.length - 1 ? " or " : ", ") : "", item]);

function bestInputs(words, gained) {
  const shares = words.new ? Object.entries(words.inputs).map(([name, own]) => [name, own.new]) : [];
  shares.sort((a, b) => b[1] - a[1]);
  const method = results.passes[lastCombiner].method;
  const reply = method === "single" ? "One system, as it was" : `Combining by ${method}`;
  return answer(gained ? "What earned it?" : "What made it?", "plain", reply,
    shares.length > 0 && podium(shares, (had) => percent(had, words.new)),
    words.new > 0 && note(
      `It brought in ${counted(words.new, "word")}, ${percent(words.new, words.total)} of its output`,
      shares.length ? "; these inputs had the most of them." : "."),
  );
}

function whereItHurt({ study }) {
  const { better, worse, segments, changed } = study;
  if (!known(worse)) {
    const parts = [[changed, "accent", "changed"], [segments - changed, "same", "the same"]];
    return answer("Where did it change?", "plain", `In ${percent(changed, segments)} of segments`,
      stack(parts), h("a", { href: "#segments" }, "See the changes"));
  }
  const parts = Object.entries(study.breakdowns)
    .flatMap(([key, own]) => own.map((part) => ({ key, ...part })))
    .filter(tested);
  const worst = greatest(parts, (part) => (verdict(part) === "bad") * 1e6 - part.gain);
  const click = () => document.getElementById("segments").show({ kind: "worse", order: "loss" });
  const reply = !study.whole ? `In ${whole(worse)} of the first ${whole(segments)}`
    : worse ? `In ${counted(worse, "segment")}` : "Nowhere";
  return answer("Where did it hurt?", "plain", reply,
    stack([
      [better, "good", "better"],
      [segments - better - worse, "same", "level"],
      [worse, "bad", "worse"],
    ]),
    note(
      changed > 0 && worst && [
        worst.gain < 0 ? "Worst for " : "No group lost. The least gain is for ",
        partName(worst), `: ${signed(worst.gain)}`,
        worst.gain < 0 && verdict(worst) === "unsure" ? ", within noise. " : ". ",
      ],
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
