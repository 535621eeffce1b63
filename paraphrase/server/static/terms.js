// Terms to keep and synonyms, as people type or paste them.

const SEPARATOR = /[\n\t,，、;；]/;
const ARROW = /=>|＝＞|⇒/;

const pieces = (text, separator) => text.split(separator).map((piece) => piece.trim()).filter(Boolean);
const holds = (text, term) => text.toLowerCase().includes(term.toLowerCase());

/** The terms that some question holds, and the others. A space parts terms, unless a question has it there too. */
export function readTerms(typed, questions) {
  const isFound = finder(questions);
  const terms = [...new Set(pieces(typed, SEPARATOR).flatMap((piece) => phrases(piece, isFound)))];
  return { terms: terms.filter(isFound), unmatched: terms.filter((term) => !isFound(term)) };
}

/** The lines that can be used, those that are no group, and those with no word that a question holds. */
export function readSynonyms(typed, questions) {
  const isFound = finder(questions);
  const read = { groups: [], malformed: [], unmatched: [] };
  for (const line of pieces(typed, "\n")) {
    const isSpaced = !SEPARATOR.test(line) && !ARROW.test(line);
    const sides = isSpaced ? [phrases(line, isFound)] : line.split(ARROW).map((side) => pieces(side, SEPARATOR));
    if (sides.length > 2 || new Set(sides.flat()).size < 2 || sides.some((side) => !side.length)) read.malformed.push(line);
    else if (!sides[0].some(isFound)) read.unmatched.push(line);
    else read.groups.push(sides.map((side) => side.join(",")).join("=>"));
  }
  return read;
}

/** The terms that a question has and its rewording has not. */
export function lostTerms(terms, source, text) {
  return terms.filter((term) => holds(source, term) && !holds(text, term));
}

function finder(questions) {
  const all = questions.map(({ text }) => text.toLowerCase()).join("\n");
  return (term) => all.includes(term.toLowerCase());
}

/** `Apple Pay 退款` gives `Apple Pay` and `退款`, if the first is found. */
function phrases(text, isFound) {
  const found = [];
  for (const word of pieces(text, /\s/)) {
    if (found.length && isFound(`${found.at(-1)} ${word}`)) found.push(`${found.pop()} ${word}`);
    else found.push(word);
  }
  return found;
}
