// The frame of the page: which set is shown, and in which colours.

const [content, links] = [h("main"), h("nav", { "aria-label": "Sections" })];

function showSet(name) {
  const view = setView(name);
  const sections = [
    passesSection, systemsSection, featuresSection, weightsSection, trainingSection,
    breakdownSection, recordingsSection, correctionsSection, segmentsSection,
  ].map((make) => make(view)).filter(Boolean);
  refill(content, overview(view), sections);
  refill(links, sections.map((each) => h("a", { href: `#${each.id}` }, each.dataset.title)));
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = (dataset.theme ? dataset.theme === "dark" : dark) ? "light" : "dark";
  remember({ theme: dataset.theme });
}

const sets = Object.keys(results.sets).map((name) => [name, setLabel(name)]);
const opening = Object.hasOwn(results.sets, chosen.set) ? chosen.set : firstSet();
if (chosen.theme) document.documentElement.dataset.theme = chosen.theme;
document.title = `${runName} · repass report`;
document.body.append(
  h("header", h("div",
    h("a.brand", { href: "#overview" }, h("b", "repass"), named(runName)),
    links,
    sets.length > 1 && choice("Set", sets, opening, (set) => (remember({ set, part: null }), showSet(set))),
    h("button.theme", { click: switchTheme, "aria-label": "Light or dark", title: "Light or dark" }),
  )),
  content,
  h("footer", `repass ${results.repass}. The same figures are in results.json.`),
);
showSet(opening);
