// The form of settings: what it asks of the server, and what a new term to keep does to earlier ticks.

import { byId, quoted } from "./dom.js";
import { say } from "./status.js";
import { lostTerms, readSynonyms, readTerms } from "./terms.js";
import * as work from "./work.js";

const form = byId("settings");
const { keep, synonyms, n, fast } = form.elements;
const typed = () => ({ keep: keep.value, synonyms: synonyms.value, n: n.value, fast: fast.checked });
const DEFAULTS = typed();
let shown = {};
let termsBeforeTyping = [];

/** As the server takes them. */
export let settings = { keep: [], synonyms: [], n: 5, fast: false };

export function warningFor(question, result) {
  const lost = lostTerms(settings.keep, question.text, result.text);
  return result.refusal ?? (lost.length ? `改动了保留词${quoted(lost)}` : "");
}

/** Whether the form is filled in rightly. If not, it shows where. */
export function isValid() {
  if (!form.checkValidity()) byId("options").open = true;
  return form.reportValidity();
}

export function lock(isLocked) {
  form.firstElementChild.disabled = isLocked;
}

function draw() {
  const values = work.get("settings") ?? DEFAULTS;
  if (values === shown.values && work.questions === shown.questions) return;
  shown = { values, questions: work.questions };
  for (const field of [keep, synonyms, n]) if (field.value !== values[field.name]) field.value = values[field.name];
  fast.checked = values.fast;

  const { terms, unmatched } = readTerms(values.keep, work.questions);
  const listed = readSynonyms(values.synonyms, work.questions);
  settings = { keep: terms, synonyms: listed.groups, n: Number(values.n), fast: values.fast };
  const note = (label, texts) => (texts.length ? `${label}${quoted(texts)}。` : "");
  byId("keep-note").textContent = note("没有问题含有", unmatched);
  byId("synonyms-note").textContent =
    note("每行至少两个词、最多一个 =>，请检查", listed.malformed) + note("没有问题用得上", listed.unmatched);
}

function untickLosers() {
  const added = settings.keep.filter((term) => !termsBeforeTyping.includes(term));
  const before = work.chosen().length;
  work.changeResults(work.questions, (result, question) => {
    const loses = result.decision === "yes" && lostTerms(added, question.text, result.text).length;
    return loses ? { ...result, decision: undefined } : result;
  });
  const unticked = before - work.chosen().length;
  if (unticked) say(`有 ${unticked} 条已选的问法改动了保留词，已取消勾选。`);
}

form.addEventListener("input", () => work.set("settings", typed()));
form.addEventListener("submit", (event) => event.preventDefault());
keep.addEventListener("focus", () => (termsBeforeTyping = settings.keep));
keep.addEventListener("change", untickLosers);
work.onChange(draw);
