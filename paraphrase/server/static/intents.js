// Progress by intent. A question is reviewed once one of its results has been ticked or turned down.

import { byId, element, isPhone } from "./dom.js";
import { show, view } from "./list.js";
import * as work from "./work.js";

let listed = null; // the questions that `lines` were made for
let lines = [];

function line(intent, questions) {
  const name = element("span", {}, intent === null ? "全部" : intent || "没有意图");
  const counts = element("small", {});
  const bar = element("progress", { max: questions.length, value: 0, ariaHidden: "true" });
  const button = element("button", {}, name, counts, bar);
  button.addEventListener("click", () => {
    if (isPhone()) byId("by-intent").open = false;
    show(intent);
  });
  return { intent, questions, button, counts, bar };
}

function draw() {
  if (listed !== work.questions) {
    listed = work.questions;
    const groups = new Map([[null, listed]]);
    if (listed.some(({ intent }) => intent)) {
      for (const question of listed) {
        if (!groups.has(question.intent)) groups.set(question.intent, []);
        groups.get(question.intent).push(question);
      }
    }
    lines = [...groups].map((group) => line(...group));
    byId("intents").replaceChildren(...lines.map(({ button }) => button));
  }
  for (const { intent, questions, button, counts, bar } of lines) {
    const reviewed = questions.filter((one) => work.reviewOf(one).results.some(({ decision }) => decision)).length;
    const chosen = questions.reduce((sum, one) => sum + work.chosenOf(one).length, 0);
    const text = `${chosen ? `选 ${chosen} 条 · ` : ""}${reviewed} / ${questions.length}`;
    if (counts.textContent !== text) [counts.textContent, bar.value] = [text, reviewed];
    button.classList.toggle("current", intent === view().intent);
  }
}

work.onChange(draw);
