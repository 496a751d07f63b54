// The run's results, as the sections ask for them.

const { title: runName, results, texts } = JSON.parse(document.getElementById("data").textContent);
const analysis = results.analysis;
const lastDecoder = results.passes.findLastIndex((pass) => pass.decoder);
const textsOf = new Map(texts);

/** What the reader chose. The tab's history keeps it, so that it outlasts a reload. */
const chosen = { ...history.state };
function remember(change) {
  try {
    history.replaceState(Object.assign(chosen, change), "");
  } catch {} // Safari limits how often a page may do this
}
addEventListener("hashchange", () => remember({}));

function setView(name) {
  const [record, study] = [results.sets[name], analysis.sets[name]];
  const metric = record.metric?.toUpperCase();
  // Passes that work on split segments are scored together with the one that merges them.
  const steps = (study.stages ?? []).slice(1).map((stage, n) => {
    const from = Math.max(study.stages[n].pass ?? -1, lastDecoder) + 1;
    const name = (from < stage.pass ? `${passName(from)} to ` : "") + passName(stage.pass);
    return { ...stage, from, name };
  });
  const start = startOf(record);
  return { name, record, study, steps, metric, start, scored: known(record.final), ...textsOf.get(name) };
}

/** What the output is compared with. With no scores to go by, that is just the first system. */
function startOf(record) {
  if (!record.baseline) return { role: "first pass", name: "the first pass", full: "first pass" };
  const onDev = Object.values(results.sets).some((each) => each.tuned_on && known(each.final));
  const role = onDev ? "best system on dev" : known(record.final) ? "best system" : "first system";
  const name = record.baseline;
  return { role, name, full: `${role}, ${name}` };
}

/** Segments with no ids of their own are the lines of a file, which editors count from 1. */
const segmentName = ({ study }, row) => (study.numbered ? `line ${row.at + 1}` : row.id);

/** The set that the run is to be judged by: one that was scored but not tuned on, if any. */
function firstSet() {
  const worth = (record) => 2 * !record.tuned_on + known(record.final);
  return greatest(Object.keys(results.sets), (name) => worth(results.sets[name]));
}

const setLabel = (name) => [named(name), results.sets[name].tuned_on && tag("tuned on")];

function passName(number) {
  const { use, method } = results.passes[number];
  const name = method ? `${use} (${method})` : use;
  return results.passes.length > 1 ? `${number + 1}. ${name}` : name;
}

const placeName = (number, system) => [passName(number), system && [" · ", named(system)]];

/** Each pass's weighing of each system, with its record. */
const weighings = analysis.passes.flatMap((systems, number) =>
  systems.map((own) => {
    const pass = results.passes[number];
    const record = Object.hasOwn(pass.systems, own.system) ? pass.systems[own.system] : pass;
    return { ...own, number, pass, record };
  }),
);

const lastCombiner = results.passes.findLastIndex((pass) => pass.method);
const corrects = results.passes.some((pass) =>
  [pass, ...Object.values(pass.systems)].some((own) => own.correction));
/** What a combination's new words are new to. */
const uncombined = ({ start }) => (lastCombiner ? "its best input" : named(start.name));
const weighingName = (own) =>
  (results.passes.length > 1 || own.system) && placeName(own.number, own.system);

/** Seconds: of training the feature's model, and of scoring all the sets of this system. */
function costOf({ pass, system }, name) {
  if (!Object.hasOwn(pass.features ?? {}, name)) return {};
  const { sets, training } = pass.features[name];
  const own = Object.entries(sets).filter(([key]) => !system || key.endsWith(`/${system}`));
  return { training: training?.seconds, scoring: sum(own.map(([, cost]) => cost.seconds)) };
}
