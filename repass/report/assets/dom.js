// Making elements and wording numbers. Strings only ever become text nodes or attribute values.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

/** An element from "tag.class.class", perhaps its attributes, and its children. */
function h(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, children[0]?.constructor === Object ? children.shift() : {}, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const refill = (element, ...children) => {
  element.replaceChildren();
  return fill(element, {}, children);
};

const known = (value) => typeof value === "number";
const minus = (text) => text.replace(/^-(?=[0.]*$)/, "").replace(/^-/, "−");
const fixed = (value, digits = 2) => (known(value) ? minus(value.toFixed(digits)) : "–");
const signed = (value, digits = 2) =>
  (Number(value.toFixed(digits)) > 0 ? "+" : "") + fixed(value, digits);
const brief = (value) => minus(String(Number(value.toPrecision(3))));
/** How many decimals give the greatest of some numbers three figures. */
const decimalsFor = (size) => Math.min(Math.max(2 - Math.floor(Math.log10(size)), 0), 8);
const whole = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const pValue = (p) => `p\u00a0=\u00a0${p.toFixed(p < 0.1 ? 3 : 2)}`;
const span = (test) => `${signed(test.low)} to ${signed(test.high)}`;
/** One segment cannot be resampled, so its figures have no interval. */
const tested = (test) => known(test.p_value);
const greatest = (items, by) => items.reduce((a, b) => (by(b) > by(a) ? b : a), items[0]);
const sum = (values) => values.reduce((a, b) => a + b, 0);

function percent(part, all) {
  const share = (100 * part) / all;
  if (!Number.isFinite(share)) return "–";
  return share && share < 0.1 ? "<0.1%" : `${fixed(share, share && share < 10 ? 1 : 0)}%`;
}

function duration(seconds) {
  if (!known(seconds)) return "–";
  if (seconds < 0.1) return "<0.1 s";
  return `${seconds < 10 ? seconds.toFixed(1) : whole(Math.round(seconds))} s`;
}

function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (value) => `${value}`.padStart(2, "0");
  return seconds < 0 ? "0:00" : `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(rest)}`;
}

const joined = (items, last = ", ") =>
  items.map((item, n) => [n ? (n === items.length - 1 ? last : ", ") : "", item]);

/** A user's name for something, kept from reordering the text around it. */
const named = (name) => h("bdi", { title: name.length > 16 ? name : undefined }, name);

/** "good" or "bad" only where the test rules out luck. */
function verdict(test) {
  if (!tested(test) || test.p_value >= 0.05) return "unsure";
  return test.gain > 0 ? "good" : "bad";
}

function gainText(test) {
  const kind = verdict(test);
  const mark = { good: "▲", bad: "▼", unsure: "" }[kind];
  return h(`span.gain.${kind}`, h("span.mark", { "aria-hidden": true }, mark), signed(test.gain));
}

/** A gain with its interval in words, since a bar gives neither print nor a phone any figures. */
function testText(test, withP = true) {
  if (!test) return null;
  if (!tested(test)) return gainText(test);
  if (!test.low && !test.high) return h("span.faint", "none");
  return [gainText(test), h("span.small", span(test), withP && `, ${pValue(test.p_value)}`)];
}

const tag = (text) => [" ", h("span.tag", text)];
const note = (...children) => h("p.note", ...children);
const panel = (title, ...children) => h("div.panel", title && h("h3", title), ...children);

function section(id, title, ...children) {
  return h("section", { id, "data-title": title }, h("h2", title), ...children);
}

/** A frame that the keyboard can scroll, should its content be too wide. */
const scroller = (label, ...children) =>
  h("div.scroll", { tabindex: 0, role: "group", "aria-label": label }, children);

/**
 * `columns` are [heading, class]. Rows after the first `most` wait behind a button, and `line`
 * gives a row's cells. In a narrow window, each row of a wide table wraps, its cells labelled.
 */
function table(columns, rows, most = Infinity, line = (cells) => cells) {
  const head = columns.map(([text, kind]) => h("th", { class: kind, scope: "col" }, text));
  const cell = (content, at) => at
    ? h("td", { class: columns[at][1], "data-label": head[at].textContent }, content)
    : h("th", { class: columns[at][1], scope: "row" }, content);
  const lines = (some) => some.map((row) => h("tr", line(row).map(cell)));
  const shown = rows.length > most + 2 ? most : rows.length;
  const body = h("tbody", lines(rows.slice(0, shown)));
  const wide = columns.filter(([, kind]) => !kind.includes("plot")).length > 3;
  const frame = scroller("Table", h(wide ? "table.wraps" : "table", h("thead", h("tr", head)), body));
  const click = () => {
    fill(body, {}, lines(rows.slice(shown)));
    rest.remove();
    frame.focus({ preventScroll: true });
  };
  const rest = note(`The first ${shown} of ${whole(rows.length)}. `, h("button.link", { click }, "Show all"));
  return [frame, shown < rows.length && rest];
}

const menu = (label, options, change) =>
  h("select", { "aria-label": label, change: (event) => change(event.target.value) },
    options.map(([value, text]) => h("option", { value }, text)));

/** Buttons of which one is pressed. `options` are [value, label]. */
function choice(label, options, current, choose) {
  const group = h("div.choice", { role: "group", "aria-label": label });
  group.press = (chosen) =>
    options.forEach(([value], at) =>
      group.children[at].setAttribute("aria-pressed", value === chosen),
    );
  for (const [value, text] of options) {
    group.append(h("button", { click: () => (group.press(value), choose(value)) }, text));
  }
  group.press(current);
  return group;
}
