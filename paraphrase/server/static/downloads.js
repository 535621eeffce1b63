// Saving the ticked results: in the user's own file, or as training pairs.

import { getFile } from "./api.js";
import { byId, element } from "./dom.js";
import { untickUnwritable } from "./editing.js";
import { reveal } from "./list.js";
import { attempting, say } from "./status.js";
import * as work from "./work.js";

function offer(blob, name, count) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  say(`已下载 ${name}，含选中的 ${count} 条。`);
}

async function downloadFile() {
  const { file, faq } = work.get("source");
  const chosen = work.chosen();
  const [refused] = await untickUnwritable(chosen);
  if (refused) {
    reveal(refused);
    throw new Error("有的问法写不进这个文件，已取消勾选并注明原因。请看一下再下载。");
  }
  const name = `${file.name.replace(/(-改写)?\.[^.]*(\.(gz|bz2|xz|zst))?$/, "")}-改写${faq.suffix}`;
  offer(await getFile("faq/write", { file, chosen }), name, chosen.length);
}

async function downloadPairs() {
  const pairs = work.questions.flatMap((question) => work.chosenOf(question).map(({ text }) => [question.text, text]));
  offer(await getFile("pairs", { pairs }), "pairs.csv", pairs.length);
}

byId("download").addEventListener("click", attempting(downloadFile));
byId("pairs").addEventListener("click", attempting(downloadPairs));
work.onChange(() => {
  const count = work.chosen().length;
  byId("count").textContent = count;
  byId("download").disabled = byId("pairs").disabled = !count;
});
