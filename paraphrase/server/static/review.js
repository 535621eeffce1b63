// Users' text only ever enters the page as text nodes.

const SENTENCES_AT_ONCE = 50;
const form = document.querySelector("form");
const byId = (id) => document.getElementById(id);
const boxes = () => [...byId("results").querySelectorAll("input")];
const chosen = new Set(); // ticked pairs as JSON; they outlast a new search, so a review can go on in rounds
let isSaved = true;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function say(message, isError = false) {
  Object.assign(byId("status"), { textContent: message, className: isError ? "error" : "" });
}

async function post(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("连不上服务器 The server cannot be reached; is it still running?");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ detail: `${response.status} ${response.statusText}` }));
  throw new Error(refusal.detail);
}

function isTooLong(text) {
  return [...text.replace(/\s/g, "")].length > Number(form.dataset.maxCharacters);
}

function card(source, paraphrases) {
  const rows = paraphrases.map(({ text, score, parts }) => {
    const value = JSON.stringify([source, text]);
    const box = Object.assign(element("input", ""), { type: "checkbox", value, checked: chosen.has(value) });
    const words = parts.map((part) => (part.changed ? element("mark", "", part.text) : part.text));
    return element("label", "", box, element("span", "", ...words), element("small", "", score.toFixed(2)));
  });
  const limit = form.dataset.maxCharacters;
  const reason = isTooLong(source)
    ? `超过 ${limit} 字，请拆开 Over ${limit} characters; split it`
    : "没有可靠的改写 No paraphrase can be trusted";
  return element("article", "", element("h2", "", source), ...(rows.length ? rows : [element("p", "", reason)]));
}

function showCount() {
  byId("count").textContent = chosen.size;
  byId("download").disabled = !chosen.size;
  byId("all").checked = boxes().length > 0 && boxes().every((box) => box.checked);
}

function choose(changed, checked) {
  for (const box of changed) {
    box.checked = checked;
    if (checked) chosen.add(box.value);
    else chosen.delete(box.value);
  }
  isSaved = !chosen.size;
  showCount();
}

async function reword() {
  const pieces = (field, separator) => [...new Set(field.value.split(separator).map((s) => s.trim()).filter(Boolean))];
  const sources = pieces(form.elements.texts, "\n");
  const options = { keep: pieces(form.elements.keep, /[,，、;；]/), n: form.elements.n.valueAsNumber, mark: true };
  if (!sources.length) throw new Error("请输入问题 Enter a question");
  byId("results").replaceChildren();
  for (let start = 0; start < sources.length; start += SENTENCES_AT_ONCE) {
    say(`${start} / ${sources.length} …`);
    const some = sources.slice(start, start + SENTENCES_AT_ONCE);
    const texts = some.map((text) => (isTooLong(text) ? "" : text));
    const { results } = await (await post("paraphrase", { texts, ...options })).json();
    byId("results").append(...results.map((result, at) => card(some[at], result.paraphrases)));
    byId("actions").hidden = false;
    showCount();
  }
  say(`${sources.length} 个问题 questions · ${boxes().length} 条改写 paraphrases`);
}

async function download() {
  const file = await (await post("pairs", { pairs: [...chosen].map((pair) => JSON.parse(pair)) })).blob();
  Object.assign(element("a", ""), { href: URL.createObjectURL(file), download: "pairs.csv" }).click();
  isSaved = true;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("reword").disabled = true;
  await reword().catch((error) => say(error.message, true));
  byId("reword").disabled = false;
});
byId("results").addEventListener("change", ({ target }) => choose([target], target.checked));
byId("all").addEventListener("change", ({ target }) => choose(boxes(), target.checked));
byId("download").addEventListener("click", () =>
  download().catch((error) => {
    say(error.message, true);
    byId("status").scrollIntoView({ block: "nearest" });
  }),
);
addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
