// The user's work: the open FAQ, the settings, and each question's results with what was decided about them.
//
// A result is { text, origin, score, chance, parts, refusal, decision }, and its decision is "yes", "no" or absent.
// Values are replaced and never changed, so an old one can be put back by `undo`.

import { complain } from "./status.js";
import * as storage from "./storage.js";

const UNREVIEWED = { results: [], askedWith: null, dropped: 0 };
const listeners = [];
let kept = new Map();
let history = [];
let isDrawingDue = false;
let textsInFile = new Set();

/** The questions to review. Rows that an earlier run added to the file are not among them. */
export let questions = [];

/** "source" ({ file, faq }), "settings", "pasted", "view" or "findings". */
export const get = (name) => kept.get(name);
export const set = (name, value) => keep([[name, value]]);

export const reviewOf = (question) => kept.get(question.key) ?? UNREVIEWED;
export const isInFile = (text) => textsInFile.has(text);
export const isOwn = (result) => result.origin === "own" || result.origin === "edited";
export const canUndo = () => history.length > 0;

/** The results that the page shows. A download is made of these and nothing else. */
export const resultsOf = (question) => reviewOf(question).results.filter(({ text }) => !isInFile(text));
export const chosenOf = (question) => resultsOf(question).filter(({ decision }) => decision === "yes");

/** Every ticked result, as the server takes it. */
export function chosen() {
  return questions.flatMap((question) => chosenOf(question).map((result) => asChoice(question, result)));
}

export function asChoice({ number }, result) {
  return { number, text: result.text, score: result.score, by: isOwn(result) ? "user" : "model" };
}

/** Replaces reviews, given as [question, review]. */
export function record(reviews) {
  keep(reviews.map(([question, review]) => [question.key, review]));
}

/** One step that can be undone: `change(result, question)` gives each result as it is to be. */
export function changeResults(some, change) {
  const reviews = some.flatMap((question) => {
    const review = reviewOf(question);
    const results = review.results.map((result) => change(result, question));
    return results.some((result, at) => result !== review.results[at]) ? [[question, { ...review, results }]] : [];
  });
  undoably(reviews);
}

export function decide(question, text, decision) {
  changeResults([question], (result) => (result.text === text ? { ...result, decision } : result));
}

/** Adds a wording of the user's own, ticked. It takes the place of the result with the text `replaced`. */
export function write(question, text, replaced) {
  const review = reviewOf(question);
  const at = review.results.findIndex((result) => result.text === replaced);
  const own = { text, origin: at < 0 ? "own" : "edited", decision: "yes" };
  undoably([[question, { ...review, results: at < 0 ? [...review.results, own] : review.results.with(at, own) }]]);
}

export function undo() {
  if (canUndo()) record(history.pop());
}

export function clear() {
  keep(null);
}

export function onChange(listener) {
  listeners.push(listener);
}

/** Redraws the page, once for any number of calls in a row. */
export function changed() {
  if (isDrawingDue) return;
  isDrawingDue = true;
  queueMicrotask(() => {
    isDrawingDue = false;
    for (const listener of listeners) listener();
  });
}

export async function restore() {
  storage.onSavedElsewhere((entries) => {
    history = []; // or undoing here would take back what was done there
    apply(entries);
  });
  apply([...((await storage.load().catch(cannotKeep)) ?? [])]);
}

function undoably(reviews) {
  if (!reviews.length) return;
  history.push(reviews.map(([question]) => [question, reviewOf(question)]));
  record(reviews);
}

function keep(entries) {
  apply(entries);
  storage.save(entries).catch(cannotKeep);
}

function cannotKeep() {
  complain("浏览器存不下进度（空间已满，或不许网站保存数据）。关闭页面前请先下载。");
}

function apply(entries) {
  const source = get("source");
  if (!entries) kept = new Map();
  for (const [key, value] of entries ?? []) kept.set(key, value);
  if (get("source") !== source) readQuestions(get("source")?.faq.questions ?? []);
  changed();
}

/** A review is kept under its question's text, so it is found again in a later version of the file. */
function readQuestions(all) {
  const times = new Map();
  const keyed = all.map((question, number) => {
    times.set(question.text, (times.get(question.text) ?? 0) + 1);
    return { ...question, number, key: `${times.get(question.text)} ${question.text}` };
  });
  questions = keyed.filter((question) => !question.isAdded);
  textsInFile = new Set(all.flatMap((question) => [question.text, ...question.wordings]));
  history = [];
}
