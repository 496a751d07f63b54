// Users' texts on the page: diffs, cut to size, with what a search found marked in them.

const [SAME, DELETED, INSERTED] = [0, -1, 1];
const UNSPACED = "[\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}]";
const IS_UNSPACED = new RegExp(UNSPACED, "u");
const ALIKE = ["'’‘ʼ`´", '"“”„«»', "-‐‑–—"];

const sideOf = (diff, without) => diff.filter(([kind]) => kind !== without);
const textOf = (diff) => diff.map(([, text]) => text).join("");

/** A row's source and references, as [label, text]. */
const otherTexts = ({ source, references = [] }) => [
  ...(source ? [["Source", source]] : []),
  ...references.map((text, n) => [references.length > 1 ? `Reference ${n + 1}` : "Reference", text]),
];

/** Case, the style of quotes and dashes, the coding of accents and spaces in Chinese do not count. */
function searchPattern(query) {
  const exact = (text) => [...text].map((letter) => `\\u{${letter.codePointAt(0).toString(16)}}`).join("");
  const letters = [...query.normalize("NFC").trim().replace(/\s+/g, " ")];
  const loose = (n) => IS_UNSPACED.test(letters[n] ?? "");
  const part = (letter, n) => {
    if (letter === " ") return loose(n - 1) || loose(n + 1) ? "\\s*" : "\\s+";
    const [alike, apart] = [ALIKE.find((each) => each.includes(letter)), letter.normalize("NFD")];
    const own = apart === letter ? `[${exact(alike ?? letter)}]` : `(?:${exact(letter)}|${exact(apart)})`;
    return loose(n) && loose(n + 1) ? `${own}\\s*` : own;
  };
  return letters.length ? new RegExp(letters.map(part).join(""), "giu") : null;
}

const has = (text, sought) => text.search(sought) >= 0;

/** For each piece of a diff, the spans that match. A match may run over several of one side's. */
function matchesIn(diff, sought) {
  const found = diff.map(() => []);
  for (const without of sought ? [INSERTED, DELETED] : []) {
    const spans = [...textOf(sideOf(diff, without)).matchAll(sought)]
      .map((match) => [match.index, match.index + match[0].length]);
    let [start, next] = [0, 0];
    diff.forEach(([kind, { length }], n) => {
      if (kind === without) return;
      while (spans[next]?.[1] <= start) next++;
      for (let at = next; spans[at]?.[0] < start + length; at++) {
        found[n].push([Math.max(spans[at][0] - start, 0), Math.min(spans[at][1] - start, length)]);
      }
      start += length;
    });
  }
  return found.map((spans) => spans.sort((a, b) => a[0] - b[0]));
}

/** The text from `done` on, with marks around the spans. */
function highlighted(text, spans, done = 0) {
  const parts = [];
  for (const [start, end] of spans.filter((each) => each[1] > done)) {
    if (end > done) parts.push(text.slice(done, start), h("mark", text.slice(Math.max(start, done), end)));
    done = Math.max(done, end);
  }
  return [...parts, text.slice(done)];
}

function marked(diff, sought) {
  if (!textOf(diff).trim()) return h("div.text.faint", "(empty)");
  const found = matchesIn(diff, sought);
  return h("div.text", { dir: "auto" }, diff.map(([kind, text], n) => {
    const space = text.length - text.trimStart().length;
    if (kind === SAME) return highlighted(text, found[n], n ? 0 : space);
    const name = kind === DELETED ? "del" : "ins";
    if (space === text.length) return h(`${name}.space`, text);
    // An old word and its replacement must not run together, least of all in a joined script.
    const touches = diff[n - 1]?.[0] === -kind && !space && !IS_UNSPACED.test([...text][0]);
    return [touches ? " " : text.slice(0, space), h(name, highlighted(text, found[n], space))];
  }));
}

const BLOCK = 3000; // characters; a browser takes minutes to lay out hours of speech as one paragraph
const BLOCKS = new RegExp(`[^]{1,${BLOCK}}(?=\\s|$)|[^]{1,${BLOCK}}`, "gu");

/** As `marked`, but a long text is drawn some blocks at a time. */
function inBlocks(diff, sought) {
  const size = textOf(diff).length;
  if (size < 2 * BLOCK) return marked(diff, sought);
  const blocks = [];
  let room = 0;
  for (const [kind, text] of diff) {
    for (const piece of text.match(BLOCKS) ?? []) {
      if (room <= 0) {
        blocks.push([]);
        room = BLOCK;
      }
      blocks.at(-1).push([kind, piece]);
      room -= piece.length;
    }
  }
  const [shown, said] = [h("div"), h("span")];
  const extend = (count) => {
    const done = shown.children.length;
    shown.append(...blocks.slice(done, done + count).map((block) => marked(block, sought)));
    said.textContent = `The first ${percent(textOf(blocks.slice(0, done + count).flat()).length, size)} of this text. `;
    rest.hidden = done + count >= blocks.length;
  };
  const rest = note(said, h("button.link", { click: () => extend(10) }, "Show more of it"));
  extend(1);
  return [shown, rest];
}

/** Long stretches are cut between words, and so is a very long diff. */
function shortened(diff) {
  const pieces = [];
  let room = diff.length > 200 ? 300 : 900;
  for (const [kind, text] of diff) {
    if (room < 0) return [...pieces, [SAME, " …"]];
    const letters = text.length > 300 ? [...text] : [];
    const head = letters.slice(0, 120).join("").replace(/\s+\S{0,20}$/, "");
    const tail = letters.slice(-80).join("").replace(/^\S{0,20}\s+/, "");
    const opening = kind === SAME && !pieces.length && diff.length > 1;
    pieces.push([kind, letters.length <= 300 ? text : opening ? `… ${tail}` : `${head} … ${tail}`]);
    room -= pieces.at(-1)[1].length;
  }
  return pieces;
}

/** All of any usual sentence, or the first words of a longer text. */
const openingOf = (text) => text.length <= 600 ? text
  : `${text.slice(0, 300).replace(/\s+\S{0,20}$|\p{Surrogate}$/u, "")} …`;

/** The first match with some text around it. */
function excerpt(text, sought) {
  const [match] = text.matchAll(sought);
  const [start, end] = [Math.max(match.index - 80, 0), match.index + match[0].length + 80];
  return `${start ? "… " : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? " …" : ""}`;
}
