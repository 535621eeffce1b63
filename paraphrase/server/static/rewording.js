// A run: asking for the questions that have no results under the present settings, until it ends or is stopped.

import { getLines, Refusal } from "./api.js";
import { cancelCheck, check } from "./conflicts.js";
import { byId, isPhone } from "./dom.js";
import { questionsOnPage } from "./list.js";
import { isValid, lock, settings } from "./settings.js";
import { complain, explained, say } from "./status.js";
import * as work from "./work.js";

let running = null; // an AbortController

export function stop() {
  running?.abort();
}

/** The settings that bear on a question, so that a new term has only its own questions reworded again. */
function relevantSettings({ text }) {
  const keep = settings.keep.filter((term) => text.toLowerCase().includes(term.toLowerCase()));
  return JSON.stringify([settings.n, settings.fast, keep, settings.synonyms]);
}

function pending() {
  const isDue = (question) => work.reviewOf(question).askedWith !== relevantSettings(question);
  return work.questions.filter((question) => !question.isTooLong && isDue(question));
}

/** What the user has decided or written stays, and the other results make way for the new ones. */
function merged(question, { results, dropped }) {
  const staying = work.reviewOf(question).results.filter((result) => result.decision || work.isOwn(result));
  const fresh = results.filter(({ text }) => !staying.some((result) => result.text === text));
  return { results: [...staying, ...fresh], dropped, askedWith: relevantSettings(question) };
}

async function ask(signal) {
  const due = pending();
  const inView = new Set(questionsOnPage());
  due.sort((a, b) => inView.has(b) - inView.has(a));
  const asked = new Map(due.map((question) => [question.number, question]));
  const known = work.questions
    .flatMap((question) => (asked.has(question.number) ? work.chosenOf(question) : work.resultsOf(question)))
    .map(({ text }) => text);
  const source = work.get("source");
  const request = { file: source.file, numbers: [...asked.keys()], settings, known };
  for await (const replies of getLines("faq/reword", request, signal)) {
    if (work.get("source") !== source || settings !== request.settings) stop(); // changed in another tab
    signal.throwIfAborted();
    work.record(replies.map((reply) => [asked.get(reply.number), merged(asked.get(reply.number), reply)]));
    for (const { number } of replies) asked.delete(number);
  }
  if (asked.size) throw new Refusal(0);
}

async function run() {
  if (!isValid()) return;
  const source = work.get("source");
  running = new AbortController();
  cancelCheck();
  work.changed();
  say("正在改写，已出的结果可以先审。");
  if (isPhone()) {
    byId("options").open = false;
    byId("list").scrollIntoView();
  }
  try {
    await ask(running.signal);
    say("改写完成。勾选合适的问法，然后下载。");
    check({ copiesOnly: settings.fast });
  } catch (error) {
    const left = `还有 ${pending().length} 题没改写。`;
    if (error.name !== "AbortError") complain(`中断了，${left}`, ...explained(error));
    else if (work.get("source") === source) say(`已停止，${left}`);
  }
  running = null;
  work.changed();
}

function label(due) {
  if (running) return `停止（剩 ${due.length} 题）`;
  if (!due.length) return "已改写完";
  if (due.some((question) => work.reviewOf(question).askedWith)) return `重新改写 ${due.length} 题`;
  return work.questions.some((question) => work.reviewOf(question).askedWith) ? `继续改写 ${due.length} 题` : "开始改写";
}

function draw() {
  const due = pending();
  const all = work.questions.length;
  Object.assign(byId("run"), { textContent: label(due), disabled: !running && !due.length });
  Object.assign(byId("progress"), { max: all || 1, value: all - due.length });
  lock(Boolean(running));
}

byId("run").addEventListener("click", () => (running ? stop() : run()));
work.onChange(draw);
