// A whole recording: its speakers' turns, its doubtful words with their rivals, and its sound.

const PARAGRAPH = 80; // words, after which the end of a sentence ends it; at twice that, any word does
const THRESHOLDS = [30, 50, 70, 90];
const KEYS = { n: "Next doubtful word", p: "Previous", l: "Listen" };
const LEAD = 0.3; // seconds played before a word, as its time is seldom exact
const picked = new Map(); // the audio files that the reader chose, by name

/** Its words in reading order, in paragraphs. Those of several channels are merged by time. */
function paragraphsOf({ parts }) {
  const paragraphs = [];
  for (const part of parts) {
    const turns = new Map(part.turns);
    let speaker;
    part.words.forEach((text, place) => {
      const [size, before] = [paragraphs.at(-1)?.words.length, paragraphs.at(-1)?.words.at(-1)];
      const start = part.starts?.[place] ?? null;
      const paused = start - (before?.start ?? start) > 300;
      speaker = turns.has(place) ? turns.get(place) : speaker;
      if (!before || speaker !== paragraphs.at(-1).speaker || (paused && size > 5) || size >= 2 * PARAGRAPH
          || (size >= PARAGRAPH && (!place || /\p{STerm}\P{L}*$/u.test(before.text)))) {
        paragraphs.push({ speaker, start, words: [] });
      }
      const [rivals, stated] = [part.rivals[place], part.confidences?.[place]];
      const agreeing = rivals ? (100 * rivals.filter((each) => each === 1).length) / rivals.length : 100;
      const paragraph = paragraphs.at(-1);
      paragraph.words.push({
        text: place || IS_UNSPACED.test(text) ? text : ` ${text}`,
        start, stated, rivals, part, place, paragraph, sure: stated ?? agreeing,
      });
    });
  }
  return paragraphs.every((each) => known(each.start)) && parts.length > 1
    ? paragraphs.sort((a, b) => a.start - b.start) : paragraphs;
}

/** Inputs are quoted over the neighbours in dispute too, since "in spire" may be one word of theirs. */
function wordFacts({ text, start, stated, rivals, part, place }) {
  let [first, last] = [place, place];
  while (first > place - 2 && part.rivals[first - 1]) first--;
  while (last < place + 2 && part.rivals[last + 1]) last++;
  const phrase = (input) => part.words.slice(first, last + 1).map((word, n) => {
    const own = part.rivals[first + n][input];
    return own === 1 ? word : own && (IS_UNSPACED.test(own[0]) ? own : ` ${own}`);
  }).join("").trim();
  const sources = Map.groupBy(rivals ? part.inputs : [], (_, input) => phrase(input));
  const rival = ([each, names]) => h("span.rival",
    each ? h("b", named(each)) : h("i", "nothing"), " ", h("span.faint", joined(names.map(named))));
  return [
    h("p", h("b", named(text.trim())), known(start) && ` at ${clock(start / 100)}`,
      known(stated) ? ` · confidence ${stated}%` : " · no confidence"),
    h("p", [...sources].sort((a, b) => b[1].length - a[1].length).map(rival),
      !rivals && !(stated >= THRESHOLDS.at(-1)) && h("span.faint", "No input has anything else here.")),
  ];
}

/** The audio: a file that the reader picks by name, or else the one that the run read. */
function player(current) {
  const [audio, said] = [h("audio", { controls: "", preload: "none", hidden: "" }), h("span.faint")];
  const stem = (name) => name.replace(/\.\w+$/, "");
  const address = () => {
    const { name, file, link } = current();
    return [...picked].find(([own]) => [name, stem(name), file && stem(file)].includes(stem(own)))?.[1] ?? link;
  };
  const load = () => {
    audio.hidden = !address();
    if (!address()) audio.pause();
    else if (audio.getAttribute("src") !== address()) audio.src = address();
    said.textContent = address() ? "" : "No audio yet";
  };
  const change = ({ target: { files } }) => {
    // A lone file is for the recording on show, whatever its name.
    for (const file of files) picked.set(files.length > 1 ? file.name : `${current().name}.audio`, URL.createObjectURL(file));
    load();
  };
  audio.addEventListener("error", () => {
    audio.hidden = true;
    said.textContent = "This browser cannot find or play the audio";
  });
  const input = h("input", { type: "file", multiple: "", accept: "audio/*,video/*", change });
  const play = (seconds) => {
    if (audio.hidden) return;
    audio.currentTime = Math.max(seconds - LEAD, 0);
    audio.play().catch(() => {}); // a pause or another word came first, or the error is already shown
  };
  return { audio, load, play, view: h("div.player", audio, said, h("label.link", "Choose audio files", input)) };
}

function recordingsSection(view) {
  const { recordings } = view;
  if (!recordings.length) {
    return view.study.recordings > 0 && section("recordings", "Recordings",
      note("They do not fit into the page. Their words and confidences are in ", named(`output/${view.name}.jsonl`), "."));
  }
  const [body, facts, count] = [h("div.transcript", { tabindex: 0, role: "group", "aria-label": "Transcript" }),
    h("div.facts", { "aria-live": "polite" }), h("span.faint", { role: "status" })];
  let [number, words, current] = [0, [], null];
  const threshold = () => chosen.threshold ?? 50;
  const doubtful = (word) => word.sure < threshold();
  const sound = player(() => recordings[number]);

  // A paragraph is plain text until it comes into view, which keeps hours of speech quick.
  const spell = (paragraph) => {
    if (paragraph.words[0].view) return;
    for (const word of paragraph.words) {
      word.view = h(doubtful(word) ? "span.doubtful" : "span", word.text.trimStart());
      word.view.word = word;
    }
    refill(paragraph.view, paragraph.words.map((word, n) => [n > 0 && word.text.match(/^\s*/)[0], word.view]));
  };
  const watcher = new IntersectionObserver(
    (entries) => entries.forEach((each) => each.isIntersecting && spell(each.target.paragraph)),
    { root: body, rootMargin: "400px" });
  const open = (wanted) => {
    const paragraphs = paragraphsOf(recordings[wanted]);
    [number, words, current] = [wanted, paragraphs.flatMap((each) => each.words), null];
    watcher.disconnect();
    refill(body, paragraphs.map((paragraph, n) => {
      paragraph.view = h("p.text", { dir: "auto" }, paragraph.words.map((word) => word.text).join("").trimStart());
      watcher.observe(Object.assign(paragraph.view, { paragraph }));
      const { speaker, start } = paragraph;
      const turn = speaker && speaker !== paragraphs[n - 1]?.speaker;
      return h("div.turn", h("div.small", turn && h("b", named(speaker), " "), known(start) && clock(start / 100)),
        paragraph.view);
    }), !words.length && h("p.faint", "(empty)"));
    body.scrollTop = 0;
    names.value = number;
    remember({ recording: recordings[number].name });
    count.textContent = `${whole(words.filter(doubtful).length)} of ${counted(words.length, "word")} doubtful`;
    refill(heading, named(recordings[number].name), `, recording ${number + 1} of ${view.study.recordings}.
      Words under ${threshold()}% are marked.`);
    refill(facts, h("p.faint", "Click a word, or press N for the next doubtful one."));
    sound.load();
  };
  const select = (word) => {
    current?.view.classList.remove("current");
    spell((current = word).paragraph);
    word.view.classList.add("current");
    refill(facts, wordFacts(word));
  };
  const reveal = (word) => {
    select(word);
    body.scrollTop += word.view.getBoundingClientRect().top - body.getBoundingClientRect().top - body.clientHeight / 3;
    frame.scrollIntoView({ block: "nearest" });
  };
  const listen = () => known(current?.start) && sound.play(current.start / 100);
  const jump = (step) => {
    const from = words.indexOf(current);
    const ahead = (word, n) => doubtful(word) && (from < 0 || (n - from) * step > 0);
    const next = step > 0 ? words.find(ahead) : words.findLast(ahead);
    if (next) reveal(next);
    else if (recordings[number + step]) (open(number + step), jump(step));
    else refill(facts, h("p.faint", `No doubtful word ${step > 0 ? "after" : "before"} this.`));
    if (next && !sound.audio.paused) listen();
  };
  const actions = { n: () => jump(1), p: () => jump(-1), l: () => (sound.audio.paused ? listen() : sound.audio.pause()) };
  body.addEventListener("click", ({ target }) => target.word && getSelection().isCollapsed && (select(target.word), listen()));

  const names = menu("Recording", recordings.map(({ name }, n) => [n, name]), (value) => open(Number(value)));
  const levels = menu("Doubtful below", THRESHOLDS.map((each) => [each, `Confidence under ${each}%`]),
    (value) => (remember({ threshold: Number(value) }), open(number)));
  levels.value = threshold();
  const heading = h("p.printed");
  const button = ([key, label]) =>
    h("button.action", { click: actions[key], "aria-keyshortcuts": key }, label, " ", h("kbd", key.toUpperCase()));
  const frame = h("div.panel.recording", heading,
    h("div.tools", names, levels, Object.entries(KEYS).map(button), count, sound.view), facts, body);
  open(Math.max(recordings.findIndex(({ name }) => name === chosen.recording), 0));

  const made = section("recordings", "Recordings",
    note("The output, with its ", h("span.doubtful", "doubtful"), ` words marked. Where a word has no
      confidence, the share of the inputs that have it is used instead. With the audio, a click plays from a word. `,
      recordings.length < view.study.recordings && h("b", `To stay small, the page has the first
        ${recordings.length} of ${view.study.recordings} recordings.`)),
    frame);
  const seek = (at, seconds) => {
    open(recordings.findIndex(({ parts }) => parts.some((part) => part.at === at)));
    const word = greatest(words.filter((each) => each.part.at === at), (each) => -Math.abs(each.start - 100 * seconds));
    if (word) reveal(word);
  };
  return Object.assign(made, { actions, seek, spellAll: () => words.forEach((word) => spell(word.paragraph)) });
}

addEventListener("keydown", (event) => {
  // The menu of recordings keeps the focus after a choice, and the keys must still work there.
  const typing = event.target.matches("input:not([type=file]), select:not(#recordings *)");
  const [key, actions] = [event.key?.toLowerCase(), document.getElementById("recordings")?.actions];
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !actions || !Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  actions[key]();
});
addEventListener("beforeprint", () => document.getElementById("recordings")?.spellAll?.());
