// A question with its results. Rows are updated in place, so that focus and half-typed text outlast a redraw.

import { clashOf } from "./conflicts.js";
import { element, fromTemplate } from "./dom.js";
import { onEntered } from "./editing.js";
import { warningFor } from "./settings.js";
import * as work from "./work.js";

const ORIGINS = {
  rewriter: "改写模型",
  phrasebook: "常见说法",
  lexicon: "近义词",
  gru: "句式变换",
  substitution: "学到的替换",
  synonym: "你的同义词",
  trained: "你的训练数据",
  own: "自己写的",
  edited: "修改过",
};
const WORDINGS_SHOWN = 8;

export class Card {
  node = fromTemplate("card");
  #rows = new Map(); // by text

  constructor(question) {
    this.question = question;
    const { text, intent, wordings } = question;
    const more = wordings.length > WORDINGS_SHOWN ? ` 等 ${wordings.length} 条` : "";
    this.#fill("h3", text);
    this.#fill(".intent", intent === text ? "" : intent);
    this.#fill(".wordings", wordings.length ? `已有：${wordings.slice(0, WORDINGS_SHOWN).join("；")}${more}` : "");
    onEntered(this.node.querySelector(".own"), question);
  }

  draw() {
    const results = work.resultsOf(this.question);
    for (const [text, row] of this.#rows) {
      if (results.some((result) => result.text === text) || row.isEditing) continue;
      this.#rows.delete(text);
      row.node.remove();
    }
    let previous = null;
    for (const result of results) {
      if (!this.#rows.has(result.text)) {
        const row = new Row(this.question, result.text, (text) => this.#rows.get(text)?.focus());
        this.#rows.set(result.text, row);
        if (previous) previous.node.after(row.node);
        else this.node.querySelector("ul").prepend(row.node);
      }
      previous = this.#rows.get(result.text);
      previous.draw(result);
    }
    this.#fill(".clash", clashOf(this.question));
    this.#fill(".note", note(this.question, results));
  }

  #fill(selector, text) {
    this.node.querySelector(selector).textContent = text;
  }
}

class Row {
  node = fromTemplate("row");
  #box = this.node.querySelector("input");
  #editor = this.node.querySelector(".editor");
  #result;

  /** `focusOn` gives the focus to the card's row with a text. */
  constructor(question, text, focusOn) {
    this.question = question;
    const decide = (decision) => work.decide(question, text, decision);
    const onClick = (selector, action) => this.node.querySelector(selector).addEventListener("click", action);
    this.#box.addEventListener("change", () => decide(this.#box.checked ? "yes" : undefined));
    onClick(".reject", () => decide(this.#result.decision === "no" ? undefined : "no"));
    onClick(".edit", () => {
      this.#showEditor(true);
      this.#editor.value = text;
      this.#editor.focus();
    });
    onEntered(this.#editor, question, text, (written, hadFocus) => {
      this.#showEditor(false);
      work.changed();
      if (hadFocus) queueMicrotask(() => focusOn(written));
    });
  }

  get isEditing() {
    return !this.#editor.form.hidden;
  }

  focus() {
    this.#box.focus();
  }

  draw(result) {
    this.node.querySelector(".warning").textContent = warningFor(this.question, result);
    if (result === this.#result) return;
    if (result.parts !== this.#result?.parts || !this.#result) {
      const words = result.parts?.map(({ text, changed }) => (changed ? element("mark", {}, text) : text));
      this.node.querySelector(".text").replaceChildren(...(words ?? [result.text]));
    }
    this.#result = result;
    const chance = result.chance ? ` · 把握 ${Math.min(99, Math.round(100 * result.chance))}%` : "";
    this.node.className = result.decision ?? "";
    this.#box.checked = result.decision === "yes";
    this.node.querySelector(".origin").textContent = (ORIGINS[result.origin] ?? result.origin) + chance;
    this.node.querySelector(".reject").textContent = result.decision === "no" ? "恢复" : "排除";
  }

  #showEditor(isShown) {
    this.#editor.form.hidden = !isShown;
    this.#box.parentElement.hidden = isShown;
  }
}

function note(question, results) {
  const { askedWith, dropped, results: all } = work.reviewOf(question);
  if (question.isTooLong) return `超过 ${document.body.dataset.maxCharacters} 字，不能改写，请拆成短句。`;
  if (!askedWith) return results.length ? "" : "还没改写。";
  if (dropped) return `略去了 ${dropped} 条：和别的问法重复、更像别的意图，或写不进这个文件。`;
  if (results.length) return "";
  if (all.length) return "改写出的问法都已在文件里。";
  return /\p{Script=Han}/u.test(question.text) ? "没找到合适的改写，可以自己写一条。" : "只能改写中文句子。";
}
