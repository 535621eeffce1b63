// Building the page. Users' text only ever enters it as text nodes.

export const byId = (id) => document.getElementById(id);
export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
export const isPhone = () => matchMedia("(max-width: 56rem)").matches;

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** 「甲」「乙」, or the first few and their number. */
export function quoted(texts, most = 10) {
  const shown = texts.slice(0, most).map((text) => `「${text}」`);
  return shown.join("") + (texts.length > most ? `等 ${texts.length} 个` : "");
}
