// Wordings that the user types, and whether the file can take them.

import { getJson } from "./api.js";
import { inChinese } from "./status.js";
import * as work from "./work.js";

const MAX_CHARACTERS = Number(document.body.dataset.maxCharacters);

/**
 * Enter, or leaving the field, adds its text to a question or puts it in the place of `replaced`. Escape gives up.
 * `onDone` gets the text that now stands there, and whether the field still had the focus.
 */
export function onEntered(field, question, replaced, onDone = () => {}) {
  const finish = (text) => {
    const hadFocus = document.activeElement === field;
    field.value = "";
    onDone(text, hadFocus);
  };
  const enter = () => {
    if (field.form.hidden) return;
    const text = field.value.replace(/\s+/g, " ").trim();
    if (!text || text === replaced) return finish(replaced);
    field.setCustomValidity(objection(question, text));
    if (!field.checkValidity()) return document.activeElement === field && field.reportValidity();
    work.write(question, text, replaced);
    finish(text);
    untickUnwritable([work.asChoice(question, { text })]).catch(() => {}); // a download asks again
  };
  field.form.addEventListener("submit", (event) => {
    event.preventDefault();
    enter();
  });
  field.addEventListener("blur", () => document.hasFocus() && enter());
  field.addEventListener("input", () => field.setCustomValidity(""));
  field.addEventListener("keydown", ({ key, isComposing }) => {
    if (key !== "Escape" || isComposing) return;
    field.setCustomValidity("");
    finish(replaced);
  });
}

/** Unticks the choices that the file cannot take, each with the reason. Gives their questions. */
export async function untickUnwritable(chosen) {
  const source = work.get("source");
  const refusals = await getJson("faq/refusals", { file: source.file, chosen });
  const refused = chosen.map((choice, at) => ({ ...choice, why: refusals[at] })).filter(({ why }) => why);
  if (!refused.length || work.get("source") !== source) return [];
  const questions = work.questions.filter((question) => refused.some(({ number }) => number === question.number));
  work.changeResults(questions, (result, question) => {
    const why = refused.find(({ number, text }) => number === question.number && text === result.text)?.why;
    return why ? { ...result, decision: undefined, refusal: `写不进文件：${inChinese(why) ?? why}` } : result;
  });
  return questions;
}

function objection(question, text) {
  if (text.length > MAX_CHARACTERS) return `不能超过 ${MAX_CHARACTERS} 字。`;
  if (work.isInFile(text)) return "文件里已经有这句了。";
  return work.resultsOf(question).some((result) => result.text === text) ? "这一题已经有这句了。" : "";
}

addEventListener("beforeunload", () => document.activeElement.closest("#cards form")?.requestSubmit());
