// What `paraphrase check` finds among the questions and the ticked results.

import { getJson } from "./api.js";
import { byId, element } from "./dom.js";
import { explained } from "./status.js";
import * as work from "./work.js";

const MOST_SHOWN = 100;
const EMPTY = { conflicts: [], duplicates: [], unscored: 0 };
let checking = null; // an AbortController
let failure = [];
let standing = EMPTY;
let listed = "";

export function cancelCheck() {
  checking?.abort();
  checking = null;
}

export async function check({ copiesOnly }) {
  cancelCheck();
  const own = (checking = new AbortController());
  const source = work.get("source");
  failure = [];
  work.changed();
  try {
    const found = await getJson(`faq/check?fast=${copiesOnly}`, { file: source.file, chosen: work.chosen() }, own.signal);
    const isWeaker = copiesOnly && work.get("findings")?.copiesOnly === false;
    if (work.get("source") === source && !isWeaker) work.set("findings", { ...found, copiesOnly });
  } catch (error) {
    if (error.name !== "AbortError") failure = explained(error);
  }
  if (checking === own) checking = null;
  work.changed();
}

/** A warning for the card of a question that has a conflict. */
export function clashOf({ line }) {
  const pair = standing.conflicts.find((sides) => sides.some((side) => side.line === line));
  const [own, other] = pair?.[0].line === line ? pair : (pair?.toReversed() ?? []);
  return own ? `冲突：「${own.text}」和意图“${other.intent}”的「${other.text}」意思相同。` : "";
}

/** Without the pairs of which one side has since been unticked. */
function stillStanding(findings) {
  const chosen = new Set(work.chosen().map(({ text }) => text));
  const stands = (pair) => pair.every(({ text }) => work.isInFile(text) || chosen.has(text));
  return { ...findings, conflicts: findings.conflicts.filter(stands), duplicates: findings.duplicates.filter(stands) };
}

function item(kind, pair) {
  const [first, second] = pair.map(({ text, intent, line }) => {
    const button = element("button", { className: "link", value: line }, text);
    return element("span", {}, button, element("small", {}, `${intent && `${intent}，`}第 ${line} 行`));
  });
  return element("li", {}, element("b", {}, kind), first, "＝", second);
}

function summary({ conflicts, duplicates, copiesOnly }) {
  const found = [conflicts.length && `${conflicts.length} 处冲突`, duplicates.length && `${duplicates.length} 处重复`];
  if (found.some(Boolean)) return found.filter(Boolean).join("，");
  if (checking) return "正在查找冲突…";
  if (standing === EMPTY || failure.length) return "还没查冲突";
  return copiesOnly ? "没有字面重复的问题" : "没有发现冲突";
}

function draw() {
  standing = work.get("findings") ? stillStanding(work.get("findings")) : EMPTY;
  const { conflicts, duplicates, unscored } = standing;
  byId("check-summary").textContent = summary(standing);
  byId("check").classList.toggle("found", conflicts.length + duplicates.length > 0);
  byId("recheck").textContent = checking ? "正在查找，点此停止" : "查找意思相同的问题";

  const pairs = [...conflicts.map((pair) => ["冲突", pair]), ...duplicates.map((pair) => ["重复", pair])];
  const notes = [
    "冲突是意思相同、意图却不同的两句，会让机器人答错。",
    pairs.length > MOST_SHOWN ? `只列出前 ${MOST_SHOWN} 处。` : "",
    unscored ? `还有 ${unscored} 对不太像的没有比较。` : "",
  ];
  byId("check-note").replaceChildren(...(failure.length ? failure : notes));
  const shown = pairs.slice(0, MOST_SHOWN);
  if (listed === JSON.stringify(shown)) return;
  listed = JSON.stringify(shown);
  byId("findings").replaceChildren(...shown.map((finding) => item(...finding)));
}

byId("recheck").addEventListener("click", () => (checking ? cancelCheck() : check({ copiesOnly: false })));
work.onChange(draw);
