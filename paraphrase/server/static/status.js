// The line that says what happened, with the server's refusals put into Chinese.

import { Refusal } from "./api.js";
import { byId, element } from "./dom.js";

const CAUSES = [
  [/old or password-protected|is a PDF|is an RTF|is HTML or XML|is Markdown/, "读不了这种文件，请另存为 .xlsx 或 CSV。"],
  [/--encoding|UTF-8/, "认不出文件的编码，请另存为 .xlsx 或“CSV UTF-8”。"],
  [/is empty;|has no questions|no rows/, "没有找到问题。"],
  [/cannot be unpacked/, "压缩文件打不开，请解压后再试。"],
  [/unclosed quotation/, "文件里有没配对的引号。"],
  [/use `paraphrase augment`|the body is over/, "内容太多，请拆成几份，或改用 paraphrase augment 命令。"],
  [/^settings\.keep/, "保留词太多或太长，请删掉一些。"],
  [/^(settings\.)?synonyms|two arrows/, "同义词太多，或写法不对：每行一组，最多一个 =>。"],
  [/too much work/, "服务器正忙，请稍后再试。"],
  [/each slot/, "必须原样保留问题里标注的实体。"],
  [/the separator/, "不能含有文件里用来分隔相似问的符号。"],
  [/control character/, "不能含有换行或控制字符。"],
];

export const inChinese = (detail) => CAUSES.find(([pattern]) => pattern.test(detail))?.[1];

/** What went wrong. The server's own words follow only where the page has none for it. */
export function explained(error) {
  if (!(error instanceof Refusal)) return [error.message];
  if (!error.status) return ["连不上服务器，请确认 paraphrase serve 还在运行。已有的内容都还在。"];
  const known = inChinese(error.message);
  if (known) return [known];
  const cause = error.status === 422 ? "文件的内容有问题，处理不了。" : `服务器出错了（${error.status}）。`;
  return [cause, element("small", { lang: "en" }, error.message)];
}

export function say(...message) {
  byId("status").className = "";
  byId("status").replaceChildren(...message);
}

export function complain(...message) {
  say(...message);
  byId("status").className = "error";
}

/** A handler that takes the last message away, and shows its own failure. */
export function attempting(action) {
  return async (...values) => {
    say();
    try {
      await action(...values);
    } catch (error) {
      complain(...explained(error));
    }
  };
}
