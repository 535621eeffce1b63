// Reviewing from the keyboard.

import { byId } from "./dom.js";
import { turn } from "./list.js";

const header = document.querySelector("header");
const rows = () => [...byId("cards").querySelectorAll("li")];

const ON_A_ROW = {
  arrowdown: (row) => move(row, 1),
  arrowup: (row) => move(row, -1),
  arrowright: (row) => decide(row, "yes", "input"),
  arrowleft: (row) => decide(row, "no", ".reject"),
  e: (row) => row.querySelector(".edit").click(),
  n: (row) => row.closest("article").querySelector(".own").focus(),
};

function focusOn(row) {
  row?.querySelector("input").focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

function move(row, step) {
  const neighbour = rows()[rows().indexOf(row) + step];
  if (neighbour) return focusOn(neighbour);
  if (turn(step)) focusOn(rows().at(step > 0 ? 0 : -1));
}

function decide(row, decision, control) {
  if (!row.classList.contains(decision)) row.querySelector(control).click();
  move(row, 1);
}

function actionFor(event) {
  const { target, ctrlKey, metaKey, altKey, shiftKey } = event;
  const key = event.key?.toLowerCase();
  if (byId("review").hidden || byId("chooser").open || event.isComposing || altKey || shiftKey) return null;
  if ((ctrlKey || metaKey) && key === "s") {
    return () => {
      if (target.matches("textarea, .own, .editor")) target.blur(); // which enters what was typed
      queueMicrotask(() => byId("download").click());
    };
  }
  if (target.matches(".own") && key === "arrowdown") {
    return () => focusOn(rows().find((row) => target.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_FOLLOWING));
  }
  if (target.matches("textarea, select, input:not([type=checkbox])")) return null;
  if (key === "z") return () => byId("undo").click();
  if (ctrlKey || metaKey) return null;
  const row = target.closest("#cards li");
  if (row) return ON_A_ROW[key] && (() => ON_A_ROW[key](row));
  const firstInView = rows().find((one) => one.getBoundingClientRect().top > header.offsetHeight);
  return key === "arrowdown" && firstInView ? () => focusOn(firstInView) : null;
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

// The style sheet scrolls whatever has the focus clear of the header, whose height depends on its message.
new ResizeObserver(() => document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`)).observe(header);
