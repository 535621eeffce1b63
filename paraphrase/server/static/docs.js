// Shows openapi.json: each route, then each type.

const main = document.querySelector("main");

function add(parent, tag, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
}

function typeOf(schema) {
  if (schema.$ref) return schema.$ref.split("/").pop();
  if (schema.anyOf) return typeOf(schema.anyOf[0]);
  if (schema.prefixItems) return `[${schema.prefixItems.map(typeOf).join(", ")}]`;
  return schema.items ? `${typeOf(schema.items)}[]` : schema.type;
}

function contentOf(message) {
  const [[media, { schema }]] = Object.entries(message.content);
  return schema ? typeOf(schema) : media;
}

function section(title, rows) {
  const article = add(main, "article");
  add(article, "h2", title);
  const list = add(article, "dl");
  for (const [term, meaning] of rows) {
    add(list, "dt", term);
    add(list, "dd", meaning);
  }
}

const api = await (await fetch("openapi.json")).json();
main.querySelector("pre").textContent = `curl ${new URL("paraphrase", location)} \\
  -H 'Content-Type: application/json' \\
  -d '{"texts": ["怎么申请退款"], "n": 5, "keep": ["退款"]}'`;

for (const [path, methods] of Object.entries(api.paths)) {
  for (const [method, route] of Object.entries(methods)) {
    section(`${method.toUpperCase()} ${path}`, [
      ["purpose", route.description],
      ...(route.requestBody ? [["body", contentOf(route.requestBody)]] : []),
      ...Object.entries(route.responses).map(([status, response]) => [status, contentOf(response)]),
    ]);
  }
}
for (const [name, { properties }] of Object.entries(api.components.schemas)) {
  section(name, Object.entries(properties).map(([key, field]) => {
    const usual = "default" in field ? ` = ${JSON.stringify(field.default)}` : "";
    return [`${key}: ${typeOf(field)}${usual}`, field.description];
  }));
}
