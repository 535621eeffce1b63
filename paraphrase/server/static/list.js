// The list of questions: one page of one intent, or of all, and the buttons that tick many results at once.

import { Card } from "./card.js";
import { byId } from "./dom.js";
import { warningFor } from "./settings.js";
import { say } from "./status.js";
import * as work from "./work.js";

const PAGE_SIZE = 20;
let cards = [];

/** `intent` is null for all questions. */
export const view = () => work.get("view") ?? { intent: null, page: 0 };
export const questionsOnPage = () => inScope().slice(view().page * PAGE_SIZE, (view().page + 1) * PAGE_SIZE);

const inScope = () => work.questions.filter(({ intent }) => view().intent === null || intent === view().intent);
const pageCount = () => Math.ceil(inScope().length / PAGE_SIZE);

export function show(intent, page = 0) {
  work.set("view", { intent, page });
  draw();
  byId("list").scrollIntoView();
}

/** Whether there was a page to turn to. */
export function turn(step) {
  const page = view().page + step;
  if (page < 0 || page >= pageCount()) return false;
  show(view().intent, page);
  return true;
}

export function reveal(question) {
  show(null, Math.floor(work.questions.indexOf(question) / PAGE_SIZE));
  const { node } = cards.find((card) => card.question === question);
  node.querySelector("input").focus({ preventScroll: true });
  node.scrollIntoView();
}

function draw() {
  const shown = questionsOnPage();
  if (shown.length !== cards.length || shown.some((question, at) => question !== cards[at].question)) {
    cards = shown.map((question) => new Card(question));
    byId("cards").replaceChildren(...cards.map((card) => card.node));
  }
  for (const card of cards) card.draw();

  const { intent, page } = view();
  const pages = pageCount();
  byId("scope").textContent = `${intent === null ? "全部问题" : intent || "没有意图"} · ${inScope().length} 题`;
  if (byId("page").length !== pages) {
    byId("page").replaceChildren(...Array.from({ length: pages }, (_, at) => new Option(`第 ${at + 1} / ${pages} 页`)));
  }
  byId("page").selectedIndex = page;
  byId("pager").hidden = pages < 2;
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages - 1;
  byId("undo").disabled = !work.canUndo();
}

function decideAll(applies, decision, verb) {
  const before = work.chosen().length;
  work.changeResults(inScope(), (result, question) => (applies(result, question) ? { ...result, decision } : result));
  const count = Math.abs(work.chosen().length - before);
  say(`${verb}了 ${count} 条${pageCount() > 1 ? "（包括其他页）" : ""}。${count ? "点“撤销”可以恢复。" : ""}`);
}

byId("all").addEventListener("click", () =>
  decideAll((result, question) => !result.decision && !warningFor(question, result), "yes", "选中"),
);
byId("none").addEventListener("click", () => decideAll((result) => result.decision === "yes", undefined, "取消"));
byId("undo").addEventListener("click", () => {
  work.undo();
  say("已撤销上一步。");
});
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
byId("page").addEventListener("change", ({ target }) => show(view().intent, target.selectedIndex));
byId("findings").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  reveal(work.questions.findLast(({ line }) => line <= Number(target.value)) ?? work.questions[0]);
});
work.onChange(draw);
