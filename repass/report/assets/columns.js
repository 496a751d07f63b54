// What the columns of the methods of combination hold, since their names are not the user's own.

const COLUMNS = {
  select: [
    [/^agreement$/, "likeness to all the hypotheses"],
    [/^agreement_(.+)/, "likeness to $1"],
    [/^from_(.+)/, "the line is that of $1"],
    [/^trust$/, "trust in the line's system"],
    [/^words$/, "length in words"],
  ],
  network: [
    [/^votes$/, "the words' share of the votes"],
    [/^votes_(.+)/, "the votes of $1"],
    [/^voter$/, "the learned voter's belief in the words"],
    [/^stated$/, "the engines' own confidences"],
    [/^network_lm$/, "the language model's log probability"],
    [/^network_oov$/, "words that the language model lacks"],
    [/^words$/, "length in words"],
  ],
  memt: [
    [/^expected1$/, "words likely to be right"],
    [/^expected(\d)$/, "runs of $1 words likely to be right"],
    [/^novel(\d)$/, "runs of $1 words that no system has"],
    [/^lm$/, "the language model's log probability"],
    [/^oov$/, "words that the language model lacks"],
    [/^length$/, "length in tokens"],
    [/^deviation$/, "distance from the systems' usual length"],
    [/^match1_(.+)/, "words shared with $1"],
    [/^match2_(.+)/, "word pairs shared with $1"],
  ],
};

/** A pass after a combination, which has no `method`, may weigh the columns that it left. */
function columnMeaning(number, name) {
  const method = results.passes.slice(0, number + 1).findLast((pass) => pass.method)?.method;
  const added = results.passes.slice(0, number + 1).some((pass) => Object.hasOwn(pass.features ?? {}, name));
  const own = Object.hasOwn(COLUMNS, method) && !added ? COLUMNS[method] : [];
  const [pattern, meaning] = own.find(([each]) => each.test(name)) ?? [];
  return pattern && name.replace(pattern, meaning);
}
