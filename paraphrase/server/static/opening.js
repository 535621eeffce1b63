// Opening a file or pasted lines, and asking for the sheet and the columns where they are not clear.

import { getJson } from "./api.js";
import { check } from "./conflicts.js";
import { byId, isPhone } from "./dom.js";
import { stop } from "./rewording.js";
import { attempting, inChinese, say } from "./status.js";
import * as work from "./work.js";

const MAX_FILE_BYTES = Number(document.body.dataset.maxFileBytes);
const PASTED = "粘贴的问题.csv";
let isChanging = false; // whether the first screen shows although a FAQ is open

async function upload(name, blob) {
  if (blob.size > MAX_FILE_BYTES) {
    throw new Error(`文件超过 ${MAX_FILE_BYTES / 1e6} MB，请拆成几份，或改用 paraphrase augment 命令。`);
  }
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    Object.assign(reader, { onload: resolve, onerror: () => reject(new Error("读不了这个文件。")) });
    reader.readAsDataURL(blob);
  });
  return { name, data: reader.result.split(",")[1] ?? "" };
}

async function open(file) {
  say("正在读取…");
  try {
    show(file, await getJson("faq/open", file));
  } catch (error) {
    const isUnclear = error.sheets || (error.columns?.length > 1 && /column/.test(error.message));
    if (!isUnclear) throw error;
    say();
    await choose(file, error, inChinese(error.message) ?? "从文件里看不出来，请选一下。");
  }
}

function show(file, faq) {
  stop();
  isChanging = false;
  work.set("source", { file, faq });
  work.set("view", undefined);
  work.set("findings", undefined);
  say();
  scrollTo(0, 0);
  check({ copiesOnly: true });
}

/** Asks for one of the `sheets`, or two of the `columns`, and opens the file so. */
async function choose(file, { sheets = [], columns = [], text_column = 1, label_column }, note = "") {
  const dialog = byId("chooser");
  const form = dialog.firstElementChild;
  const numbered = columns.map((title, at) => [`第 ${at + 1} 列：${title}`, at + 1]);
  const fill = (select, choices, usual) => {
    select.replaceChildren(...choices.map(([text, value]) => new Option(text, value, false, value === usual)));
    select.parentElement.hidden = select.disabled = !choices.length;
  };
  fill(form.elements.sheet, sheets.map((title) => [title, title]));
  fill(form.elements.text_column, numbered, text_column);
  fill(form.elements.label_column, columns.length ? [["没有意图", "none"], ...numbered] : [], label_column);
  byId("chooser-note").textContent = note;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  if (dialog.returnValue) await open({ ...file, ...Object.fromEntries(new FormData(form)) });
}

/** Only tabs part pasted cells. Of two columns that do not show what they are, the second is the intent. */
async function openPasted(text) {
  const hasCells = text.includes("\t");
  const csv = hasCells ? text : text.replace(/^.+$/gm, (line) => `"${line.replaceAll('"', '""')}"`);
  const file = await upload(PASTED, new Blob([csv]));
  const read = await getJson("faq/open", file).catch((error) => error);
  const lacksIntents = read.columns?.length === 2 && !read.label_column && read.text_column !== 2;
  const hasWordings = read.questions?.some((question) => question.intent);
  await open(lacksIntents && !hasWordings ? { ...file, text_column: "1", label_column: "2" } : file);
}

function draw() {
  const source = work.get("source");
  const isReviewing = Boolean(source) && !isChanging;
  byId("start").hidden = isReviewing;
  byId("review").hidden = byId("actions").hidden = byId("progress").hidden = !isReviewing;
  byId("back").hidden = !source;
  if (byId("pasted").value !== (work.get("pasted") ?? "")) byId("pasted").value = work.get("pasted") ?? "";
  if (!source) return;

  const { columns, ragged, questions } = source.faq;
  const intents = new Set(work.questions.map(({ intent }) => intent).filter(Boolean)).size;
  const added = questions.length - work.questions.length;
  const counts = [`${work.questions.length} 个问题`, intents && `${intents} 个意图`, added && `以前添加的 ${added} 条不再改写`];
  byId("name").textContent = [source.file.name, source.file.sheet].filter(Boolean).join(" · ");
  byId("summary").textContent = counts.filter(Boolean).join("，");
  byId("choose").hidden = columns.length < 2;
  const lines = `${ragged.slice(0, 10).join("、")}${ragged.length > 10 ? " 等" : ""}`;
  byId("ragged").textContent = ragged.length ? `第 ${lines} 行比别的行多出几格，没有改写。句子里有逗号时请加引号。` : "";
}

function showFirstScreen(isShown) {
  isChanging = isShown;
  say(isShown ? "换了文件以后，相同问题的审核结果仍然保留。" : "");
  work.changed();
}

const openFile = attempting(async (file) => file && open(await upload(file.name, file)));

byId("file").addEventListener("change", async ({ target }) => {
  await openFile(target.files[0]);
  target.value = ""; // so that the same file can be picked again
});
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (kind === "drop") openFile(event.dataTransfer.files[0]);
  });
}
byId("pasted").addEventListener("input", ({ target }) => work.set("pasted", target.value));
byId("paste").addEventListener("submit", (event) => {
  event.preventDefault();
  attempting(openPasted)(byId("pasted").value);
});
byId("choose").addEventListener("click", attempting(() => choose(work.get("source").file, work.get("source").faq)));
byId("change").addEventListener("click", () => showFirstScreen(true));
byId("back").addEventListener("click", () => showFirstScreen(false));
byId("clear").addEventListener("click", () => {
  if (!confirm("清除这个浏览器里的问题、设置和全部审核结果？清除后不能撤销。")) return;
  stop();
  work.clear();
  say("已清除。");
});
byId("options").open = byId("by-intent").open = !isPhone();
work.onChange(draw);
